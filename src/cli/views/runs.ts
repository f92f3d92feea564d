import { type Concern, survivorText } from "../../checks/findings.ts";
import type { Evidence } from "../../checks/results.ts";
import { totalTokens } from "../../engine/journal/state.ts";
import type { Status, StoredRun } from "../../engine/run.ts";
import { compact, sum } from "../../platform/collections.ts";
import * as words from "../../platform/text.ts";
import { count, figure, formatList, joinParts, oneLine, stripControls } from "../../platform/text.ts";
import type { ListedRun } from "../../runs/report/summary.ts";
import { lastObjections, nextCommand, summarize } from "../../runs/report/summary.ts";
import { type Context, present } from "../command.ts";
import { color, EXIT, note, prefixed, table, wrap } from "../output.ts";
import { waitLine } from "./items.ts";

const LOOK: Record<Status, [paint: "green" | "cyan" | "dim" | "yellow" | "red", exitCode: number]> = {
  passed: ["green", EXIT.done],
  running: ["cyan", EXIT.done],
  queued: ["cyan", EXIT.done],
  discarded: ["dim", EXIT.interrupted],
  unresolved: ["yellow", EXIT.unresolved],
  budget: ["yellow", EXIT.budget],
  waiting: ["yellow", EXIT.waiting],
  interrupted: ["yellow", EXIT.interrupted],
  failed: ["red", EXIT.error],
};

export function statusText(status: Status): string {
  return color[LOOK[status][0]](status);
}

/** The end of a run: the team's answer or its plan on stdout, then the outcome and what to do next. */
export function reportRun(run: StoredRun, options: Context): void {
  const json = summarize(run);
  const text = stripControls((json.question?.kind === "plan" ? json.question.text : json.answer) ?? "");
  if (text && !options.json) note();
  present({ json, text, exitCode: LOOK[run.status][1] }, options);
  note(`\n${outcomeText(run, json)}`);
}

export function outcomeText(run: StoredRun, summary = summarize(run)): string {
  const { id, status, reason, hint, question, files = [], work, worktree, applied, attempts = [] } = summary;
  const word = status === "budget" ? color.yellow("stopped at its budget") : statusText(status);
  const last = status === "unresolved" && lastObjections(run.state);
  const isNews = last && last.text !== run.state.stop?.answer;
  const objections = isNews && run.journal.redact(last.text).replace(/^(?=.|\n)/gm, "  ");
  const [isApplied, isKept] = [applied && worktree, !applied && !work && !question];
  const changes = [
    `${count(files.length, "file")} changed, and nothing was pushed: ${formatList(files.map(({ path }) => path))}`,
    work && `The work is committed on ${work.branch}.`,
    isApplied && `The change is in your files, unstaged. To take it back: agent-patterns runs undo ${id}`,
    isKept && `Your files are as they were. To apply the change as it is: agent-patterns runs apply ${id}`,
    question?.kind !== "conflict" && `Read it: agent-patterns runs diff ${id}`,
    worktree && !applied && `Private copy: ${worktree.path}`,
  ];
  const changed = files.length > 0 ? changes : [changes[1]];
  // For a question, the hint has the commands.
  const next = status !== "passed" && !question && nextCommand(run, summary);
  // Without `init`, a record's path is absolute.
  const record = run.state.stop && `Record: ${summary.record.replace(`${process.cwd()}/`, "")}`;
  return joinParts([
    `${color.bold(word)} after ${formatCost({ ...summary, turns: summary.turns.length })}`,
    stripControls(joinParts([reason, objections && `The last reply of ${last.role}:\n${objections}`, hint])),
    ...attempts.map(({ status, chosen, proven, concerns }, index) => {
      const facts = [statusText(status), proven && "proven", ...concerns.map(({ code }) => code)];
      return `Attempt ${index + 1}: ${joinParts([...facts, chosen && color.bold("chosen")], ", ")}`;
    }),
    ...evidenceLines(summary, Boolean(summary.tree) && status === "passed"),
    ...summary.notes.map((text) => `Note: ${oneLine(text)}`),
    worktree && run.state.sandboxed === false && color.dim(NO_SANDBOX),
    stripControls(joinParts([...changed, ...summary.notices, next && `Continue with: ${next}`, record])),
  ]);
}

function formatCost({ turns, elapsedMs, usage }: Pick<ListedRun, "turns" | "elapsedMs" | "usage">): string {
  const cached = usage.cachedTokens ? ` (${figure(usage.cachedTokens)} cached)` : "";
  const credits =
    usage.credits && `${usage.credits.toLocaleString("en", { maximumSignificantDigits: 4 })} AI credits`;
  const tokens = count(totalTokens(usage), "token") + cached;
  return joinParts([count(turns, "turn"), words.formatDuration(elapsedMs), tokens, credits], ", ");
}

const MAX_GROUP_LENGTH = 10;
const HEADINGS = { waiting: "Waiting for you", passed: "Passed", working: "In progress", earlier: "Earlier" };

