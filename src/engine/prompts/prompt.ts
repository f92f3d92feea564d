import { listSurvivors } from "../../checks/report.ts";
import type { Evidence } from "../../checks/results.ts";
import { listTests, testNames } from "../../checks/verdict/tally.ts";
import { filePatches } from "../../git/patches.ts";
import { readPullTemplate } from "../../git/pulls.ts";
import { without } from "../../platform/collections.ts";
import { commandLine } from "../../platform/shell.ts";
import { fill } from "../../platform/templates.ts";
import { abridge, asText, formatList, shorten, stripControls } from "../../platform/text.ts";
import { replyView } from "../../teams/agents/views.ts";
import { canAct, canEdit } from "../../teams/patterns/pattern.ts";
import { route } from "../../teams/patterns/route.ts";
import type { ModelFault } from "../agent.ts";
import { evidenceVetoes } from "../evidence.ts";
import type { RunStart } from "../journal/events.ts";
import { BASELINE, type TurnState } from "../journal/state.ts";
import type { Run, StoredRun } from "../run.ts";
import { namesChange } from "../title.ts";
import { vetoText } from "../turns/reply.ts";
import type { PreviousTurn, TurnRequest } from "../walk/state.ts";
import { diffView } from "./diff.ts";
import { asLabel, type Note, noteOfChecks, noteViews, storeMaterial } from "./notes.ts";

// What a turn has done so far must fit a new conversation, also when it has overflowed the old one.
const MAX_ACTIONS = 100;
const MAX_WITH_OUTPUT = 10;

/**
 * The prompt for one turn, on the files at `tree`. With `previous` it holds only what is new to a role that goes
 * on in its conversation. It opens with our words, because Copilot runs one that starts with a slash as a command.
 */
export function turnPrompt(run: Run, request: TurnRequest, tree?: string, previous?: PreviousTurn): string {
  const { journal, start, settings } = run;
  const { place, role, step, task, outcome, evidence, because } = request;
  const { turns, messages } = journal.state;
  const earlier = turns.get(place.key);
  const local = (text: string): string => (run.copy ? withRelativePaths(text, start.origin) : text);
  const unseen = request.notes.filter(({ from }) => !previous?.shown.has(from));
  const opening = previous ? [] : openingNotes(run, request);
  const notes = [...opening.map((note) => ({ ...note, text: local(note.text) })), ...unseen];
  const news = messages.slice(previous && turns.get(previous.key)?.heard);
  const conflicts = asText([...journal.state.files.conflicts].join(", "));
  const commits = settings.pr || start.workspace?.ending === "branch";
  const part = task?.diff;
  const describesAll = namesChange(request);
  const fillsTemplate = settings.pr && describesAll && !previous && !start.pull;
  const template = fillsTemplate && readPullTemplate(run.store, start.workspace?.head);
  const view = {
    step: place.step,
    round: place.round,
    request: !previous && { text: asText(local(start.request)) },
    inCopy: !previous && run.copy !== undefined,
    followUp:
      !previous && start.parent ? { isDiscarded: start.parent.isDiscarded ?? false, conflicts } : false,
    messages: news.map(({ text, about }) => ({
      text: asText(local(text)),
      about: about ? asLabel(about) : false,
    })),
    task: task ? { id: asLabel(task.id), text: asText(task.task) } : false,
    because: { [because ?? ""]: true },
    author: !previous && canAct(role) && authorView(run, canEdit(role)),
    ...noteViews(run, notes),
    actsOnFindings: canAct(role),
    change: part
      ? { diff: { text: asText(part), whole: false } }
      : Boolean(step?.judges && tree) && changeView(run, tree ?? "", request.since),
    evidence: evidence?.tree ? findingsView(run, request, evidence) : false,
    hint: step?.returns === "pattern" && routingHint(run, [...step.choices.keys()]),
    outcome: outcome ? { status: outcome.status, reason: asText(outcome.reason ?? "") } : false,
    // A turn whose conversation never opened has done nothing.
    earlier: earlier?.conversation ? earlierView(run, earlier) : false,
    wantsTitle: commits && describesAll && !settings.title,
    pullTemplate: template ? { text: asText(abridge(template, 4000)) } : false,
    reply: step ? replyView(step, role) : false,
  };
  const { material, replies, change, pullTemplate } = view;
  const shown = [material.length, replies.some(({ veto }) => veto), change, view.evidence, view.earlier];
  const hasMaterial = [...shown, pullTemplate].some(Boolean);
  return fill(`${start.language}/turn.md`, { ...view, hasMaterial });
}

