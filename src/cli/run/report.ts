import { tokensOf } from "../../journal/state.ts";
import type { Status, StoredRun } from "../../journal/store.ts";
import { clock, count, plain, someOf } from "../../platform/text.ts";
import { nextCommand } from "../../runs/report/next.ts";
import { lastObjections, type Summary, summarize } from "../../runs/report/summary.ts";
import { evidenceLines } from "../evidence-lines.ts";
import { EXIT } from "../exit-codes.ts";
import { color, note, print, printJson } from "../output.ts";

const LOOK: Record<Status, { paint: (text: string) => string; exitCode: number }> = {
  passed: { paint: color.green, exitCode: EXIT.done },
  running: { paint: color.cyan, exitCode: EXIT.done },
  queued: { paint: color.cyan, exitCode: EXIT.done },
  discarded: { paint: color.dim, exitCode: EXIT.interrupted },
  unresolved: { paint: color.yellow, exitCode: EXIT.unresolved },
  budget: { paint: color.yellow, exitCode: EXIT.budget },
  waiting: { paint: color.yellow, exitCode: EXIT.waiting },
  interrupted: { paint: color.yellow, exitCode: EXIT.interrupted },
  failed: { paint: color.red, exitCode: EXIT.error },
};

export function statusText(status: Status): string {
  return LOOK[status].paint(status);
}

/** The end of a run: the team's answer or its plan on stdout, then the outcome and what to do next. */
export function reportRun(run: StoredRun, json = false): void {
  const summary = summarize(run);
  const answer = summary.question?.kind === "plan" ? summary.question.text : summary.answer;
  process.exitCode = LOOK[run.status].exitCode;
  if (json) printJson(summary);
  else if (answer) {
    note();
    print(plain(answer));
  }
  note(`\n${outcomeText(run, summary)}`);
}

/** What a team has done in Copilot's own interface. Its answer has been shown there. */
export function reportSession(run: StoredRun): void {
  note(`\n${outcomeText(run, summarize(run))}`);
}

/** Without `init`, a record's path is absolute. Below the current folder, the short form names the same file. */
function fromHere(path: string): string {
  const here = `${process.cwd()}/`;
  return path.startsWith(here) ? path.slice(here.length) : path;
}

export function outcomeText(run: StoredRun, summary: Summary): string {
  const { status, turns, elapsedMs, usage, reason, hint, record, notices = [] } = summary;
  const cached = usage.cachedTokens ? ` (${usage.cachedTokens.toLocaleString("en")} cached)` : "";
  const totals = [
    count(turns.length, "turn"),
    clock(elapsedMs),
    count(tokensOf(usage), "token") + cached,
    ...creditsText(usage),
  ].join(", ");
  const word = status === "budget" ? LOOK.budget.paint("stopped at its budget") : statusText(status);
  const asText = (...lines: (string | false | undefined)[]): string[] =>
    lines.flatMap((line) => (line ? plain(line) : []));
  // For a question, the hint has the commands.
  const next = status !== "passed" && !summary.question && nextCommand(run, summary);
  return [
    `${color.bold(word)} after ${totals}`,
    ...asText(reason, status === "unresolved" && objections(run), hint),
    ...attemptLines(summary),
    ...evidenceLines(summary, Boolean(summary.tree) && status === "passed"),
    ...asText(
      ...workLines(summary),
      ...notices,
      next && `Continue with: ${next}`,
      run.journal.state.stop && `Record: ${fromHere(record)}`,
    ),
  ].join("\n");
}

export function creditsText({ credits }: Summary["usage"]): string[] {
  return credits ? [`${credits.toLocaleString("en", { maximumSignificantDigits: 4 })} AI credits`] : [];
}

function attemptLines({ attempts = [] }: Summary): string[] {
  return attempts.map(({ status, chosen, proven, concerns }, index) => {
    const facts = [
      statusText(status),
      proven && "proven",
      ...concerns.map(({ code }) => code),
      chosen && color.bold("chosen"),
    ];
    return `Attempt ${index + 1}: ${facts.filter(Boolean).join(", ")}`;
  });
}

function objections({ journal }: StoredRun): string | undefined {
  const last = lastObjections(journal.state);
  if (!last?.text || last.text === journal.state.stop?.answer) return undefined;
  return `The last reply of ${last.role}:\n${journal.redact(last.text).replace(/^/gm, "  ")}`;
}

function workLines({
  id,
  files = [],
  work,
  worktree,
  applied,
  question,
}: Summary): (string | false | undefined)[] {
  const changed = `${count(files.length, "file")} changed, and nothing was pushed: ${someOf(files.map(({ path }) => path))}`;
  const isPending = files.length > 0 && !applied && !work && !question;
  return [
    files.length > 0 && changed,
    work && `The work is committed on ${work.branch}.`,
    files.length > 0 &&
      applied &&
      worktree &&
      `The change is in your files, unstaged. To take it back: agent-patterns runs undo ${id}`,
    isPending && `Your files are as they were. To apply the change as it is: agent-patterns runs apply ${id}`,
    files.length > 0 && question?.kind !== "conflict" && `Read it: agent-patterns runs diff ${id}`,
    worktree && !applied && files.length > 0 && `Private copy: ${worktree.path}`,
  ];
}
