import { type Concern, survivorText } from "../../checks/findings.ts";
import { allSucceed, type Evidence, hasFailedTest } from "../../checks/results.ts";
import type { EventOf, JournalEvent } from "../../engine/journal/events.ts";
import { BASELINE, type RunState, type TurnState, totalTokens } from "../../engine/journal/state.ts";
import type { Status, StoredRun } from "../../engine/run.ts";
import { vetoText } from "../../engine/turns/reply.ts";
import { compact, sum, toArray } from "../../platform/collections.ts";
import {
  count,
  figure,
  formatDuration,
  formatList,
  joinParts,
  oneLine,
  shorten,
  stripControls,
} from "../../platform/text.ts";
import { scoresText } from "../../runs/report/record.ts";
import type { ListedRun } from "../../runs/report/summary.ts";
import { delayText, lastObjections, nextCommand, summarize } from "../../runs/report/summary.ts";
import { UNSURE } from "../../teams/patterns/pattern.ts";
import { type Context, present } from "../command.ts";
import { color, EXIT, listing, note, prefixed, wrap } from "../output.ts";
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
  return joinParts([count(turns, "turn"), formatDuration(elapsedMs), tokens, credits], ", ");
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
      ...(group === "earlier" ? [listing(shown.map(row))] : shown.map(block)),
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
  return [id, statusText(status), pattern, shorten(jobName(run), 60) + (fate ?? "")];
}

function block(run: ListedRun): string {
  const { id, status, pattern, doing, files, proven, concerns, parent, branch, draft, next } = run;
  const total = (key: "added" | "removed"): number => sum(files.map((file) => file[key]));
  const isPassed = status === "passed";
  const waits =
    draft?.waits.filter(({ message }) => !concerns.some((each) => each.message === message)) ?? [];
  const lines = [
    doing ?? shorten(oneLine(run.reason ?? ""), 300),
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
  const counts = Object.entries(kinds).flatMap(([word, { length }]) =>
    length ? `${figure(length)} ${word}` : [],
  );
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

/** `critic, round 2`, with the task where there is one. */
export function turnName({ role, step, round, task }: TurnState): string {
  const place = joinParts([step !== "finally" && `round ${round}`, task && `task ${oneLine(task)}`], ", ");
  return place ? `${color.bold(role)} ${color.dim(place)}` : color.bold(role);
}

/** One finished turn, on one line. */
export function turnLine(turn: TurnState, hasCost = true): string {
  const { answer, at } = turn;
  const scores = scoresText(answer?.scores);
  const veto = answer?.said && `${answer.said} vetoed: ${oneLine(vetoText(answer.vetoes))}`;
  const cost = `${formatDuration((answer?.at ?? at) - at)}, ${count(totalTokens(turn.usage), "token")}`;
  const tasks = answer?.tasks && count(answer.tasks.length, "task");
  const outcome = answer?.choice ? color.bold(answer.choice) : tasks;
  const remark = veto ? color.yellow(`(${veto})`) : scores && `(${scores})`;
  const ending = answer
    ? hasCost && color.dim(cost)
    : color.dim(turn.blocked === undefined ? "no answer" : "asks you");
  const name = `${statusMark(turn)} ${turnName(turn)}`;
  return joinParts([name, outcome && `→ ${outcome}`, remark, ending], "  ");
}

function statusMark({ answer, blocked }: TurnState): string {
  if (!answer) return color.yellow(blocked === undefined ? "…" : "?");
  if (answer.said !== undefined) return color.red("✗");
  // Not every such choice is a failure: a manager's pick of the next speaker is one too.
  return answer.passes === false || answer.choice === UNSURE ? color.yellow("•") : color.green("✓");
}

/** What progress prints for good when this event has happened. */
export function eventLines(event: JournalEvent, { start, turns }: RunState): string[] {
  const { type } = event;
  if (type === "driven" && !start?.attempt) {
    const done = [...turns.values()].filter(({ answer }) => answer).length;
    const resumed = done > 0 ? `, resumed after ${count(done, "turn")}` : "";
    return [color.dim(`${start?.pattern}, run ${start?.id}${resumed}`)];
  }
  if (type === "answered" || type === "blocked")
    return toArray(turns.get(event.key)).map((turn) => turnLine(turn, !start?.isSession));
  if (type === "delayed")
    return compact([oneLine(event.message ?? ""), color.yellow(delayText(event, event.at))]);
  if (type === "verified" && !event.isRevised)
    return trialLines(event.probe || event.key === BASELINE ? event.key : "verify", event);
  if (type === "refused") return [color.yellow("The pre-commit hook refuses the work.")];
  if (type === "set-up") return event.commands.map((command) => resultLine(`setup ${oneLine(command)}`, 0));
  if (type === "completed") return [resultLine(`once ${oneLine(event.name)}`, event.exitCode)];
  if (type === "voided") return [color.yellow(VOIDED[event.because])];
  return type === "said" && turns.size > 0 ? [`You said: ${shorten(oneLine(event.text), 200)}`] : [];
}

const VOIDED = {
  files: "The files have changed since the verdict, so they are judged again.",
  person: "You sent a new message, so that step runs again.",
};

export function resultLine(what: string, exitCode: number): string {
  if (exitCode === 0) return `${color.green("✓")} ${what}`;
  return `${color.red("✗")} ${what}  ${color.red(`exit ${exitCode}`)}`;
}

type TrialResults = Pick<EventOf<"verified">, "checks" | "probe" | "reused" | "isCached">;

export function trialLines(label: string, { checks, probe, reused, isCached }: TrialResults): string[] {
  const line = ({ command, exitCode, isPartial, elapsedMs = 0 }: TrialResults["checks"][number]): string => {
    const time = elapsedMs >= 1000 && formatDuration(elapsedMs);
    const remarks =
      reused || isCached ? ["same files, not run again"] : compact([isPartial && "tests only", time]);
    const remark = remarks.length > 0 ? color.dim(`  (${remarks.join(", ")})`) : "";
    return resultLine(`${label} ${oneLine(command)}${remark}`, exitCode);
  };
  if (!probe) return checks.filter(({ isStatic, isPartial }) => !(isStatic && isPartial)).map(line);
  // A failure here can be the good news, so it gets no mark.
  const result = allSucceed(checks) && !checks.some(hasFailedTest) ? "the checks pass" : "the checks fail";
  return [`· ${label}: ${checks.some(({ setupFailed }) => setupFailed) ? "could not be run" : result}`];
}

function proofLine(proven: boolean | null, yes = "yes"): string {
  return `Proven by a test: ${proven ? color.green(yes) : proven === null ? "unknown" : "no"}`;
}

export const NO_SANDBOX = "No sandbox is on. `agent-patterns doctor` says what one needs.";
