import type { Evidence } from "../../checks/results.ts";
import { namesOf, testsOf } from "../../checks/verdict/tally.ts";
import { filePatches } from "../../git/patches.ts";
import { pullTemplateOf } from "../../git/pull-template.ts";
import { BASELINE } from "../../journal/checks-state.ts";
import type { RunStart } from "../../journal/events.ts";
import type { TurnState } from "../../journal/state.ts";
import { canAct, canEdit } from "../../patterns/pattern.ts";
import { replyView } from "../../patterns/reply-view.ts";
import { route } from "../../patterns/route.ts";
import { commandLine } from "../../platform/shell.ts";
import { fill } from "../../platform/templates.ts";
import { abridge, plain, shorten, someOf } from "../../platform/text.ts";
import type { ModelFault } from "../agent.ts";
import { evidenceVetoes } from "../evidence.ts";
import type { Run } from "../run.ts";
import { namesChange } from "../title.ts";
import type { TurnRequest } from "../turns/request.ts";
import { vetoText } from "../turns/vetoes.ts";
import { diffOfTask } from "../walk/diff-tasks.ts";
import { diffView } from "./diff-view.ts";
import { asLabel, asText, noteViews, storeMaterial } from "./material.ts";
import { type Note, noteOfChecks, withLatestChecks } from "./notes.ts";

// What a turn has done so far must fit a new conversation, also when it has overflowed the old one.
const MOST_ACTIONS = 100;
const MOST_WITH_OUTPUT = 10;

/**
 * The prompt for one turn, on the files at `tree`. With `previous` it holds only what is new to a role that goes
 * on in its conversation. It opens with our words, because Copilot runs one that starts with a slash as a command.
 */
export function turnPrompt(
  run: Run,
  request: TurnRequest,
  tree?: string,
  previous?: TurnRequest["previous"],
): string {
  const { journal, start, settings } = run;
  const { place, role, step, task, outcome, evidence, because } = request;
  const { turns, messages } = journal.state;
  const earlier = turns.get(place.key);
  const notes = previous
    ? request.notes.filter(({ from }) => !previous.shown.has(from))
    : [...openingNotes(run, request), ...request.notes];
  const heard = previous ? (turns.get(previous.key)?.heard ?? 0) : 0;
  const commits = settings.pr || start.workspace?.ending === "branch";
  const part = diffOfTask(task);
  const describesAll = namesChange(request);
  const template =
    settings.pr && describesAll && !previous && !start.pull
      ? pullTemplateOf(run.store, start.workspace?.head)
      : undefined;
  const view = {
    step: place.step,
    round: place.round,
    request: !previous && { text: asText(start.request) },
    followUp: !previous &&
      start.parent !== undefined && {
        isDiscarded: Boolean(start.parent.isDiscarded),
        conflicts: asText([...journal.state.files.conflicts].join(", ")),
      },
    messages: messages
      .slice(heard)
      .map(({ text, about }) => ({ text: asText(text), about: about ? asLabel(about) : false })),
    task: task ? { id: asLabel(task.id), text: asText(task.task) } : false,
    because: { files: because === "files", person: because === "person", plan: because === "plan" },
    author: !previous && canAct(role) && authorView(run, canEdit(role)),
    ...noteViews(run, withLatestChecks(notes)),
    actsOnFindings: canAct(role),
    change: part
      ? { diff: { text: asText(part), whole: false } }
      : step?.judges && tree
        ? changeView(run, tree, request.since)
        : false,
    evidence: evidence?.tree ? findingsView(run, request, evidence) : false,
    hint: step?.returns === "pattern" && routingHint(run, [...step.choices.keys()]),
    outcome: outcome
      ? { status: outcome.status, reason: outcome.reason ? asText(outcome.reason) : false }
      : false,
    // A turn whose conversation never opened has done nothing.
    earlier: earlier?.conversation ? earlierView(run, earlier) : false,
    wantsTitle: commits && describesAll && !settings.title,
    pullTemplate: template ? { text: asText(abridge(template, 4000)) } : false,
    reply: step ? replyView(step, role) : false,
  };
  const { material, replies, change, pullTemplate } = view;
  const hasMaterial = Boolean(
    material.length ||
      replies.some(({ veto }) => veto) ||
      change ||
      view.evidence ||
      view.earlier ||
      pullTemplate,
  );
  return fill(`${start.language}/turn.md`, { ...view, hasMaterial });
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
export function oldFailures({ journal }: Pick<Run, "journal">, { tests }: Evidence): string[] {
  const red = testsOf(journal.state.checks.byKey.get(BASELINE) ?? []).filter(({ failed }) => failed > 0);
  return namesOf(red).filter((name) => !tests.fixed.includes(name));
}

function authorView({ start, journal }: Run, edits: boolean): object {
  const baseline = journal.state.checks.byKey.get(BASELINE);
  const checks = start.verify.map((command, index) => {
    const exitCode = baseline?.[index]?.exitCode;
    return { command: asText(command), passed: exitCode === 0, failed: exitCode ? { exitCode } : false };
  });
  return {
    edits,
    checks: edits ? checks : [],
    protect: start.protect?.length ? asText(start.protect.join(", ")) : false,
    prove: start.prove ?? false,
  };
}

function findingsView(run: Run, { step, task }: TurnRequest, evidence: Evidence): object {
  const wasRed = someOf(oldFailures(run, evidence), 20);
  return {
    proven: evidence.proven === true,
    fixed: asText(someOf(evidence.tests.fixed)),
    wasRed: asText(wasRed),
    untried: evidence.untried ?? false,
    notChecked: evidence.notChecked.map(({ message }) => asText(message)),
    concerns: evidence.concerns
      .filter(({ code }) => code !== "still-failing" || !wasRed)
      .map(({ code, message }) => ({ code, message: asText(message) })),
    vetoes: step ? asText(vetoText(evidenceVetoes(run, evidence, !task))) : false,
  };
}

function changeView(run: Run, tree: string, since = run.start.workspace?.baseline ?? tree): object {
  const files = filePatches(run.store, since, tree);
  const { text, isWhole } = diffView(files);
  const whole = !isWhole && storeMaterial(run, files.map(({ patch }) => patch).join(""));
  return { diff: files.length > 0 && { text: asText(text), whole } };
}

function earlierView({ journal }: Run, { actions, blocked, told }: TurnState): object {
  const effects = [...journal.state.effects.values()].flatMap(
    ({ name, command, result, confirmed = false }) => {
      if (!result) return [];
      const output = asText(abridge(plain(result.stdout + result.stderr), 1000).trim());
      return [
        {
          name: asLabel(name),
          command: asText(commandLine(command)),
          exitCode: result.exitCode,
          output,
          confirmed,
        },
      ];
    },
  );
  return {
    blocked: blocked !== undefined,
    told: told !== undefined,
    actions: [...actions.values()].slice(-MOST_ACTIONS).map(({ action, output }, index, { length }) => {
      const isRecent = index >= length - MOST_WITH_OUTPUT;
      return {
        action: asText(isRecent ? action : shorten(action, 200)),
        finished: output !== undefined,
        output: isRecent ? asText(plain(output ?? "")) : "…",
      };
    }),
    effects,
  };
}

function routingHint({ start, catalog }: Run, choices: string[]): string {
  const teams = choices.flatMap((name) => catalog.get(name) ?? []);
  const { matches } = route(start.request, teams);
  return asText(matches.map(({ text, pattern }) => `${JSON.stringify(text)} → \`${pattern}\``).join(", "));
}
