import { mapValues, toArray, unique } from "../../platform/collections.ts";
import { type KeyPath, mistake, type SchemaError, unknownName } from "../../platform/schema.ts";
import { asListed, suggest } from "../../platform/spelling.ts";
import { listStepSpecs, type PlacedSpec } from "./compile.ts";
import { allTargets, findCycle, reachable, stepNamed, unlimitedTargets } from "./flow.ts";
import type { Catalog, EachStep, Pattern, Step } from "./pattern.ts";
import { allSteps, DONE, isEnd, isRouter, SCRIBE, UNRESOLVED } from "./pattern.ts";
import { LIMITS, type PatternSpec, TOOL_ALIASES } from "./schema.ts";

/** Errors that show in one pattern's own words: sizes, roles, tools, and keys that do not go together. */
export function checkWords(spec: PatternSpec): SchemaError[] {
  const [steps, roles] = [listStepSpecs(spec.steps), Object.keys(spec.roles ?? {})];
  const tooBig = checkSize(steps, roles);
  if (tooBig.length > 0) return tooBig;
  return [
    ...checkTools(spec),
    ...checkRubrics(spec, steps),
    ...steps.flatMap((step) => checkStep(step, roles)),
    ...unknownRoles(toArray(spec.answer), roles, ["answer"]),
    ...unknownRoles(toArray(spec.finally), [...roles, SCRIBE.name], ["finally"]),
  ];
}

/** Gives each reference to a role or a step the case in which that was declared. */
export function spellAsDeclared(spec: PatternSpec): void {
  const steps = listStepSpecs(spec.steps);
  const roles = Object.keys(spec.roles ?? {});
  const targets = [...new Set([...steps.map(({ name }) => name), DONE, UNRESOLVED])];
  const asRoles = (names: string | string[]): string | string[] =>
    Array.isArray(names) ? names.map((name) => asListed(name, roles)) : asListed(names, roles);
  if (spec.answer) spec.answer = asRoles(spec.answer);
  if (spec.finally) spec.finally = asListed(spec.finally, [...new Set([...roles, SCRIBE.name])]);
  for (const { spec: step } of steps) {
    if (step.ask) step.ask = asRoles(step.ask);
    if (step.each) step.each = asListed(step.each, targets);
    if (step.else) step.else = asListed(step.else, targets);
    if (typeof step.next === "string") step.next = asListed(step.next, targets);
    else if (step.next) step.next = mapValues(step.next, (target) => asListed(target, targets));
  }
}

function checkSize(steps: PlacedSpec[], roles: string[]): SchemaError[] {
  const over = (path: KeyPath, what: string): SchemaError[] =>
    mistake(path, `This is over the limit of ${what}.`, "Split the pattern, and join the parts with `use`.");
  const deep = steps.find((step) => step.path.length / 2 > LIMITS.nesting);
  if (deep) return over(deep.path, `${LIMITS.nesting} levels of nesting`);
  if (steps.length > LIMITS.steps) return over(["steps"], `${LIMITS.steps} steps`);
  if (roles.length > LIMITS.roles) return over(["roles"], `${LIMITS.roles} roles`);
  return steps.length === 0 ? [{ path: ["steps"], message: "There are no steps.", fix: "Add one." }] : [];
}

function* checkTools({ roles = {} }: PatternSpec): Iterable<SchemaError> {
  for (const [name, { tools, rubric }] of Object.entries(roles))
    for (const [index, tool] of tools.entries()) {
      const path = ["roles", name, "tools", index];
      if (rubric && ["edit", "agent"].includes(tool.toLowerCase())) {
        const message = `"${name}" judges by a rubric, and a judge cannot edit.`;
        yield { path, message, fix: `Remove "${tool}", and let another role make the changes.` };
      } else if (!/^[^/\s]+\/\S+$/.test(tool)) yield* unknownName("tool", tool, TOOL_ALIASES, path);
    }
}

/** A floor vetoes a choice, so a judge that never chooses would pass with any score. */
function checkRubrics(spec: PatternSpec, steps: PlacedSpec[]): SchemaError[] {
  return Object.entries(spec.roles ?? {}).flatMap(([name, { rubric }]): SchemaError[] => {
    const own = steps.filter((step) => toArray(step.spec.ask ?? step.name).includes(name));
    const last = own.at(-1);
    if (!rubric || !last || own.some((step) => typeof step.spec.next === "object")) return [];
    const message = `The rubric of "${name}" decides nothing, since the role never has a choice.`;
    return [{ path: last.path, message, fix: "Give it one, as in next: { pass: done, fail: unresolved }." }];
  });
}

const OWNERS = { returns: "ask", verify: "ask", steps: "each", idempotent: "run" } as const;