/** What `runs` prints. Unless `isWhole`, a long group shows only its latest. */
export function morningReport(runs: readonly ListedRun[], isWhole: boolean): string {
  const groups = Object.entries(HEADINGS).flatMap(([group, heading]) => {
    const hasDraft = ({ draft }: ListedRun): number => Number(draft?.state === "pending");
    const members = runs.filter((run) => run.group === group).sort((a, b) => hasDraft(b) - hasDraft(a));
    // In the order in which they will end.
    if (group === "working") members.reverse();
    const shown = isWhole ? members : members.slice(0, MAX_GROUP_LENGTH);
    const more = members.length - shown.length;
    if (members.length === 0) return [];
    return [
      color.bold(`${heading} (${figure(members.length)})`),
      ...(group === "earlier" ? [table(shown.map(row))] : shown.map(block)),
      ...(more > 0 ? [`… and ${figure(more)} more: agent-patterns runs --all`] : []),
    ];
  });
  return groups.join("\n\n");
}

/** What a person knows a job by. */
export function jobName({ issue, title }: Pick<ListedRun, "issue" | "title">): string {
  return joinParts([issue && !title.includes(issue) && oneLine(issue), title], " ");
}

function row(run: ListedRun): string[] {
  const { id, status, pattern, draft } = run;
  const fate = draft && ` (draft ${draft.state}${draft.url ? `, ${oneLine(draft.url)}` : ""})`;
  return [id, statusText(status), pattern, words.shorten(jobName(run), 60) + (fate ?? "")];
}

function block(run: ListedRun): string {
  const { id, status, pattern, doing, files, proven, concerns, parent, branch, draft, next } = run;
  const total = (key: "added" | "removed"): number => sum(files.map((file) => file[key]));
  const isPassed = status === "passed";
  const waits =
    draft?.waits.filter(({ message }) => !concerns.some((each) => each.message === message)) ?? [];
  const lines = [
    doing ?? words.shorten(oneLine(run.reason ?? ""), 300),
    files.length > 0 &&
      `Files: ${formatList(files.map(({ path }) => path))} (+${total("added")} −${total("removed")})${run.applied ? ", applied to yours" : ""}`,
    isPassed && files.length > 0 && proofLine(proven),
    ...concerns.map(concernLine),
    parent && `Continues: ${parent}`,
    isPassed && branch && `Branch: ${oneLine(branch)}`,
    draft && `Draft: ${draft.id}, ${draft.state}`,
    draft?.behind && color.yellow(oneLine(draft.behind)),
    ...waits.map(waitLine),
    totalTokens(run.usage) > 0 && `Cost: ${formatCost(run)}`,
  ];
  const head = wrap(`${id}  ${statusText(status)}  ${pattern}  ${jobName(run)}`);
  // The command is never wrapped, so that it can be copied.
  return joinParts([head, prefixed("  ", joinParts(lines)), next && `  Next: ${color.bold(next)}`]);
}

type Shown = Pick<Evidence, "checks" | "tests" | "notChecked" | "proven" | "concerns" | "mutants">;

export function concernLine({ code, message }: Concern): string {
  return `${color.yellow(`Concern, ${code}:`)} ${oneLine(message)}`;
}

export function evidenceLines(evidence: Shown, showsProof: boolean): string[] {
  const { checks, tests, notChecked, proven, concerns, mutants } = evidence;
  const lines = checks.map(({ command, before, after }) => {
    const was = before === null ? "" : before === 0 ? ", and passed before" : ", and failed before";
    return `Check: ${oneLine(command)} ${after === 0 ? color.green("passes") : color.red("fails")}${was}`;
  });
  const { ran, fixed, broken, stillFailing, lost, flaky, changed, skipped } = tests;
  const kinds = { fixed, broken, "still failing": stillFailing, lost, flaky, changed, skipped };
  const found = Object.entries(kinds).filter(([, names]) => names.length > 0);
  const counts = found.map(([word, names]) => `${figure(names.length)} ${word}`);
  const why =
    fixed.length > 0 ? `by ${formatList(fixed, 3)}` : "the tests fail on the old code and pass on the new";
  return compact([
    ...lines,
    ran + counts.length > 0 && `Tests: ${[`${figure(ran)} ran`, ...counts].join(", ")}`,
    broken.length > 0 && `Broken: ${formatList(broken)}`,
    checks.length > 0 && showsProof && proofLine(proven, `yes, ${why}`),
    mutants?.tried ? `Mutants: ${mutants.caught} of ${mutants.tried} caught` : "",
    ...(mutants?.survived ?? []).map((each) => `  ${oneLine(survivorText(each))}`),
    ...notChecked.map(({ message }) => `Not checked: ${oneLine(message)}`),
    ...concerns.map(concernLine),
  ]);
}

function proofLine(proven: boolean | null, yes = "yes"): string {
  return `Proven by a test: ${proven ? color.green(yes) : proven === null ? "unknown" : "no"}`;
}

export const NO_SANDBOX = "No sandbox is on. `agent-patterns doctor` says what one needs.";
