import type { KeyPath, SchemaError } from "../platform/shape.ts";
import { suggest } from "../platform/text.ts";
import { findCycle } from "./cycle.ts";
import { allTargetsOf, reachable, scopesOf, stepNamed, unlimitedTargetsOf } from "./flow.ts";
import { LIMITS } from "./limits.ts";
import {
  allSteps,
  type Catalog,
  DONE,
  type EachStep,
  isRouter,
  type Pattern,
  type Step,
  UNRESOLVED,
} from "./pattern.ts";

/** Errors in where the steps lead. A pattern without them always ends. */
export function checkFlow(pattern: Pattern, catalog: Catalog): SchemaError[] {
  const names = [...checkTargets(pattern.steps, [DONE, UNRESOLVED]), ...checkRouting(pattern)];
  if (names.length > 0) return names;
  return [
    ...scopesOf(pattern.steps).flatMap((steps) => [...checkReach(steps), ...checkLoops(steps)]),
    ...checkSources(pattern.steps, []),
    ...checkUses(pattern, catalog),
  ];
}

function checkTargets(steps: readonly Step[], outer: string[]): SchemaError[] {
  const known = [...steps.map((step) => step.name), ...outer];
  return steps.flatMap((step) => {
    const targets: [KeyPath, string][] = [
      [["next"], step.next],
      [["else"], step.else],
      ...[...step.choices].map(([choice, target]): [KeyPath, string] => [["next", choice], target]),
    ];
    const unknown = targets
      .filter(([, target]) => !known.includes(target))
      .map(([key, target]) => ({
        path: [...step.path, ...key],
        message: `Unknown step "${target}".`,
        fix: suggest(target, known),
      }));
    return [...unknown, ...(step.kind === "each" ? checkTargets(step.steps, known) : [])];
  });
}

function checkRouting(pattern: Pattern): SchemaError[] {
  return scopesOf(pattern.steps).flatMap((steps) =>
    steps.flatMap((step): SchemaError[] => {
      const { path, name } = step;
      if (isRouter(step) && step.choices.size === 0) {
        return [
          { path, message: "There is no pattern to route to.", fix: "Install at least one more pattern." },
        ];
      }
      if (stepNamed(steps, name) === step) return [];
      const message = `"${name}" is both a pattern to route to and a step here.`;
      return [{ path, message, fix: "Rename the step, and route only once in a list of steps." }];
    }),
  );
}

function checkReach(steps: readonly Step[]): SchemaError[] {
  const reached = reachable(steps, [steps[0]?.name ?? DONE], allTargetsOf);
  return steps
    .filter((step) => !reached.has(step))
    .map(({ path, name }) => ({
      path,
      message: `Step "${name}" is unreachable.`,
      fix: `Lead to it with "next", or remove it.`,
    }));
}

function checkLoops(steps: readonly Step[]): SchemaError[] {
  const cycle = findCycle(
    steps.map((step) => step.name),
    (name) => steps.filter((step) => step.name === name).flatMap(unlimitedTargetsOf),
  );
  const start = cycle && stepNamed(steps, cycle[0] ?? "");
  if (!start) return [];
  const fix = 'Give one of its steps a "max", with an "else" that leaves the loop.';
  return [{ path: start.path, message: `The loop ${cycle.join(" → ")} is unbounded.`, fix }];
}

/** An `each` needs its tasks on every path that leads to it. */
function checkSources(steps: readonly Step[], outerPlans: string[]): SchemaError[] {
  const plans = steps.filter((step) => step.kind === "ask" && step.returns === "tasks");
  const plansBefore = (each: EachStep): string[] => {
    const bypasses = (plan: Step): boolean =>
      reachable(steps, [steps[0]?.name ?? DONE], (step) => (step === plan ? [] : allTargetsOf(step))).has(
        each,
      );
    return [...outerPlans, ...plans.filter((plan) => !bypasses(plan)).map((plan) => plan.name)];
  };

  return steps.flatMap((step): SchemaError[] => {
    if (step.kind !== "each") return [];
    const known = plansBefore(step);
    if (step.overDiff || known.includes(step.source) || (step.source === "tasks" && known.length > 0)) {
      return checkSources(step.steps, known);
    }
    const message = `"${step.source}" is not a step that always returns tasks before this one.`;
    const fix =
      known.length > 0 ? suggest(step.source, known) : 'Put a step with "returns: tasks" before it.';
    return [{ path: [...step.path, "each"], message, fix }];
  });
}

function checkUses(pattern: Pattern, catalog: Catalog): SchemaError[] {
  const usesOf = (name: string): string[] =>
    allSteps(catalog.get(name)?.steps ?? []).flatMap((step) => (step.kind === "use" ? [step.pattern] : []));

  return allSteps(pattern.steps).flatMap((step): SchemaError[] => {
    if (step.kind !== "use") return [];
    const path = [...step.path, "use"];
    const cycle = findCycle([step.pattern], usesOf);
    if (cycle?.includes(pattern.name)) {
      return [
        {
          path,
          message: `"use" forms a cycle: ${cycle.join(" → ")}.`,
          fix: "Remove one of these uses.",
        },
      ];
    }
    let level = [step.pattern];
    for (let depth = 0; depth < LIMITS.nesting; depth++) level = [...new Set(level.flatMap(usesOf))];
    if (cycle || level.length === 0) return [];
    return [
      {
        path,
        message: `"use" is over the limit of ${LIMITS.nesting} levels of nesting.`,
        fix: "Flatten it.",
      },
    ];
  });
}
