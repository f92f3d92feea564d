import type { Task } from "../../journal/events.ts";
import { allSteps, canAct, DONE, type EachStep, UNRESOLVED } from "../../patterns/pattern.ts";
import { allFinished } from "../../platform/waiting.ts";
import type { Note } from "../prompts/notes.ts";
import { inDependencyOrder } from "../turns/tasks.ts";
import { diffTasks, nothingToReview, reviewNotes } from "./diff-tasks.ts";
import { type Attempt, openScope, ownNotes, remember, visibleNotes } from "./scope.ts";
import type { Entry, Exit, Walk } from "./state.ts";

const SIDE_BY_SIDE = 4;

export async function walkEach(walk: Walk, step: EachStep, { scope, key }: Entry): Promise<Exit> {
  // `each: tasks` means the latest plan.
  const planned = scope.plans.get(step.source) ?? [...scope.plans.values()].at(-1) ?? [];
  const tasks = step.overDiff ? diffTasks(walk, key) : planned;
  if (step.overDiff && tasks.length === 0) {
    scope.answer = nothingToReview(walk.run.start);
    return { target: step.next };
  }
  // A diff that is read again has been changed, and is cut into other parts.
  const attempts = (!step.overDiff && scope.attempts.get(step)) || new Map<string, Attempt>();
  scope.attempts.set(step, attempts);
  const hasPassed = ({ id, task }: Task): boolean =>
    attempts.get(id)?.passed === true && attempts.get(id)?.text === task;
  const notesOf = (id: string): Note[] => attempts.get(id)?.notes ?? [];
  // What the last entry left is about other tasks. Each task is shown its own last attempt instead.
  scope.notes.delete(step.name);
  const shared = [...visibleNotes(scope), ...(step.overDiff ? await reviewNotes(walk, key) : [])];

  const attempt = async (task: Task): Promise<Exit & { task: Task }> => {
    const inherited = [...shared, ...task.after.flatMap(notesOf), ...notesOf(task.id)];
    const earlier = attempts.get(task.id);
    const since = earlier?.passed ? undefined : earlier?.since;
    const inner = openScope(
      { pattern: scope.pattern, steps: step.steps, prefix: `${key}/${task.id}/`, task, since, inherited },
      scope.plans,
    );
    const exit = await walk.through(inner);
    attempts.set(task.id, {
      text: task.task,
      passed: exit.target === DONE,
      notes: ownNotes(inner),
      answer: inner.answer,
      since: inner.since,
    });
    return { ...exit, task };
  };

  const rejected = [...attempts].flatMap(([id, { passed }]) => (passed ? [] : id));
  if (rejected.length > 0 && tasks.every(hasPassed)) {
    return {
      target: UNRESOLVED,
      reason: `Task "${rejected[0]}" was sent back, and the new plan only drops it.`,
    };
  }

  let returned: (Exit & { task: Task })[] = [];
  for (const group of inDependencyOrder(tasks, changesNothing(step) ? SIDE_BY_SIDE : 1)) {
    const exits = await allFinished(group.filter((task) => !hasPassed(task)).map(attempt));
    returned = exits.filter(({ target }) => target !== DONE);
    if (returned.length > 0) break;
  }

  // Other tasks have passed in their place.
  if (returned.length === 0) for (const id of rejected) if (!attempts.get(id)?.passed) attempts.delete(id);

  const progress = {
    passed: tasks.filter(hasPassed).map(({ id }) => id),
    returned: returned.map(({ task }) => task.id),
  };
  const shown = returned.length > 0 ? progress.returned : progress.passed;
  remember(scope, step, key, [...shown.flatMap(notesOf), { from: key, text: JSON.stringify(progress) }]);
  const answers = tasks.flatMap(({ id }) => {
    const answer = attempts.get(id)?.answer;
    if (answer === undefined) return [];
    return step.overDiff && tasks.length === 1 ? answer : `## ${id}\n\n${answer}`;
  });
  scope.answer = answers.join("\n\n") || scope.answer;
  return returned[0] ?? { target: step.next };
}

/** Otherwise one task's judge would see another's half-made changes. */
function changesNothing(step: EachStep): boolean {
  return allSteps(step.steps).every(
    (inner) => inner.kind === "ask" && !inner.verify && !inner.roles.some(canAct),
  );
}
