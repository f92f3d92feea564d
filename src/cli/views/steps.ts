import { allSucceed, hasFailedTest } from "../../checks/results.ts";
import type { EventOf, JournalEvent } from "../../engine/journal/events.ts";
import { BASELINE, type RunState, type TurnState, totalTokens } from "../../engine/journal/state.ts";
import { vetoText } from "../../engine/turns/reply.ts";
import { compact, toArray } from "../../platform/collections.ts";
import { count, formatDuration, joinParts, oneLine, shorten } from "../../platform/text.ts";
import { scoresText } from "../../runs/report/record.ts";
import { delayText } from "../../runs/report/summary.ts";
import { UNSURE } from "../../teams/patterns/pattern.ts";
import { color } from "../output.ts";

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
