import { join, resolve } from "node:path";
import { failingTests } from "../../checks/failures.ts";
import { evidenceView } from "../../checks/view.ts";
import { titleOf } from "../../engine/title.ts";
import { vetoText } from "../../engine/turns/vetoes.ts";
import type { RunStart, Stop } from "../../journal/events.ts";
import type { Journal } from "../../journal/journal.ts";
import { type Effect, type TurnState, tokensOf, totalUsage } from "../../journal/state.ts";
import { writeText } from "../../platform/files.ts";
import { fenced, inline, quoted } from "../../platform/markdown.ts";
import { redactDeep } from "../../platform/secrets.ts";
import { commandLine } from "../../platform/shell.ts";
import { fill } from "../../platform/templates.ts";
import { abridge, clock, shorten } from "../../platform/text.ts";
import { pathDiagram } from "./path-diagram.ts";
import { lastObjections } from "./summary.ts";

// Together well under the 65,536 characters of a pull request's body.
const MOST = {
  tests: 5,
  request: 4000,
  account: 10_000,
  answer: 16_000,
  output: 2000,
  cell: 200,
  files: 100,
};

export function writeRecord(start: RunStart, journal: Journal, stop: Stop): void {
  const path = start.attempt ? join(journal.folder, "record.md") : resolve(start.origin, start.record);
  writeText(path, renderRecord(start, journal, stop));
}

/** The run as Markdown. Secrets are blanked first, while they are whole: cutting or escaping would disguise them. */
export function renderRecord(start: RunStart, journal: Journal, ending: Stop): string {
  const { state } = journal;
  const facts = {
    request: start.request,
    stop: ending,
    turns: [...state.turns.values()],
    checks: [...state.checks.byKey].flatMap(([key, each]) => each.map((check) => ({ key, ...check }))),
    effects: [...state.effects.values()],
    messages: state.messages,
    objections: ending.status === "unresolved" ? lastObjections(state)?.text : undefined,
  };
  const { request, stop, turns, checks, effects, messages, objections } = redactDeep(journal.redact, facts);
  // One that was written before a later verdict may no longer be true.
  const account = turns.at(-1)?.step === "finally" ? turns.at(-1)?.answer?.text : undefined;
  const latest = new Map(checks.map((check) => [check.command, check]));
  const unlisted = stop.files.length - MOST.files;

  return fill(`${start.language}/record.md`, {
    ...totalUsage(state),
    attempts: (state.attempts?.results ?? []).map(({ status, taken, proven, concerns, usage }, index) => ({
      number: index + 1,
      status,
      taken,
      proven: String(proven ?? "?"),
      concerns: concerns.map(({ code }) => code).join(", "),
      tokens: tokensOf(usage),
    })),
    [stop.status]: true,
    status: stop.status,
    id: start.id,
    pattern: start.pattern,
    title: inline(titleOf(journal)),
    reason: stop.reason && inline(shorten(stop.reason, 1000)),
    evidence: stop.evidence ? evidenceView(stop.evidence) : false,
    objections: objections && objections !== stop.answer && quoted(abridge(objections, MOST.request)),
    parent: start.parent?.id,
    messages: messages.map(({ text }) => fenced(abridge(text, MOST.output))),
    request: fenced(abridge(request, MOST.request)),
    account: account && quoted(abridge(account, MOST.account)),
    answer: stop.answer && quoted(abridge(stop.answer, MOST.answer)),
    turnCount: turns.filter(({ answer }) => answer).length,
    time: clock(state.elapsedMs),
    turns: turns.map(turnView),
    checks: checks.map(({ key, command, exitCode }) => ({
      key: cell(key),
      command: cell(command),
      exitCode,
      ok: exitCode === 0,
    })),
    failures: [...latest.values()]
      .filter(({ exitCode, output }) => exitCode !== 0 && output.trim() !== "")
      .flatMap((check) => {
        const tests = failingTests([check], stop.evidence).slice(0, MOST.tests);
        return tests.length > 0 ? tests : { name: check.command, output: check.output };
      })
      .map(({ name, output }) => ({
        command: cell(name),
        output: fenced(abridge(output, MOST.output)),
      })),
    effects: effects.map(effectView),
    files: [
      ...stop.files.slice(0, MOST.files).map((file) => ({ ...file, path: cell(file.path) })),
      ...(unlisted > 0 ? [{ path: `… +${unlisted}`, added: "", removed: "" }] : []),
    ],
    diagram: turns.length > 0 && pathDiagram(turns, stop.status),
  });
}

function turnView(
  { key, role, round, answer, told, usage, askedAt, answeredAt }: TurnState,
  index: number,
): object {
  return {
    number: index + 1,
    key: cell(key),
    role,
    round,
    answered: answer !== undefined,
    choice: answer?.choice ?? "",
    veto: answer?.said !== undefined && {
      said: answer.said,
      reasons: cell(vetoText(answer.vetoes)),
    },
    told: told !== undefined && cell(told),
    scores: Object.entries(answer?.scores ?? {})
      .map(([name, score]) => `${name} ${score}`)
      .join(", "),
    time: answeredAt === undefined ? "" : clock(answeredAt - askedAt),
    tokens: tokensOf(usage),
  };
}

function effectView({ name, command, result, confirmed = false }: Effect): object {
  const exit = result !== undefined && !confirmed && { code: result.exitCode };
  return {
    name: cell(name),
    command: cell(commandLine(command)),
    confirmed,
    exit,
    doubt: result === undefined,
  };
}

function cell(text: string): string {
  return inline(shorten(text, MOST.cell));
}
