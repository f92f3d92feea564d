import { memoize, sum } from "../../platform/collections.ts";
import type { Catalog, Pattern, Role, Step } from "./pattern.ts";
import { DONE, isEnd, patternNamed, UNRESOLVED } from "./pattern.ts";

// A list of steps as a graph. A name is looked up among its own steps first, then in the enclosing list.

export function stepNamed(steps: readonly Step[], name: string): Step | undefined {
  return steps.find((step) => step.name === name);
}

/** Where the step's own `next` may lead. */
export function stepExits(step: Step): string[] {
  return step.choices.size > 0 ? [...step.choices.values()] : [step.next];
}

/** Where an entered step may lead, counting the jumps that nested steps make out of an `each`. */
export function stepTargets(step: Step): string[] {
  if (step.kind !== "each") return stepExits(step);
  const jumps = step.steps
    .flatMap(allTargets)
    .filter((target) => target === UNRESOLVED || (target !== DONE && !stepNamed(step.steps, target)));
  return [...stepExits(step), ...jumps];
}

/** The same, and where it leads once its `max` is spent. */
export function allTargets(step: Step): string[] {
  return step.max === undefined ? stepTargets(step) : [...stepTargets(step), step.else];
}

/** The edges that can be taken any number of times. They must not form a loop. */
export function unlimitedTargets(step: Step): string[] {
  return step.max === undefined ? stepTargets(step) : [step.else];
}

export function reachable(steps: readonly Step[], edges: Edges, from = [firstStep(steps)]): Set<Step> {
  const named = (names: string[]): Step[] => names.flatMap((name) => stepNamed(steps, name) ?? []);
  const found = new Set(named(from));
  for (const step of found)
    for (const next of named(edges(step).filter((target) => !isEnd(target)))) found.add(next);
  return found;
}

/** The first cycle found, as a path that ends where it began. */
export function findCycle(nodes: readonly string[], edges: (node: string) => string[]): string[] | undefined {
  const cleared = new Set<string>();
  const search = (starts: readonly string[], trail: string[]): string[] | undefined => {
    for (const node of starts) {
      if (trail.includes(node)) return [...trail.slice(trail.indexOf(node)), node];
      const cycle = !cleared.has(node) && search(edges(node), [...trail, node]);
      if (cycle) return cycle;
      cleared.add(node);
    }
  };
  return search(nodes, []);
}

function firstStep(steps: readonly Step[]): string {
  return steps[0]?.name ?? DONE;
}

type Edges = (step: Step) => string[];

// Every loop passes through a step with a `max`. So a walk is a series of loop-free stretches: one from
// the start, and one after each entry to such a step. Both bounds below count by those stretches.

/** The most turns that a run can take, when every plan has `tasks` tasks. */
export function turnBound(catalog: Catalog, root: Pattern, tasks: number): number {
  const ofPattern = memoize((name: string): number => ofSteps(patternNamed(catalog, name).steps));
  const cost = (step: Step): number => {
    if (step.kind === "ask") return step.roles.length;
    if (step.kind === "use") return ofPattern(step.pattern);
    return step.kind === "each" ? tasks * ofSteps(step.steps) : 0;
  };
  const ofSteps = (steps: readonly Step[]): number => {
    const entered = (step: Step): number => cost(step) + Math.max(...stepTargets(step).map(stretchFrom));
    const stretchFrom = memoize((name: string): number => {
      const step = stepNamed(steps, name);
      if (!step) return 0;
      return step.max === undefined ? entered(step) : stretchFrom(step.else);
    });
    const repeats = steps.map((step) => (step.max ? step.max * entered(step) : 0));
    return stretchFrom(firstStep(steps)) + sum(repeats);
  };
  return ofPattern(root.name) + (root.finally ? 1 : 0);
}

/** How often each step of the list can be entered in one walk of it. */
export function maxEntries(steps: readonly Step[]): Map<Step, number> {
  const limited = steps.flatMap((step) => (step.max ? { times: step.max, from: stepTargets(step) } : []));
  const entries = new Map(steps.map((step) => [step, 0]));
  for (const { times, from } of [{ times: 1, from: [firstStep(steps)] }, ...limited])
    for (const step of reachable(steps, unlimitedTargets, from)) {
      const arrivals = (entries.get(step) ?? 0) + times;
      entries.set(step, Math.min(arrivals, step.max ?? arrivals));
    }
  return entries;
}

/** How often each role can speak in one walk of the steps. Under an `each` there is no fixed number. */
export function maxCalls(catalog: Catalog, steps: readonly Step[]): Map<Role, number> {
  const calls = new Map<Role, number>();
  const add = (role: Role, times: number): void => void calls.set(role, (calls.get(role) ?? 0) + times);
  for (const [step, entries] of maxEntries(steps)) {
    if (step.kind === "ask") for (const role of step.roles) add(role, entries);
    if (step.kind === "each") for (const role of maxCalls(catalog, step.steps).keys()) add(role, Infinity);
    if (step.kind === "use") {
      const inner = maxCalls(catalog, patternNamed(catalog, step.pattern).steps);
      for (const [role, times] of inner) add(role, entries * times);
    }
  }
  return calls;
}
