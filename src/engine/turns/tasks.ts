import * as z from "zod";
import type { Task } from "../../journal/events.ts";
import { findCycle } from "../../patterns/cycle.ts";
import { LIMITS } from "../../patterns/limits.ts";

// An id becomes part of a turn's key.
const id = z.union([z.string(), z.number().transform(String)]).pipe(
  z
    .string()
    .trim()
    .regex(/^[^/#\p{Cc}]{1,80}$/u, "Use up to 80 characters, without / or #"),
);

// Models write null for no task, and a bare id for one.
const after = z
  .preprocess(
    (value) => (value === null || value === undefined || value === "" ? [] : [value].flat()),
    z.array(id),
  )
  .default([]);

export const tasksSchema: z.ZodType<Task[]> = z
  .array(z.object({ id, task: z.string().trim().min(1), after }))
  .min(1)
  .max(LIMITS.tasks);

/** What keeps the tasks from having an order, if anything. */
export function checkTasks(tasks: readonly Task[]): string | undefined {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const twin = tasks.find((task) => byId.get(task.id) !== task);
  if (twin) return `Two tasks have the id "${twin.id}".`;
  for (const { id, after } of tasks) {
    const stray = after.find((other) => !byId.has(other));
    if (stray !== undefined) return `Task "${id}" comes after "${stray}", which is no task's id.`;
  }
  const cycle = findCycle([...byId.keys()], (each) => byId.get(each)?.after ?? []);
  return cycle && `The tasks wait for each other in a cycle: ${cycle.join(" → ")}.`;
}

/** The tasks in groups, each of which depends only on earlier groups. The plan's own order breaks ties. */
export function inDependencyOrder(tasks: readonly Task[], groupSize: number): Task[][] {
  const groups: Task[][] = [];
  const placed = new Set<string>();
  while (placed.size < tasks.length) {
    const ready = tasks.filter(
      ({ id, after }) => !placed.has(id) && after.every((other) => placed.has(other)),
    );
    const group = ready.slice(0, groupSize);
    for (const task of group) placed.add(task.id);
    groups.push(group);
  }
  return groups;
}
