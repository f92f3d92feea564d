import { allSucceed, hasFailedTest } from "../../checks/results.ts";
import { vetoText } from "../../engine/turns/vetoes.ts";
import { BASELINE } from "../../journal/checks-state.ts";
import type { JournalEvent } from "../../journal/events.ts";
import { type RunState, type TurnState, tokensOf } from "../../journal/state.ts";
import { UNSURE } from "../../patterns/pattern.ts";
import { clock, count, oneLine, shorten } from "../../platform/text.ts";
import { delayText } from "../../runs/report/delay.ts";
import { color } from "../output.ts";

/** `critic, round 2`, with the task where there is one. */
export function turnName({ role, step, round, task }: TurnState): string {
  const where = [
    step === "finally" ? "" : `round ${round}`,
    task === undefined ? "" : `task ${oneLine(task)}`,
  ];
  const place = where.filter(Boolean).join(", ");
  return place ? `${color.bold(role)} ${color.dim(place)}` : color.bold(role);
}

/** One finished turn, on one line. */
export function turnLine(turn: TurnState): string {
  const { answer, answeredAt = turn.askedAt } = turn;
  const scores = Object.entries(answer?.scores ?? {}).map(([name, score]) => `${name} ${score}`);
  const veto = answer?.said && `${answer.said} vetoed: ${oneLine(vetoText(answer.vetoes))}`;
  const cost = `${clock(answeredAt - turn.askedAt)}, ${count(tokensOf(turn.usage), "token")}`;
  return [
    `${markOf(turn)} ${turnName(turn)}`,
    answer?.choice && `→ ${color.bold(answer.choice)}`,
    answer?.tasks && `→ ${count(answer.tasks.length, "task")}`,
    veto ? color.yellow(`(${veto})`) : scores.length > 0 && `(${scores.join(", ")})`,
    color.dim(answer ? cost : turn.blocked === undefined ? "no answer" : "asks you"),
  ]
    .filter(Boolean)
    .join("  ");
}

function markOf({ answer, blocked }: TurnState): string {
  if (!answer) return color.yellow(blocked === undefined ? "…" : "?");
  if (answer.said !== undefined) return color.red("✗");
  // Not every such choice is a failure: a manager's pick of the next speaker is one too.
  return answer.passes === false || answer.choice === UNSURE ? color.yellow("•") : color.green("✓");
}

/** What progress prints for good when this event has happened. */
export function eventLines(event: JournalEvent, { start, turns }: RunState): string[] {
  switch (event.type) {
    case "driven": {
      const done = [...turns.values()].filter(({ answer }) => answer).length;
      const resumed = done > 0 ? `, resumed after ${count(done, "turn")}` : "";
      return start?.attempt ? [] : [color.dim(`${start?.pattern}, run ${start?.id}${resumed}`)];
    }
    case "answered":
    case "blocked": {
      const turn = turns.get(event.key);
      return turn ? [turnLine(turn)] : [];
    }
    case "delayed":
      return [...(event.message ? [oneLine(event.message)] : []), color.yellow(delayText(event, event.at))];
    case "verified":
      return checkLines(event);
    case "set-up":
      return event.commands.map((command) => resultLine(`setup ${oneLine(command)}`, 0));
    case "completed":
      return [resultLine(`once ${oneLine(event.name)}`, event.exitCode)];
    case "voided":
      return [
        color.yellow(
          event.because === "files"
            ? "The files have changed since the verdict, so they are judged again."
            : "You sent a new message, so that step runs again.",
        ),
      ];
    case "said":
      return turns.size > 0 ? [`You said: ${shorten(oneLine(event.text), 200)}`] : [];
    default:
      return [];
  }
}

function resultLine(what: string, exitCode: number): string {
  return exitCode === 0
    ? `${color.green("✓")} ${what}`
    : `${color.red("✗")} ${what}  ${color.red(`exit ${exitCode}`)}`;
}

function checkLines({
  key,
  checks,
  probe,
  reused,
  isRevised,
}: Extract<JournalEvent, { type: "verified" }>): string[] {
  if (isRevised) return [];
  if (!probe) {
    const label = key === BASELINE ? "baseline" : "verify";
    return checks.map(({ command, exitCode }) =>
      resultLine(
        `${label} ${oneLine(command)}${reused ? color.dim("  (same files, not run again)") : ""}`,
        exitCode,
      ),
    );
  }
  // A failure here can be the good news, so it gets no mark.
  return [
    `· ${key}: ${checks.some(({ setupFailed }) => setupFailed) ? "could not be run" : allSucceed(checks) && !checks.some(hasFailedTest) ? "the checks pass" : "the checks fail"}`,
  ];
}