/** A stack trace names the person's own files, and a role would go and edit those. */
function withRelativePaths(text: string, root: string): string {
  const escaped = (mark: string): string => `\\u{${mark.codePointAt(0)?.toString(16)}}`;
  const folder = root.replace(/[^\p{L}\d]/gu, (mark) => ("\\/".includes(mark) ? "[\\\\/]" : escaped(mark)));
  const pattern = new RegExp(`(?:file:///?|(?<![\\w./-]))${folder}(?:([\\\\/])|(?![\\w-]|\\.\\w))`, "gu");
  return text.replace(pattern, (_, slash?: string) => (slash ? "" : "."));
}

export function repairPrompt(start: RunStart, { step, role }: TurnRequest, fault: string): string {
  return fill(`${start.language}/repair.md`, { fault, reply: step ? replyView(step, role) : false });
}

/** For a conversation that already has the turn's prompt. Sending that at every try would fill its context. */
export function retryPrompt({ language }: RunStart, after: ModelFault): string {
  return fill(`${language}/retry.md`, { wasCutOff: after === "cut-off" });
}

/** The run's material and, for an author, what failed before the work began. */
function openingNotes({ start, journal }: Run, { role }: TurnRequest): Note[] {
  const failures = (journal.state.checks.byKey.get(BASELINE) ?? []).filter(({ exitCode }) => exitCode !== 0);
  return [...(start.material ?? []), ...(canEdit(role) ? noteOfChecks(BASELINE, failures) : [])];
}

/** The tests that failed before the work began, less those that it has fixed. */
export function formatOldFailures({ journal }: StoredRun, { tests }: Evidence): string {
  const red = listTests(journal.state.checks.byKey.get(BASELINE) ?? []).filter(({ failed }) => failed > 0);
  return formatList(without(testNames(red), tests.fixed), 20);
}

function authorView({ start, journal }: Run, edits: boolean): object {
  const baseline = journal.state.checks.byKey.get(BASELINE);
  const checks = start.verify.map((command, index) => {
    const exitCode = baseline?.[index]?.exitCode;
    return { command: asText(command), passed: exitCode === 0, failed: exitCode ? { exitCode } : false };
  });
  const protect = asText(start.protect?.join(", ") ?? "");
  return { edits, checks: edits ? checks : [], protect, prove: start.prove ?? false };
}

function findingsView(run: Run, { step, task }: TurnRequest, evidence: Evidence): object {
  const wasRed = formatOldFailures(run, evidence);
  const concerns = evidence.concerns.filter(({ code }) => code !== "still-failing" || !wasRed);
  return {
    proven: evidence.proven === true,
    fixed: asText(formatList(evidence.tests.fixed)),
    wasRed: asText(wasRed),
    untried: evidence.untried ?? false,
    survivors: listSurvivors(evidence).map(asText),
    notChecked: evidence.notChecked.map(({ message }) => asText(message)),
    concerns: concerns.map(({ code, message }) => ({ code, message: asText(message) })),
    vetoes: step ? asText(vetoText(evidenceVetoes(run, evidence, !task))) : false,
  };
}

function changeView(run: Run, tree: string, since = run.start.workspace?.baseline ?? tree): object {
  const files = filePatches(run.store, since, tree);
  const { text, isWhole } = diffView(files);
  const whole = !isWhole && storeMaterial(run, files.map(({ patch }) => patch).join(""));
  return { diff: files.length > 0 && { text: asText(text), whole } };
}

function earlierView({ state }: Run, { actions, blocked, told }: TurnState): object {
  const effects = [...state.effects.values()].flatMap(({ name, command, result, confirmed = false }) => {
    if (!result) return [];
    const output = asText(abridge(stripControls(result.stdout + result.stderr), 1000).trim());
    return { ...result, name: asLabel(name), command: asText(commandLine(command)), output, confirmed };
  });
  const done = [...actions.values()].slice(-MAX_ACTIONS).map(({ action, output }, index, { length }) => {
    const finished = output !== undefined;
    if (index < length - MAX_WITH_OUTPUT)
      return { action: asText(shorten(action, 200)), finished, output: "…" };
    return { action: asText(action), finished, output: asText(stripControls(output ?? "")) };
  });
  return { blocked: blocked !== undefined, told: told !== undefined, actions: done, effects };
}

function routingHint({ start, catalog }: Run, choices: string[]): string {
  const teams = choices.flatMap((name) => catalog.get(name) ?? []);
  const { matches } = route(start.request, teams);
  return asText(matches.map(({ text, pattern }) => `${JSON.stringify(text)} → \`${pattern}\``).join(", "));
}
