import type { GitHub } from "../../github/api.ts";
import { getIssue, issuePath, wasUnlabelled } from "../../github/issues.ts";
import { type Vocabulary, vocabularyOf } from "../../github/repository.ts";
import { UserError } from "../../platform/errors.ts";
import { now } from "../events.ts";
import type { ApplyResult, Decider, IssueItem } from "../item.ts";
import type { Queue } from "../queue.ts";
import { changedByOthers, effectOf, type Facts, factsOf, holds } from "./facts.ts";
import { resolveChange } from "./resolve.ts";

type Write = Parameters<GitHub["write"]>;

/** Carries proposals out on GitHub, and takes them back. Either is safe to repeat after a kill. */
export class IssueEditor {
  readonly #github: GitHub;
  readonly #queue: Queue;
  readonly #vocabularies = new Map<string, Vocabulary>();

  constructor(github: GitHub, queue: Queue) {
    this.#github = github;
    this.#queue = queue;
  }

  async vocabulary(repo: string): Promise<Vocabulary> {
    const vocabulary = this.#vocabularies.get(repo) ?? (await vocabularyOf(this.#github, repo));
    this.#vocabularies.set(repo, vocabulary);
    return vocabulary;
  }

  async apply(item: IssueItem, decider: Decider): Promise<ApplyResult> {
    const { reading } = item;
    // Checked again, because GitHub would create a label that has been deleted since.
    const change = resolveChange({ ...item, field: item.field?.name }, await this.vocabulary(reading.repo));
    const facts = await this.#facts(item);
    if (!facts) return { state: "invalidated", note: "The issue is gone." };
    if (item.started && holds(item, facts)) return { state: "done" };
    if (typeof change === "string") return { state: "invalidated", note: change };
    const changed = changedByOthers(reading.seen, facts, this.#queue.historyOf(reading).items);
    if (changed.length > 0) {
      return {
        state: "invalidated",
        note: `The issue has changed since it was read (${changed.join(", ")}).`,
      };
    }

    // Our own history would not do: it may have expired, or be in another clone.
    const isLabelByPolicy = decider === "policy" && item.action === "add_label";
    if (
      isLabelByPolicy &&
      (await wasUnlabelled(this.#github, reading.repo, reading.issue, String(item.value)))
    )
      return { state: "pending", note: "Somebody has taken this label off, so a person must approve." };

    const original = item.duplicateOf && (await getIssue(this.#github, reading.repo, item.duplicateOf));
    if (item.duplicateOf && (!original || original.pull_request)) {
      return {
        state: "invalidated",
        note: `There is no issue #${item.duplicateOf} to mark as the original.`,
      };
    }

    this.#queue.log.append({ type: "started", id: item.id, at: now() });
    await this.#github.write(...doing(item, original ? original.id : undefined));
    // GitHub can answer 200 and drop the change, as it does without push access.
    if (holds(item, (await this.#facts(item)) ?? {})) return { state: "done" };
    throw new UserError({
      code: "github",
      message: `GitHub accepted the change to #${reading.issue}, but did not make it.`,
      hint: "You need write access to the repository, and a label must not be archived. Check `gh auth status`.",
    });
  }

  /** Puts back what was there before, unless somebody has changed it again. Says whether it had to. */
  async reverse(item: IssueItem): Promise<boolean> {
    const stands = holds(item, (await this.#facts(item)) ?? {});
    if (stands) await this.#github.write(...undoing(item));
    return stands;
  }

  async #facts({ reading }: IssueItem): Promise<Facts | undefined> {
    const issue = await getIssue(this.#github, reading.repo, reading.issue);
    return issue && !issue.pull_request ? factsOf(issue) : undefined;
  }
}

/** Labels, assignees and fields have calls that add. A PATCH or a PUT would replace the whole set. */
function doing({ action, value, field, reading }: IssueItem, originalId?: number): Write {
  const issue = issuePath(reading.repo, reading.issue);
  switch (action) {
    case "add_label":
      return ["POST", `${issue}/labels`, { labels: [value] }];
    case "add_assignee":
      return ["POST", `${issue}/assignees`, { assignees: [value] }];
    case "add_field":
      return [
        "POST",
        `${issue}/issue-field-values`,
        { issue_field_values: [{ field_id: field?.id, value }] },
      ];
    case "set_type":
      return ["PATCH", issue, { type: value }];
    case "close_issue":
      return ["PATCH", issue, { state: "closed", state_reason: value, duplicate_issue_id: originalId }];
  }
}

function undoing(item: IssueItem): Write {
  const { action, value, field, reading } = item;
  const issue = issuePath(reading.repo, reading.issue);
  const before = reading.seen[effectOf(item).key];
  switch (action) {
    case "add_label":
      return ["DELETE", `${issue}/labels/${encodeURIComponent(value)}`];
    case "add_assignee":
      return ["DELETE", `${issue}/assignees`, { assignees: [value] }];
    case "add_field":
      if (before !== undefined) return doing({ ...item, value: before });
      return ["DELETE", `${issue}/issue-field-values/${field?.id}`];
    case "set_type":
      return ["PATCH", issue, { type: before ?? null }];
    case "close_issue":
      return ["PATCH", issue, { state: "open", state_reason: "reopened" }];
  }
}
