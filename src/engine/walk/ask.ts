import type { Evidence } from "../../checks/results.ts";
import { allFinished } from "../../platform/async.ts";
import { setLast, toArray } from "../../platform/collections.ts";
import { commandLine } from "../../platform/shell.ts";
import { joinParts, oneLine, shorten } from "../../platform/text.ts";
import type { AskStep, Role, Step } from "../../teams/patterns/pattern.ts";
import { allSteps, canAct, canEdit, isJudge, UNRESOLVED, UNSURE } from "../../teams/patterns/pattern.ts";
import { gatherEvidence, stopIfSentBack } from "../evidence.ts";
import type { Answer, Task } from "../journal/events.ts";
import { noteOfChecks, noteOfTurn } from "../prompts/notes.ts";
import { askOrWait, type Run } from "../run.ts";
import { answerTurn, onlyTries } from "../turns/turn.ts";
import { type Because, type Entry, type Exit, plainStep, type Scope, type Walk } from "./state.ts";

type Spoken = { key: string; role: Role; answer: Answer };

export async function walkAsk(walk: Walk, step: AskStep, first: Entry): Promise<Exit> {
  const { voided } = walk.run.state;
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
  return chooseExit(step, answers);
}

/** Has the step's roles speak, and leaves what they said for later steps. */
async function askRoles(walk: Walk, step: AskStep, at: Entry, because?: Because): Promise<Spoken[]> {
  const { scope, key: entry, round } = at;
  const { state } = walk.run.journal;
  const keyOf = (role: Role): string => (step.roles.length > 1 ? `${entry}/${role.name}` : entry);
  // The run may have been killed in a judge's turn.
  const turns = step.roles.map((role) => state.turns.get(keyOf(role)));
  const cutShort = turns.find((turn) => turn?.actions.size && !turn.answer);
  if (cutShort?.tree && step.roles.every((role) => isJudge(step, role) || onlyTries(walk.run, step, role)))
    walk.run.copy?.restore(cutShort.tree);
  // A judge who has yet to speak gets fresh evidence: the files may have changed since the stop.
  const isDue = step.verify && !turns.every((turn) => turn?.answer);
  const known = state.checks.evidence.get(entry);
  let evidence = isDue ? await gatherEvidence(walk.run, entry, walk.edits) : known;
  if ((await askForStrongerTests(walk, at, isDue ? evidence : undefined)) && isDue)
    evidence = await gatherEvidence(walk.run, entry, walk.edits);
  if (isDue && evidence && !scope.task) stopIfSentBack(walk.run, entry, evidence);
  const checkNotes = noteOfChecks(entry, state.checks.byKey.get(entry) ?? [], evidence);
  const notes = [...scope.visibleNotes, ...checkNotes];
  const { task, since } = scope;

  const spoken = await allFinished(
    step.roles.map(async (role): Promise<Spoken> => {
      const key = keyOf(role);
      const speaker = { role: role.name, agent: role.agent };
      const place = { ...speaker, key, entry, round, step: step.name, task: task?.id };
      // An author goes on in its own conversation, which a provider has cached. A judge is always fresh.
      const author = `${role.agent} ${task?.id}`;
      const previous = canEdit(role) && !step.judges ? walk.authors.get(author) : undefined;
      const request = { place, role, step, task, notes, evidence, since, previous, because };
      const answer = await answerTurn(walk, request);
      walk.authors.set(author, { key, shown: new Set([key, ...notes.map(({ from }) => from)]) });
      if (canEdit(role) && !role.keepsTests) walk.lastAuthor = request;
      if (task && canAct(role)) scope.since ??= state.turns.get(key)?.firstTree;
      return { key, role, answer };
    }),
  );

  const left = [...checkNotes, ...spoken.map(({ key, answer }) => noteOfTurn(key, step, answer))];
  // Why a team was chosen is of no use to that team.
  if (step.returns !== "pattern") scope.remember(step, entry, left);
  walk.history.push(...left);
  const tasks = spoken[0]?.answer.tasks;
  if (tasks) setLast(scope.plans, step.name, tasks);
  keepAnswer(scope, step, spoken);
  return spoken;
}

const STRENGTHEN = "/strengthen";

/** Once in a run, and before a judge is paid. Says whether the author has been asked at this entry. */
async function askForStrongerTests(walk: Walk, at: Entry, evidence?: Evidence): Promise<boolean> {
  const [{ lastAuthor: last, authors, run }, key] = [walk, at.key + STRENGTHEN];
  const doubts = evidence?.concerns.filter(({ code }) => code === "weak-tests") ?? [];
  const asked = [...run.state.turns.keys()].find((each) => each.endsWith(STRENGTHEN));
  const isWanted = asked ? asked === key : doubts.length > 0 && evidence?.blockers.length === 0;
  if (!last?.step || !isWanted) return false;
  const { role, task } = last;
  const step = { ...last.step, choices: new Map(), returns: undefined };
  const notes = [...last.notes, ...doubts.map(({ message }) => ({ from: `${key} evidence`, text: message }))];
  const [place, previous] = [{ ...last.place, key, entry: key }, authors.get(`${role.agent} ${task?.id}`)];
  const answer = await answerTurn(walk, { place, role, step, task, notes, previous, because: "weakTests" });
  const note = noteOfTurn(key, step, answer);
  at.scope.remember(last.step, key, [note]);
  walk.history.push(note);
  keepAnswer(at.scope, step, [{ key, role, answer }]);
  return true;
}

