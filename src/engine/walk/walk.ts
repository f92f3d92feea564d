import { join } from "node:path";
import { resolveCommit } from "../../git/git.ts";
import { filePatches } from "../../git/patches.ts";
import { resolveTree } from "../../git/trees.ts";
import { allFinished } from "../../platform/async.ts";
import { readText, writeText } from "../../platform/files.ts";
import { fill } from "../../platform/templates.ts";
import { stepNamed } from "../../teams/patterns/flow.ts";
import type { EachStep, Pattern, RunStep, Step, UseStep } from "../../teams/patterns/pattern.ts";
import { allSteps, canAct, DONE, isEnd, patternNamed, UNRESOLVED } from "../../teams/patterns/pattern.ts";
import { snapshotWorkTree } from "../../workspace/snapshot.ts";
import { runStep } from "../effects.ts";
import { currentTree, judgeTrees, runBaseline, setUpCopy } from "../evidence.ts";
import type { Task } from "../journal/events.ts";
import { isRecord } from "../journal/journal.ts";
import { diffParts } from "../prompts/diff.ts";
import { type Note, noteOfChecks, noteOfCommand, noteOfEvidence } from "../prompts/notes.ts";
import { requireApproval, stepActs, walkAsk } from "./ask.ts";
import { type Attempt, type Entry, type Exit, type PartTask, Scope, type Walk } from "./state.ts";

const SIDE_BY_SIDE = 4;

/** Walks the pattern to its end. It decides everything from what is journaled, and nothing from timing. */
export async function walkPattern(walk: Walk, pattern: Pattern): Promise<Exit & { answer?: string }> {
  await enterTeam(walk, pattern);
  const scope = new Scope(pattern, pattern.steps);
  return { ...(await walkSteps(walk, scope)), answer: scope.answer };
}

/** The checks run before any model call of a team that can change files. */
async function enterTeam(walk: Walk, pattern: Pattern): Promise<void> {
  walk.edits ||= pattern.edits;
  walk.mayChange ||= pattern.mayChange;
  if (!walk.mayChange) return;
  await setUpCopy(walk.run);
  await runBaseline(walk.run);
}

/** Follows the steps until one leads to an end, or to a step of the enclosing list. */
async function walkSteps(walk: Walk, scope: Scope): Promise<Exit> {
  let exit: Exit = { target: scope.steps[0]?.name ?? DONE };
  for (;;) {
    const step = isEnd(exit.target) ? undefined : stepNamed(scope.steps, exit.target);
    if (!step) return exit;
    const round = (scope.entries.get(step) ?? 0) + 1;
    if (step.max !== undefined && round > step.max) {
      exit = { target: step.else, reason: `"${step.name}" reached its limit of ${step.max}.` };
      continue;
    }
    if (walk.run.start.plan && !walk.hasActed && !scope.task && stepActs(step))
      await requireApproval(walk, step, scope);
    scope.entries.set(step, round);
    const key = `${scope.prefix}${step.name}#${round}`;
    exit = await enter(walk, step, { scope, key, round });
    if (exit.target === UNRESOLVED) exit.reason ??= `"${step.name}" ended the work without a pass.`;
  }
}

function enter(walk: Walk, step: Step, entry: Entry): Promise<Exit> {
  if (step.kind === "ask") return walkAsk(walk, step, entry);
  if (step.kind === "each") return walkEach(walk, step, entry);
  return step.kind === "use" ? walkUse(walk, step, entry) : walkRun(walk, step, entry);
}

async function walkUse(walk: Walk, step: UseStep, { scope, key }: Entry): Promise<Exit> {
  const pattern = patternNamed(walk.run.catalog, step.pattern);
  walk.run.authorize(pattern);
  await enterTeam(walk, pattern);
  const inner = new Scope(pattern, pattern.steps, `${key}/`, scope.visibleNotes);
  Object.assign(inner, { task: scope.task, since: scope.since });
  const { target, reason } = await walkSteps(walk, inner);
  scope.remember(step, key, inner.ownNotes);
  scope.answer = inner.answer ?? scope.answer;
  if (target === DONE) return { target: step.choices.get("pass") ?? step.next };
  return { target: step.choices.get("fail") ?? UNRESOLVED, reason };
}

async function walkRun(walk: Walk, step: RunStep, { scope, key }: Entry): Promise<Exit> {
  const result = await runStep(walk.run, key, step);
  const note = noteOfCommand(key, step.command, result);
  scope.remember(step, key, [note]);
  walk.history.push(note);
  walk.hasActed = true;
  return { target: step.choices.get(result.exitCode === 0 ? "pass" : "fail") ?? step.next };
}

