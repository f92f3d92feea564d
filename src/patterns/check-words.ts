import { type KeyPath, listOf, type SchemaError } from "../platform/shape.ts";
import { asListed, suggest } from "../platform/text.ts";
import { stepSpecsOf } from "./compile.ts";
import { LIMITS } from "./limits.ts";
import { DONE, isEnd, SCRIBE, UNRESOLVED } from "./pattern.ts";
import { type PatternSpec, type StepSpec, TOOL_ALIASES } from "./schema.ts";

/** Errors that show in one pattern's own words: sizes, roles, tools, and keys that do not go together. */
export function checkWords(spec: PatternSpec): SchemaError[] {
  const tooBig = checkSize(spec);
  if (tooBig.length > 0) return tooBig;
  const roles = Object.keys(spec.roles ?? {});
  return [
    ...checkRoles(spec),
    ...checkRubrics(spec),
    ...stepSpecsOf(spec.steps).flatMap((step) => checkStep(step.spec, step.path, roles)),
    ...unknownRoles(listOf(spec.answer), roles, ["answer"]),
    ...unknownRoles(listOf(spec.finally), [...roles, SCRIBE.name], ["finally"]),
  ];
}

/** Gives each reference to a role or a step the case in which that was declared. */
export function spellAsDeclared(spec: PatternSpec): void {
  const steps = stepSpecsOf(spec.steps);
  const roles = Object.keys(spec.roles ?? {});
  const targets = [...new Set([...steps.map(({ path }) => String(path.at(-1))), DONE, UNRESOLVED])];
  const asRoles = (names: string | string[]): string | string[] =>
    Array.isArray(names) ? names.map((name) => asListed(name, roles)) : asListed(names, roles);
  if (spec.answer) spec.answer = asRoles(spec.answer);
  if (spec.finally) spec.finally = asListed(spec.finally, [...new Set([...roles, SCRIBE.name])]);
  for (const { spec: step } of steps) {
    if (step.ask) step.ask = asRoles(step.ask);
    if (step.each) step.each = asListed(step.each, targets);
    if (step.else) step.else = asListed(step.else, targets);
    if (typeof step.next === "string") step.next = asListed(step.next, targets);
    else
      for (const [choice, target] of Object.entries(step.next ?? {}))
        Object.assign(step.next ?? {}, { [choice]: asListed(target, targets) });
  }
}

function checkSize(spec: PatternSpec): SchemaError[] {
  const steps = stepSpecsOf(spec.steps);
  const over = (path: KeyPath, what: string): SchemaError[] => [
    {
      path,
      message: `This is over the limit of ${what}.`,
      fix: "Split the pattern, and join the parts with `use`.",
    },
  ];
  const deep = steps.find((step) => step.path.length / 2 > LIMITS.nesting);
  if (deep) return over(deep.path, `${LIMITS.nesting} levels of nesting`);
  if (steps.length > LIMITS.steps) return over(["steps"], `${LIMITS.steps} steps`);
  if (Object.keys(spec.roles ?? {}).length > LIMITS.roles) return over(["roles"], `${LIMITS.roles} roles`);
  return steps.length === 0 ? [{ path: ["steps"], message: "There are no steps.", fix: "Add one." }] : [];
}

function checkRoles(spec: PatternSpec): SchemaError[] {
  const aliases: readonly string[] = TOOL_ALIASES;
  return Object.entries(spec.roles ?? {}).flatMap(([name, { tools, rubric }]) =>
    tools.flatMap((tool, index): SchemaError[] => {
      const path = ["roles", name, "tools", index];
      if (rubric && ["edit", "agent"].includes(tool.toLowerCase())) {
        const message = `"${name}" judges by a rubric, and a judge cannot edit.`;
        return [{ path, message, fix: `Remove "${tool}", and let another role make the changes.` }];
      }
      if (aliases.includes(tool.toLowerCase()) || /^[^/\s]+\/\S+$/.test(tool)) return [];
      return [{ path, message: `Unknown tool "${tool}".`, fix: suggest(tool, aliases) }];
    }),
  );
}

/** A floor vetoes a choice, so a judge that never chooses would pass with any score. */
function checkRubrics(spec: PatternSpec): SchemaError[] {
  const steps = stepSpecsOf(spec.steps);
  return Object.entries(spec.roles ?? {}).flatMap(([name, { rubric }]): SchemaError[] => {
    const own = steps.filter((step) => listOf(step.spec.ask ?? step.path.at(-1)).includes(name));
    const last = own.at(-1);
    if (!rubric || !last || own.some((step) => typeof step.spec.next === "object")) return [];
    const message = `The rubric of "${name}" decides nothing, since the role never has a choice.`;
    return [{ path: last.path, message, fix: "Give it one, as in next: { pass: done, fail: unresolved }." }];
  });
}

function checkStep(spec: StepSpec, path: KeyPath, roles: string[]): SchemaError[] {
  const name = String(path.at(-1));
  const [kind = "ask", other] = (["each", "use", "run", "ask"] as const).filter(
    (key) => spec[key] !== undefined,
  );
  const choices = typeof spec.next === "object" ? Object.keys(spec.next) : undefined;
  const asked = listOf(spec.ask ?? asListed(name, roles));
  const errors: SchemaError[] = [];
  const refuseIf = (wrong: unknown, key: string | undefined, message: string, fix: string): void => {
    if (wrong) errors.push({ path: key ? [...path, key] : path, message, fix });
  };

  refuseIf(isEnd(name), undefined, `"${name}" is an end, not a step.`, "Give the step another name.");
  refuseIf(other, other, `A step cannot have both "${kind}" and "${other}".`, "Make two steps of it.");
  for (const [key, owner] of [
    ["returns", "ask"],
    ["verify", "ask"],
    ["steps", "each"],
    ["idempotent", "run"],
  ] as const) {
    refuseIf(
      spec[key] && kind !== owner,
      key,
      `"${key}" belongs to a step with "${owner}".`,
      `Remove it, or add "${owner}".`,
    );
  }
  refuseIf(
    spec.else && !spec.max,
    "else",
    '"else" says where to go once "max" is reached.',
    'Add "max", or remove "else".',
  );
  refuseIf(
    spec.each && Object.keys(spec.steps ?? {}).length === 0,
    "each",
    '"each" has nothing to run.',
    'Add nested "steps".',
  );
  refuseIf(choices?.length === 0, "next", '"next" has no choices.', "Add one, or remove it.");
  refuseIf(
    choices && (spec.each || spec.returns === "pattern"),
    "next",
    "This step makes no choice of its own.",
    'Give "next" a single step.',
  );
  refuseIf(
    choices && (spec.use || spec.run) && choices.toSorted().join() !== "fail,pass",
    "next",
    `The choices of a "${kind}" step are "pass" and "fail".`,
    "Write next: { pass: …, fail: … }.",
  );
  refuseIf(
    spec.returns && asked.length > 1,
    "returns",
    "Only one role can return data.",
    'Give "ask" a single role.',
  );
  refuseIf(new Set(asked).size < asked.length, "ask", "A role is listed twice.", "List each role once.");
  return kind === "ask" ? [...errors, ...unknownRoles(asked, roles, [...path, "ask"])] : errors;
}

function unknownRoles(names: string[], roles: string[], path: KeyPath): SchemaError[] {
  return names
    .filter((name) => !roles.includes(name))
    .map((name) => ({ path, message: `Unknown role "${name}".`, fix: suggest(name, roles) }));
}