/** Keeps the passes that the run's own pass will rest on. A later judge of other files takes their place. */
function noteVerdict(walk: Walk, step: AskStep, { key: entry }: Entry, spoken: Spoken[]): void {
  if (!step.judges || step.choices.size === 0 || (walk.mayChange && !walk.hasActed)) return;
  const { turns } = walk.run.state;
  const keys = spoken.map(({ key }) => key);
  const treeOf = ([key = ""]: string[]): string | undefined => turns.get(key)?.tree;
  const passed = spoken.every(({ answer }) => step.passing.includes(answer.choice ?? ""));
  const sameStep = (other: string): boolean => turns.get(other)?.step === step.name;
  const others = walk.verdicts.filter((earlier) => !earlier.keys.some(sameStep));
  const standing = others.filter((earlier) => treeOf(earlier.keys) === treeOf(keys));
  walk.verdicts = passed ? [...standing, { entry, keys }] : [];
}

/** A person's choice, where the router was unsure. */
async function askForTeam(run: Run, key: string, choices: string[]): Promise<string> {
  const turn = run.state.turns.get(key);
  if (turn?.told !== undefined && choices.includes(turn.told)) return turn.told;
  const text =
    `The router is unsure which team fits. ${shorten(oneLine(turn?.answer?.text ?? ""), 500)}`.trim();
  const hint = `Resume with --answer and one of: ${choices.join(", ")}.`;
  return askOrWait(run, { kind: "route", id: key, text, choices }, hint);
}

/** Where several roles choose, one dissent decides. */
function chooseExit(step: AskStep, answers: Answer[]): Exit {
  if (step.choices.size === 0) return { target: step.next };
  const usual = step.choices.get(step.passing.includes("pass") ? "pass" : (step.passing[0] ?? ""));
  const deciding =
    answers.find(({ choice = "" }) => !step.passing.includes(choice)) ??
    answers.find(({ choice = "" }) => step.choices.get(choice) !== usual) ??
    answers[0];
  // No choice is left when a pass was vetoed at a step whose every choice passes.
  const target = step.choices.get(deciding?.choice ?? "");
  return target ? { target } : { target: UNRESOLVED, reason: `The pass of "${step.name}" was vetoed.` };
}

/** Unless the pattern names its `answer`, it is the latest turn that is not a verdict on another. */
function keepAnswer(scope: Scope, step: AskStep, spoken: Spoken[]): void {
  const named = toArray(scope.pattern.spec.answer);
  const judges = step.choices.has("pass") || step.returns === "pattern";
  const answering = spoken.filter(({ role }) => (named.length > 0 ? named.includes(role.name) : !judges));
  const sections = answering.map(({ role, answer }) => `## ${role.name}\n\n${answer.text}`);
  scope.answer = sections.length > 1 ? sections.join("\n\n") : (answering[0]?.answer.text ?? scope.answer);
}

const PLAN_STEP = "plan-first";

/** An author as it is while it only plans: the same prompt, with no tool that changes anything. */
export function asPlanner(role: Role): Role {
  return { ...role, agent: `plan-${role.agent}`, tools: ["read", "search"], rubric: {} };
}

export function stepActs(step: Step): boolean {
  return allSteps([step]).some((it) => (it.kind === "ask" ? it.roles.some(canAct) : it.kind === "run"));
}

/** Under `--plan`, holds the first step that can change anything until the person has approved the plan. */
export async function requireApproval(walk: Walk, next: Step, scope: Scope): Promise<void> {
  const { run } = walk;
  const { turns, approved } = run.state;
  const hint = `Approve it with \`agent-patterns resume ${run.start.id} --approve\`, or correct it with \`agent-patterns say ${run.start.id} "…"\`.`;
  const planning = walk.planning ?? (await planFirst(walk, next, scope));
  if (!planning) {
    const runs = allSteps([next]).filter((step) => step.kind === "run");
    const text = runs.map(({ command }) => `$ ${commandLine(command)}`).join("\n");
    while (!approved.has(PLAN_STEP)) await askOrWait(run, { kind: "plan", id: PLAN_STEP, text }, hint);
    return;
  }

  const { step, entry: first } = planning;
  let entry = first;
  for (let revision = 1; ; revision++) {
    const spoken = [...turns.values()].filter((turn) => turn.entry === entry.key);
    const id = spoken[0]?.key ?? entry.key;
    const text = spoken.map(({ answer }) => planText(answer)).join("\n\n");
    if (!approved.has(id) && turns.get(id)?.correction === undefined)
      await askOrWait(run, { kind: "plan", id, text }, hint);
    if (approved.has(id)) return;
    entry = { ...first, key: `${first.key}/revised#${revision}` };
    await askRoles(walk, step, entry, "plan");
  }
}

/** A team with no planning role has its first author plan. */
async function planFirst(walk: Walk, next: Step, scope: Scope): Promise<Walk["planning"]> {
  const asks = allSteps([next, ...scope.steps]).filter((step) => step.kind === "ask");
  const [author] = asks.flatMap(({ roles }) => roles.filter(canAct));
  if (!author) return undefined;
  const step = plainStep(PLAN_STEP, asPlanner(author));
  const entry = { scope, key: `${scope.prefix}${PLAN_STEP}#1`, round: 1 };
  await askRoles(walk, step, entry, "plan");
  return { step, entry };
}

function planText(answer: Answer | undefined): string {
  const line = ({ id, task, after }: Task): string =>
    `- ${id}: ${task}${after.length > 0 ? ` (after ${after.join(", ")})` : ""}`;
  return joinParts([answer?.text, answer?.tasks?.map(line).join("\n")], "\n\n");
}