function checkStep({ name, spec, path }: PlacedSpec, roles: string[]): SchemaError[] {
  const [kind = "ask", other] = (["each", "use", "run", "ask"] as const).filter((key) => key in spec);
  const choices = typeof spec.next === "object" && Object.keys(spec.next).sort();
  const asked = toArray(spec.ask ?? asListed(name, roles));
  const errors: SchemaError[] = [];
  const refuse = (key: string | undefined, message: string, fix: string): unknown =>
    errors.push({ path: [...path, ...toArray(key)], message, fix });

  if (isEnd(name)) refuse(undefined, `"${name}" is an end, not a step.`, "Give the step another name.");
  if (other) refuse(other, `A step cannot have both "${kind}" and "${other}".`, "Make two steps of it.");
  for (const [key, owner] of Object.entries(OWNERS))
    if (Reflect.get(spec, key) && kind !== owner)
      refuse(key, `"${key}" belongs to a step with "${owner}".`, `Remove it, or add "${owner}".`);
  if (spec.else && !spec.max)
    refuse("else", '"else" says where to go once "max" is reached.', 'Add "max", or remove "else".');
  if (spec.each && Object.keys(spec.steps ?? {}).length === 0)
    refuse("each", '"each" has nothing to run.', 'Add nested "steps".');
  if (choices && choices.length === 0) refuse("next", '"next" has no choices.', "Add one, or remove it.");
  if (choices && (spec.each || spec.returns === "pattern"))
    refuse("next", "This step makes no choice of its own.", 'Give "next" a single step.');
  const fix = "Write next: { pass: …, fail: … }.";
  if (choices && (spec.use || spec.run) && choices.join() !== "fail,pass")
    refuse("next", `The choices of a "${kind}" step are "pass" and "fail".`, fix);
  if (spec.returns && asked.length > 1)
    refuse("returns", "Only one role can return data.", 'Give "ask" a single role.');
  if (unique(asked).length < asked.length) refuse("ask", "A role is listed twice.", "List each role once.");
  return kind === "ask" ? [...errors, ...unknownRoles(asked, roles, [...path, "ask"])] : errors;
}

function unknownRoles(names: string[], roles: string[], path: KeyPath): SchemaError[] {
  return names.flatMap((name) => unknownName("role", name, roles, path));
}

/** Errors in where the steps lead. A pattern without them always ends. */
export function checkFlow(pattern: Pattern, catalog: Catalog): SchemaError[] {
  const nested = allSteps(pattern.steps).filter((step) => step.kind === "each");
  const scopes = [pattern, ...nested].map(({ steps }) => steps);
  const names = [...checkTargets(pattern.steps, [DONE, UNRESOLVED]), ...scopes.flatMap(checkRouting)];
  if (names.length > 0) return names;
  return [
    ...scopes.flatMap((steps) => [...checkReach(steps), ...checkLoops(steps)]),
    ...checkSources(pattern.steps, []),
    ...checkUses(pattern, catalog),
  ];
}

function* checkTargets(steps: readonly Step[], outer: string[]): Iterable<SchemaError> {
  const known = [...steps.map((step) => step.name), ...outer];
  const check = (target: string, path: KeyPath): SchemaError[] =>
    known.includes(target) ? [] : mistake(path, `Unknown step "${target}".`, suggest(target, known));
  for (const step of steps) {
    yield* check(step.next, [...step.path, "next"]);
    yield* check(step.else, [...step.path, "else"]);
    for (const [choice, target] of step.choices) yield* check(target, [...step.path, "next", choice]);
    if (step.kind === "each") yield* checkTargets(step.steps, known);
  }
}

function checkRouting(steps: readonly Step[]): SchemaError[] {
  return steps.flatMap((step): SchemaError[] => {
    const { path, name } = step;
    if (isRouter(step) && step.choices.size === 0)
      return mistake(path, "There is no pattern to route to.", "Install at least one more pattern.");
    if (stepNamed(steps, name) === step) return [];
    const message = `"${name}" is both a pattern to route to and a step here.`;
    return mistake(path, message, "Rename the step, and route only once in a list of steps.");
  });
}

function checkReach(steps: readonly Step[]): SchemaError[] {
  const reached = reachable(steps, allTargets);
  const fix = 'Lead to it with "next", or remove it.';
  return steps.flatMap((step) =>
    reached.has(step) ? [] : mistake(step.path, `Step "${step.name}" is unreachable.`, fix),
  );
}

function checkLoops(steps: readonly Step[]): SchemaError[] {
  const edges = (name: string): string[] => toArray(stepNamed(steps, name)).flatMap(unlimitedTargets);
  const names = steps.map((step) => step.name);
  const cycle = findCycle(names, edges);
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
      reachable(steps, (step) => (step === plan ? [] : allTargets(step))).has(each);
    return [...outerPlans, ...plans.filter((plan) => !bypasses(plan)).map((plan) => plan.name)];
  };

  return steps.flatMap((step): SchemaError[] => {
    if (step.kind !== "each") return [];
    const known = plansBefore(step);
    if (step.overDiff || known.includes(step.source) || (step.source === "tasks" && known.length > 0))
      return checkSources(step.steps, known);

    const message = `"${step.source}" is not a step that always returns tasks before this one.`;
    const fix =
      known.length > 0 ? suggest(step.source, known) : 'Put a step with "returns: tasks" before it.';
    return [{ path: [...step.path, "each"], message, fix }];
  });
}

function checkUses(pattern: Pattern, catalog: Catalog): SchemaError[] {
  const usesOf = (name: string): string[] => catalog.get(name)?.uses ?? [];

  return allSteps(pattern.steps).flatMap((step): SchemaError[] => {
    if (step.kind !== "use") return [];
    const path = [...step.path, "use"];
    const cycle = findCycle([step.pattern], usesOf);
    if (cycle?.includes(pattern.name))
      return mistake(path, `"use" forms a cycle: ${cycle.join(" → ")}.`, "Remove one of these uses.");
    let level = [step.pattern];
    for (let depth = 0; depth < LIMITS.nesting; depth++) level = [...new Set(level.flatMap(usesOf))];
    if (cycle || level.length === 0) return [];
    return mistake(path, `"use" is over the limit of ${LIMITS.nesting} levels of nesting.`, "Flatten it.");
  });
}
