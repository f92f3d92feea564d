import type { GitHub } from "../../github/api.ts";
import { getIssue, issuePath, removedLabels } from "../../github/issues.ts";
import { fetchVocabulary } from "../../github/repository.ts";
import { memoize } from "../../platform/collections.ts";
import { UserError } from "../../platform/errors.ts";
import { type IssueAction, now } from "../events.ts";
import { type ApplyResult, type Decider, type IssueItem, invalid, type Queue, waits } from "../queue.ts";
import type { Fact, Facts } from "./facts.ts";
import { changedByOthers, changeEffect, holds, issueFacts, resolveChange } from "./facts.ts";

type Write = Parameters<GitHub["write"]>;

/** Carries proposals out on GitHub, and takes them back. Either is safe to repeat after a kill. */
export class IssueEditor {
  /** Callers share one request, unless it fails. */
  readonly vocabulary = memoize((repo: string) =>
    fetchVocabulary(this.github, repo).catch((error: unknown): never => {
      this.vocabulary.cache.delete(repo);
      throw error;
    }),
  );

  constructor(
    private github: GitHub,
    private queue: Queue,
  ) {}

  async apply(item: IssueItem, decider: Decider): Promise<ApplyResult> {
    const { reading, duplicateOf } = item;
    const { repo, issue } = reading;
    // Checked again, because GitHub would create a label that has been deleted since.
    const change = resolveChange({ ...item, field: item.field?.name }, await this.vocabulary(repo));
    const facts = await this.#facts(item);
    if (!facts) return invalid("The issue is gone.");
    if (item.started && holds(item, facts)) return { state: "done" };
    if (typeof change === "string") return invalid(change);
    const changed = changedByOthers(reading.seen, facts, this.queue.historyOf(reading).items);
    if (changed.length > 0)
      return invalid(`The issue has changed since it was read (${changed.join(", ")}).`);
    // Our own history would not do: it may have expired, or be in another clone.
    const isLabelByPolicy = decider === "policy" && item.action === "add_label";
    const removed = isLabelByPolicy ? await removedLabels(this.github, repo, issue) : [];
    if (removed.includes(String(item.value).toLowerCase())) return waits("Somebody has taken this label off");
    const original = duplicateOf ? await getIssue(this.github, repo, duplicateOf) : undefined;
    if (duplicateOf && (!original || original.pull_request))
      return invalid(`There is no issue #${duplicateOf} to mark as the original.`);

    this.queue.log.append({ type: "started", id: item.id, at: now() });
    await this.github.write(...writesFor(item, original?.id).apply);
    // GitHub can answer 200 and drop the change, as it does without push access.
    if (holds(item, (await this.#facts(item)) ?? {})) return { state: "done" };
    const hint =
      "You need write access to the repository, and a label must not be archived. Check `gh auth status`.";
    throw new UserError("github", `GitHub accepted the change to #${issue}, but did not make it.`, hint);
  }

  /** Puts back what was there before, unless somebody has changed it again. Says whether it had to. */
  async reverse(item: IssueItem): Promise<boolean> {
    const stands = holds(item, (await this.#facts(item)) ?? {});
    if (stands) await this.github.write(...writesFor(item).undo);
    return stands;
  }

  async #facts({ reading }: IssueItem): Promise<Facts | undefined> {
    const issue = await getIssue(this.github, reading.repo, reading.issue);
    return issue && !issue.pull_request ? issueFacts(issue) : undefined;
  }
}

/** Labels, assignees and fields have calls that add. A PATCH or a PUT would replace the whole set. */
function writesFor(item: IssueItem, originalId?: number): { apply: Write; undo: Write } {
  const { value, field, reading } = item;
  const issue = issuePath(reading.repo, reading.issue);
  const before = reading.seen[changeEffect(item).key];
  const fields = `${issue}/issue-field-values`;
  const field_id = field?.id;
  const setField = (value: Fact): Write => ["POST", fields, { issue_field_values: [{ field_id, value }] }];
  const writes: Record<IssueAction, { apply: Write; undo: Write }> = {
    add_label: {
      apply: ["POST", `${issue}/labels`, { labels: [value] }],
      undo: ["DELETE", `${issue}/labels/${encodeURIComponent(value)}`],
    },
    add_assignee: {
      apply: ["POST", `${issue}/assignees`, { assignees: [value] }],
      undo: ["DELETE", `${issue}/assignees`, { assignees: [value] }],
    },
    add_field: {
      apply: setField(value),
      undo: before === undefined ? ["DELETE", `${fields}/${field?.id}`] : setField(before),
    },
    set_type: { apply: ["PATCH", issue, { type: value }], undo: ["PATCH", issue, { type: before ?? null }] },
    close_issue: {
      apply: ["PATCH", issue, { state: "closed", state_reason: value, duplicate_issue_id: originalId }],
      undo: ["PATCH", issue, { state: "open", state_reason: "reopened" }],
    },
  };
  return writes[item.action];
}
