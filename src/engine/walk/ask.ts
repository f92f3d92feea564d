import type { Evidence } from "../../checks/results.ts";
import type { Answer } from "../../journal/events.ts";
import {
  type AskStep,
  canAct,
  canEdit,
  isJudge,
  type Role,
  UNRESOLVED,
  UNSURE,
} from "../../patterns/pattern.ts";
import { listOf } from "../../platform/shape.ts";
import { oneLine, shorten } from "../../platform/text.ts";
import { allFinished } from "../../platform/waiting.ts";
import { gatherEvidence } from "../evidence.ts";
import { stopIfSentBack } from "../old-failures.ts";
import { noteOfChecks, noteOfTurn } from "../prompts/notes.ts";
import { askOrWait } from "../question.ts";
import type { Run } from "../run.ts";
import type { TurnRequest } from "../turns/request.ts";
import { answerTurn } from "../turns/turn.ts";
import { remember, type Scope, setLast, visibleNotes } from "./scope.ts";
import type { Entry, Exit, Walk } from "./state.ts";

export interface Spoken {
  key: string;
  role: Role;
  answer: Answer;
}

export async function walkAsk(walk: Walk, step: AskStep, first: Entry): Promise<Exit> {
  const { voided } = walk.run.journal.state;
  let entry = first;
  let spoken = await askRoles(walk, step, entry);
  for (let again = 1; voided.has(entry.key); again++) {
    const because = voided.get(entry.key);
    entry = { ...first, key: `${first.key}/again#${again}` };
    spoken = await askRoles(walk, step, entry, because);
  }

  const answers = spoken.map(({ answer }) => answer);
  if (step.returns === "pattern" && answers[0]?.choice === UNSURE)
    return { target: await askForTeam(walk.run, entry.key, [...step.choices.keys()]) };
  noteVerdict(walk, step, entry, spoken);
  if (step.roles.some(canAct)) walk.hasActed = true;
  else if (step.returns === "tasks" || (step.choices.size === 0 && !step.judges))
    walk.planning = { step, entry };
  return exitOf(step, answers);
}

/** Has the step's roles speak, and leaves what they said for later steps. */
export async function askRoles(
  walk: Walk,
  step: AskStep,
  { scope, key: entry, round }: Entry,
  because?: TurnRequest["because"],
): Promise<Spoken[]> {
  const { state } = walk.run.journal;
  const keyOf = (role: Role): string => (step.roles.length > 1 ? `${entry}/${role.name}` : entry);
  // The run may have been killed in a judge's turn.
  const cutShort = step.roles
    .map((role) => state.turns.get(keyOf(role)))
    .find((turn) => turn?.actions.size && !turn.answer);
  if (cutShort?.tree && step.roles.every((role) => isJudge(step, role)))
    walk.run.copy?.restore(cutShort.tree);
  const evidence = step.verify
    ? await evidenceFor(walk, entry, step.roles.map(keyOf), !scope.task)
    : undefined;
  const checkNotes = noteOfChecks(entry, state.checks.byKey.get(entry) ?? [], evidence);
  const notes = [...visibleNotes(scope), ...checkNotes];
  const { task, since } = scope;

  const spoken = await allFinished(
    step.roles.map(async (role): Promise<Spoken> => {
      const key = keyOf(role);
      const place = {
        key,
        entry,
        round,
        role: role.name,
        agent: role.agent,
        step: step.name,
        task: task?.id,
      };
      // An author goes on in its own conversation, which a provider has cached. A judge is always fresh.
      const author = `${role.agent} ${task?.id}`;
      const previous = canEdit(role) && !step.judges ? walk.authors.get(author) : undefined;
      const answer = await answerTurn(walk, {
        place,
        role,
        step,
        task,
        notes,
        evidence,
        since,
        previous,
        because,
      });
      walk.authors.set(author, { key, shown: new Set([key, ...notes.map(({ from }) => from)]) });
      if (task && canAct(role)) scope.since ??= state.turns.get(key)?.firstTree;
      return { key, role, answer };
    }),
  );

  const left = [...checkNotes, ...spoken.map(({ key, answer }) => noteOfTurn(key, step, answer))];
  // Why a team was chosen is of no use to that team.
  if (step.returns !== "pattern") remember(scope, step, entry, left);
  walk.history.push(...left);
  const tasks = spoken[0]?.answer.tasks;
  if (tasks) setLast(scope.plans, step.name, tasks);
  scope.answer = answerOf(scope, step, spoken) ?? scope.answer;
  return spoken;
}

