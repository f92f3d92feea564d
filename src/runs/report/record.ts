import { join, resolve } from "node:path";
import { evidenceView, failingTests } from "../../checks/report.ts";
import type { Answer, AttemptResult, Stop } from "../../engine/journal/events.ts";
import { type Effect, type TurnState, totalTokens } from "../../engine/journal/state.ts";
import type { StoredRun } from "../../engine/run.ts";
import { runTitle } from "../../engine/title.ts";
import { vetoText } from "../../engine/turns/reply.ts";
import { groupBy, unique } from "../../platform/collections.ts";
import { writeText } from "../../platform/files.ts";
import { fenced, inline, quoted, tableCell } from "../../platform/markdown.ts";
import { type Edge, flowchart, type Shape } from "../../platform/mermaid.ts";
import { redactDeep } from "../../platform/secrets.ts";
import { commandLine } from "../../platform/shell.ts";
import { fill } from "../../platform/templates.ts";
import { abridge, formatDuration, shorten } from "../../platform/text.ts";
import { judgesNotes, lastObjections } from "./summary.ts";

const LIMITS = { tests: 5, request: 4000, account: 10_000, answer: 16_000, output: 2000, files: 100 };

/** The run as Markdown. Secrets are blanked first, while they are whole: cutting or escaping would disguise them. */
export function writeRecord({ start, journal, state }: StoredRun, ending: Stop, elapsedMs: number): void {
  const { request, stop, turns, checks, effects, messages, objections } = redactDeep(journal.redact, {
    ...{ request: start.request, stop: ending, messages: state.messages },
    ...{ turns: [...state.turns.values()], effects: [...state.effects.values()] },
    checks: [...state.checks.byKey].flatMap(([key, each]) => each.map((check) => ({ key, ...check }))),
    objections: ending.status === "unresolved" ? lastObjections(state)?.text : undefined,
  });
  // One that was written before a later verdict may no longer be true.
  const account = turns.at(-1)?.step === "finally" ? turns.at(-1)?.answer?.text : undefined;
  const latest = new Map(checks.map((check) => [check.command, check]));
  const unlisted = stop.files.length - LIMITS.files;

  const failures = [...latest.values()].flatMap((check) => {
    if (check.exitCode === 0 || check.output.trim() === "") return [];
    const tests = failingTests([check], stop.evidence).slice(0, LIMITS.tests);
    return tests.length > 0 ? tests : { name: check.command, output: check.output };
  });
  const files = stop.files.slice(0, LIMITS.files).map((file) => ({ ...file, path: tableCell(file.path) }));
  const excerpt = (text: string): string => fenced(abridge(text, LIMITS.output));
  const text = fill(`${start.language}/record.md`, {
    ...state.totalUsage,
    [stop.status]: true,
    ...{ status: stop.status, id: start.id, pattern: start.pattern, parent: start.parent?.id },
    attempts: state.attempts?.results.map(attemptView) ?? [],
    title: inline(runTitle(journal)),
    reason: stop.reason && inline(shorten(stop.reason, 1000)),
    evidence: stop.evidence ? evidenceView(stop.evidence) : false,
    notes: judgesNotes(state).map((text) => inline(shorten(journal.redact(text), LIMITS.output))),
    objections: objections && objections !== stop.answer && quoted(abridge(objections, LIMITS.request)),
    messages: messages.map(({ text }) => excerpt(text)),
    request: fenced(abridge(request, LIMITS.request)),
    account: account && quoted(abridge(account, LIMITS.account)),
    answer: stop.answer && quoted(abridge(stop.answer, LIMITS.answer)),
    turnCount: turns.filter(({ answer }) => answer).length,
    time: formatDuration(elapsedMs),
    // Copilot tells only the totals of a session.
    turns: turns.map(turnView).map((turn) => (start.isSession ? { ...turn, time: "", tokens: "" } : turn)),
    checks: checks.map(({ key, command, exitCode }) => ({
      key: tableCell(key),
      command: tableCell(command),
      exitCode,
      ok: !exitCode,
    })),
    failures: failures.map(({ name, output }) => ({ command: tableCell(name), output: excerpt(output) })),
    effects: effects.map(effectView),
    files: unlisted > 0 ? [...files, { path: `… +${unlisted}`, added: "", removed: "" }] : files,
    diagram: turns.length > 0 && pathDiagram(turns, stop.status),
  });
  writeText(start.attempt ? join(journal.folder, "record.md") : resolve(start.origin, start.record), text);
}

function attemptView({ status, taken, proven, concerns, usage }: AttemptResult, index: number): object {
  const codes = concerns.map(({ code }) => code).join(", ");
  const outcome = { status, taken, proven: String(proven ?? "?"), concerns: codes };
  return { ...outcome, number: index + 1, tokens: totalTokens(usage) };
}

function turnView({ key, role, round, answer, told, usage, at }: TurnState, index: number): object {
  const { choice = "", said, vetoes = [], scores = {} } = answer ?? {};
  return {
    ...{ number: index + 1, key: tableCell(key), role, round, choice, answered: answer !== undefined },
    veto: said !== undefined && { said, reasons: tableCell(vetoText(vetoes)) },
    told: told !== undefined && tableCell(told),
    scores: scoresText(scores),
    time: answer ? formatDuration(answer.at - at) : "",
    tokens: totalTokens(usage),
  };
}

export function scoresText(scores: Answer["scores"] = {}): string {
  const pairs = Object.entries(scores).map((pair) => pair.join(" "));
  return pairs.join(", ");
}

function effectView({ name, command, result, confirmed = false }: Effect): object {
  const exit = result !== undefined && !confirmed && { code: result.exitCode };
  return { name: tableCell(name), command: tableCell(commandLine(command)), confirmed, exit, doubt: !result };
}

const MAX_NUMBERS = 4;

/** The path that a run took, as Mermaid. Each edge has the numbers of the turns that led along it. */
function pathDiagram(turns: readonly TurnState[], ending: string): string {
  // Turns taken side by side are one stop on the path.
  const path = [...groupBy(turns, ({ entry }) => entry).values()].map((group) => {
    const last = group.at(-1) as TurnState;
    const id = group.map(({ role }) => role).join(" + ");
    return { id, number: turns.indexOf(last) + 1, choice: last.answer?.choice };
  });
  const end = `(${ending})`;
  const steps = path.map((step, index) => ({ ...step, from: step.id, to: path[index + 1]?.id ?? end }));
  const edges = groupBy(steps, ({ from, to, choice }) => JSON.stringify([from, to, choice]));

  const roles = unique(path.map(({ id }) => id));
  const shapes = roles.map((id): Shape<string> => ({ id, label: id, form: "box" }));
  const links = [...edges.values()].map((taken): Edge<string> => {
    const { from = "", to = "", choice } = taken[0] ?? {};
    const when =
      taken.length > MAX_NUMBERS ? `×${taken.length}` : taken.map(({ number }) => number).join(", ");
    return { from, to, label: choice ? `${when}: ${choice}` : when };
  });
  return flowchart([...shapes, { id: end, label: ending, form: "end" }], links);
}