async function walkEach(walk: Walk, step: EachStep, entry: Entry): Promise<Exit> {
  const { scope, key } = entry;
  // `each: tasks` means the latest plan.
  const planned = scope.plans.get(step.source) ?? [...scope.plans.values()].at(-1) ?? [];
  const tasks = step.overDiff ? diffTasks(walk, key) : planned;
  if (step.overDiff && tasks.length === 0) {
    const { language, reviewBase } = walk.run.start;
    const nothing = { hasBase: reviewBase !== undefined };
    scope.answer = fill(`${language}/diff-review.md`, { nothing }).trim();
    return { target: step.next };
  }
  // A diff that is read again has been changed, and is cut into other parts.
  const attempts = (!step.overDiff && scope.attempts.get(step)) || new Map<string, Attempt>();
  scope.attempts.set(step, attempts);
  const hasPassed = ({ id, task }: Task): boolean =>
    attempts.get(id)?.passed === true && attempts.get(id)?.text === task;
  const notesOf = (id: string): Note[] => attempts.get(id)?.scope.ownNotes ?? [];
  // What the last entry left is about other tasks. Each task is shown its own last attempt instead.
  scope.notes.delete(step.name);
  const shared = [...scope.visibleNotes, ...(step.overDiff ? await reviewNotes(walk, key) : [])];

  const attempt = async (task: Task): Promise<Exit & { task: Task }> => {
    const inherited = [...shared, ...task.after.flatMap(notesOf), ...notesOf(task.id)];
    const earlier = attempts.get(task.id);
    const since = earlier?.passed ? undefined : earlier?.scope.since;
    const inner = new Scope(scope.pattern, step.steps, `${key}/${task.id}/`, inherited);
    Object.assign(inner, { task, since, plans: new Map(scope.plans) });
    const exit = await walkSteps(walk, inner);
    attempts.set(task.id, { text: task.task, passed: exit.target === DONE, scope: inner });
    return { ...exit, task };
  };

  const rejected = [...attempts].flatMap(([id, { passed }]) => (passed ? [] : id));
  const reason = `Task "${rejected[0]}" was sent back, and the new plan only drops it.`;
  if (rejected.length > 0 && tasks.every(hasPassed)) return { target: UNRESOLVED, reason };

  let returned: (Exit & { task: Task })[] = [];
  for (const group of inDependencyOrder(tasks, changesNothing(step) ? SIDE_BY_SIDE : 1)) {
    const exits = await allFinished(group.filter((task) => !hasPassed(task)).map(attempt));
    returned = exits.filter(({ target }) => target !== DONE);
    if (returned.length > 0) break;
  }

  // Other tasks have passed in their place.
  if (returned.length === 0) for (const id of rejected) if (!attempts.get(id)?.passed) attempts.delete(id);

  const ids = (list: Task[]): string[] => list.map(({ id }) => id);
  const progress = { passed: ids(tasks.filter(hasPassed)), returned: ids(returned.map(({ task }) => task)) };
  const shown = returned.length > 0 ? progress.returned : progress.passed;
  scope.remember(step, key, [...shown.flatMap(notesOf), { from: key, text: JSON.stringify(progress) }]);
  const answers = tasks.flatMap(({ id }) => {
    const answer = attempts.get(id)?.scope.answer;
    if (answer === undefined) return [];
    return step.overDiff && tasks.length === 1 ? answer : `## ${id}\n\n${answer}`;
  });
  scope.answer = answers.join("\n\n") || scope.answer;
  return returned[0] ?? { target: step.next };
}

/** Otherwise one task's judge would see another's half-made changes. */
function changesNothing(step: EachStep): boolean {
  return allSteps(step.steps).every((it) => it.kind === "ask" && !it.verify && !it.roles.some(canAct));
}

/** The tasks in groups, each of which depends only on earlier groups. The plan's own order breaks ties. */
function inDependencyOrder(tasks: readonly Task[], groupSize: number): Task[][] {
  const groups: Task[][] = [];
  const placed = new Set<string>();
  while (placed.size < tasks.length) {
    const open = tasks.filter(({ id }) => !placed.has(id));
    const group = open.filter(({ after }) => after.every((other) => placed.has(other))).slice(0, groupSize);
    for (const task of group) placed.add(task.id);
    groups.push(group);
  }
  return groups;
}

/** What `each: diff` runs for: one task for each part of the change under review. */
function diffTasks(walk: Walk, key: string): PartTask[] {
  const { start } = walk.run;
  const files = filePatches(walk.run.store, ...rangeUnderReview(walk, key));
  const parts = diffParts(files.filter(({ path }) => !isRecord(path, start)));
  return parts.map((diff, index) => {
    const part = { number: index + 1, count: parts.length, several: parts.length > 1 };
    const task = fill(`${start.language}/diff-review.md`, { part }).trim();
    return { id: `part-${part.number}`, task, after: [], diff };
  });
}

/** What the tests say about a change that is not the team's own, as notes for its reviewers. */
async function reviewNotes(walk: Walk, key: string): Promise<Note[]> {
  const { run } = walk;
  if (walk.mayChange || !run.checker || run.start.verify.length === 0) return [];
  const [base, candidate] = rangeUnderReview(walk, key);
  // A resumed review keeps its evidence.
  const known = run.state.checks.evidence.get(key);
  const evidence = known ?? (await judgeTrees(run, key, base, resolveTree(run.store, candidate)));
  walk.reviewed = evidence;
  const failed = run.state.checks.byKey.get(key)?.filter(({ exitCode }) => exitCode !== 0) ?? [];
  return [noteOfEvidence(key, evidence, run.start.language), ...noteOfChecks(key, failed, evidence)];
}

/** A file remembers the change's two ends, so that a resumed run reviews the same one. */
function rangeUnderReview({ run, hasActed }: Walk, key: string): [before: string, after: string] {
  const { start, store, journal } = run;
  const file = join(journal.folder, "reviews", key, "range");
  const known = readText(file)?.split(" ");
  const isOwnRecord = (path: string): boolean => isRecord(path, start);
  const head = hasActed ? start.workspace?.head : resolveCommit(start.origin, "HEAD");
  const before = known?.[0] ?? resolveTree(store, start.reviewBase ?? head);
  // Until the team has done anything, the change is the person's, which a copy made from HEAD lacks.
  const given = known?.[1] ?? (hasActed ? currentTree(run) : start.pull?.head);
  const after = given ?? snapshotWorkTree(store, isOwnRecord).tree;
  if (!known) writeText(file, `${before} ${after}`);
  return [before, after];
}