/** A judge who has yet to speak gets fresh evidence: the files may have changed since the stop. */
async function evidenceFor(
  { run, edits }: Walk,
  entry: string,
  turnKeys: string[],
  isWholeWork: boolean,
): Promise<Evidence | undefined> {
  const { checks, turns } = run.journal.state;
  const hasSpoken = turnKeys.every((key) => turns.get(key)?.answer);
  if (hasSpoken) return checks.evidence.get(entry);
  const evidence = await gatherEvidence(run, entry, edits);
  if (isWholeWork) stopIfSentBack(run, entry, evidence);
  return evidence;
}

/** Keeps the passes that the run's own pass will rest on. A later judge of other files takes their place. */
function noteVerdict(walk: Walk, step: AskStep, { key: entry }: Entry, spoken: Spoken[]): void {
  if (!step.judges || step.choices.size === 0 || (walk.mayChange && !walk.hasActed)) return;
  const { turns } = walk.run.journal.state;
  const keys = spoken.map(({ key }) => key);
  const treeOf = ([key = ""]: string[]): string | undefined => turns.get(key)?.tree;
  const passed = spoken.every(({ answer }) => step.passing.includes(answer.choice ?? ""));
  const sameStep = (other: string): boolean => turns.get(other)?.step === step.name;
  const standing = walk.verdicts.filter(
    (earlier) => treeOf(earlier.keys) === treeOf(keys) && !earlier.keys.some(sameStep),
  );
  walk.verdicts = passed ? [...standing, { entry, keys }] : [];
}

/** A person's choice, where the router was unsure. */
async function askForTeam(run: Run, key: string, choices: string[]): Promise<string> {
  const turn = run.journal.state.turns.get(key);
  if (turn?.told !== undefined && choices.includes(turn.told)) return turn.told;
  const text =
    `The router is unsure which team fits. ${shorten(oneLine(turn?.answer?.text ?? ""), 500)}`.trim();
  return askOrWait(
    run,
    { kind: "route", id: key, text, choices },
    `Resume with --answer and one of: ${choices.join(", ")}.`,
  );
}

/** Where several roles choose, one dissent decides. */
function exitOf(step: AskStep, answers: Answer[]): Exit {
  if (step.choices.size === 0) return { target: step.next };
  const usual = step.choices.get(step.passing.includes("pass") ? "pass" : (step.passing[0] ?? ""));
  const deciding =
    answers.find(({ choice = "" }) => !step.passing.includes(choice)) ??
    answers.find(({ choice = "" }) => step.choices.get(choice) !== usual) ??
    answers[0];
  // No choice is left when a pass was vetoed at a step whose every choice passes.
  const target = step.choices.get(deciding?.choice ?? "");
  return target === undefined
    ? { target: UNRESOLVED, reason: `The pass of "${step.name}" was vetoed.` }
    : { target };
}

/** Unless the pattern names its `answer`, it is the latest turn that is not a verdict on another. */
function answerOf({ pattern }: Scope, step: AskStep, spoken: Spoken[]): string | undefined {
  const named = listOf(pattern.spec.answer);
  const judges = step.choices.has("pass") || step.returns === "pattern";
  const answering = spoken.filter(({ role }) => (named.length > 0 ? named.includes(role.name) : !judges));
  if (answering.length <= 1) return answering[0]?.answer.text;
  return answering.map(({ role, answer }) => `## ${role.name}\n\n${answer.text}`).join("\n\n");
}
