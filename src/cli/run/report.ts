import { Checkout } from "../../git/checkout.ts";
import { tokensOf } from "../../journal/state.ts";
import { isFinished, type Status, type StoredRun } from "../../journal/store.ts";
import { commandLine } from "../../platform/shell.ts";
import { clock, count, oneLine, plain } from "../../platform/text.ts";
import { type Summary, summarize } from "../../runs/report/summary.ts";
import { EXIT } from "../exit-codes.ts";
import { color, note, print, printJson } from "../output.ts";

const MOST_FILES = 5;

const LOOK: Record<Status, { paint: (text: string) => string; exitCode: number }> = {
  passed: { paint: color.green, exitCode: EXIT.done },
  running: { paint: color.cyan, exitCode: EXIT.done },
  unresolved: { paint: color.yellow, exitCode: EXIT.unresolved },
  budget: { paint: color.yellow, exitCode: EXIT.budget },
  waiting: { paint: color.yellow, exitCode: EXIT.waiting },
  interrupted: { paint: color.yellow, exitCode: EXIT.interrupted },
  failed: { paint: color.red, exitCode: EXIT.error },
};

export function statusText(status: Status): string {
  return LOOK[status].paint(status);
}

/** The end of `run` and `resume`: the team's answer on stdout, then the outcome and what to do next. */
export function reportRun(run: StoredRun, json = false): void {
  const summary = summarize(run);
  process.exitCode = LOOK[run.status].exitCode;
  if (json) printJson(summary);
  else if (summary.answer) {
    note();
    print(plain(summary.answer));
  }
  note(`\n${outcomeText(run, summary)}`);
}

export function outcomeText(run: StoredRun, summary: Summary): string {
  const { status, turns, elapsedMs, usage, reason, hint, record } = summary;
  const totals = [count(turns.length, "turn"), clock(elapsedMs), count(tokensOf(usage), "token")].join(", ");
  const lines = [
    reason,
    status === "unresolved" && lastVerdict(run),
    hint,
    ...nextSteps(run, summary),
    run.journal.state.stop && `Record: ${record}`,
  ];
  const word = status === "budget" ? LOOK.budget.paint("stopped at its budget") : statusText(status);
  const details = lines.flatMap((line) => (line ? plain(line) : []));
  return [`${color.bold(word)} after ${totals}`, ...details].join("\n");
}

/** What the judge still wanted, which is what the person has to act on. */
function lastVerdict({ journal }: StoredRun): string | undefined {
  const { role, answer } =
    [...journal.state.turns.values()].findLast((turn) => turn.answer?.choice !== undefined) ?? {};
  if (!answer?.text || answer.text === journal.state.stop?.answer) return undefined;
  const text = journal.redact(answer.text);
  return `The last word of ${role}:\n${text.replace(/^/gm, "  ")}`;
}

function nextSteps(
  { start, journal }: StoredRun,
  { id, status, files = [], work, worktree, inDoubt }: Summary,
): string[] {
  const { head } = start.workspace;
  const steps: string[] = [];
  if (work) {
    const diff = commandLine(["git", "diff", `${head?.slice(0, 10)}..${work.branch}`]);
    steps.push(`The work is committed on ${work.branch}.`, `Read it: ${diff}`);
  } else if (files.length > 0) {
    const names = files.slice(0, MOST_FILES).map(({ path }) => oneLine(path));
    if (files.length > MOST_FILES) names.push("…");
    steps.push(`${count(files.length, "file")} changed, and nothing was pushed: ${names.join(", ")}`);
  }
  if (worktree) steps.push(`Worktree: ${worktree.path}`);
  const restore =
    !worktree && new Checkout(start, journal.folder).restoreCommand(files.map(({ path }) => path));
  if (restore) steps.push(`To get one of your files back as it was: ${restore}`);
  if (!isFinished(status) && status !== "running" && (status !== "waiting" || inDoubt.length === 0)) {
    // Without a larger budget, the run would stop again at once.
    const flag = status === "budget" && journal.state.stop?.subject;
    steps.push(`Go on with: agent-patterns resume ${id}${flag ? ` ${flag} <more>` : ""}`);
  }
  return steps;
}
