import { join } from "node:path";
import type { Repo } from "../../git/git.ts";
import type { GitHub } from "../../github/api.ts";
import { getIssue, type Issue, listIssues } from "../../github/issues.ts";
import type { WriterTest } from "../../github/repository.ts";
import { misuse, UserError } from "../../platform/errors.ts";
import { type Release, requireLock } from "../../platform/lock.ts";
import type { Reading } from "../events.ts";
import { changedByOthers, issueFacts } from "../issues/facts.ts";
import type { Queue } from "../queue.ts";

export interface Wanted {
  repo: string;
  /** With none, the open issues that have no label. */
  numbers: number[];
  limit: number;
  labelled?: boolean;
  again?: boolean;
  anyAuthor?: boolean;
  mayRead: WriterTest;
}

export type SkipReason = "missing" | "pull_request" | "closed" | "author" | "unchanged";
type Objection = SkipReason | undefined;

export interface Chosen {
  /** For the model to read. */
  issues: Issue[];
  /** What a dry run has already paid for. */
  previews: Reading[];
  skipped: { issue: number; reason: SkipReason }[];
  /** Whether the limit left some out. */
  hasMore: boolean;
}

/** Two triages at once would choose the same issues, and pay for each twice. */
export function claimTriage({ stateDir }: Repo): Release {
  const busy = new UserError("busy", "Another triage is running here.", "Let it finish.");
  return requireLock(join(stateDir, "triage.lock"), 200, () => busy);
}

/** Only issues that need reading count against the limit, or old unchanged ones would hide the rest for ever. */
export async function chooseIssues(github: GitHub, queue: Queue, wanted: Wanted): Promise<Chosen> {
  const chosen: Chosen = { issues: [], previews: [], skipped: [], hasMore: false };
  for await (const [number, issue] of candidates(github, wanted)) {
    const { latest, preview, items } = queue.historyOf({ repo: wanted.repo, issue: number });
    const facts = issue && !wanted.again && issueFacts(issue);
    const isCurrent = (reading?: Reading): reading is Reading =>
      !!reading && !!facts && changedByOthers(reading.seen, facts, items).length === 0;

    const reason = await objectionTo(issue, wanted.mayRead);
    if (!issue || reason || (isCurrent(latest) && !preview))
      chosen.skipped.push({ issue: number, reason: reason ?? "unchanged" });
    else if (chosen.issues.length + chosen.previews.length === wanted.limit)
      return { ...chosen, hasMore: true };
    else if (isCurrent(preview) && (wanted.anyAuthor || !preview.anyAuthor)) chosen.previews.push(preview);
    else chosen.issues.push(issue);
  }
  return chosen;
}

async function* candidates(github: GitHub, wanted: Wanted): AsyncGenerator<[number, Issue | undefined]> {
  const { repo, numbers, labelled } = wanted;
  for (const number of new Set(numbers)) yield [number, await getIssue(github, repo, number)];
  if (numbers.length > 0) return;
  // An issue opened while we turn the pages pushes another onto the next page too.
  const seen = new Set<number>();
  for await (const issue of listIssues(github, repo, { state: "open" })) {
    if (!seen.has(issue.number) && (labelled || issue.labels.length === 0)) yield [issue.number, issue];
    seen.add(issue.number);
  }
}

export async function objectionTo(issue: Issue | undefined, mayRead: WriterTest): Promise<Objection> {
  if (!issue) return "missing";
  if (issue.pull_request) return "pull_request";
  if (issue.state !== "open") return "closed";
  return (await mayRead(issue.user?.login)) ? undefined : "author";
}

export function issueNumbers(words: string[]): number[] {
  return words.map((word) => {
    if (/^#?[1-9]\d{0,9}$/.test(word)) return Number(word.replace("#", ""));
    throw misuse(`"${word}" is not an issue number.`, "Write 12 or #12.");
  });
}
