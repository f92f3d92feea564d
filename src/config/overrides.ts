import { stepSpecsOf } from "../patterns/compile.ts";
import { SCRIBE } from "../patterns/pattern.ts";
import type { PatternSpec } from "../patterns/schema.ts";
import type { KeyPath, SchemaError } from "../platform/shape.ts";
import { asListed, suggest, valueFor } from "../platform/text.ts";
import type { Config } from "./schema.ts";

/** The pattern with the config's limits in place of its own. */
export function withLimits(spec: PatternSpec, config: Config): PatternSpec {
  const limit = valueFor(config.limits, spec.name);
  if (limit === undefined) return spec;

  const changed = structuredClone(spec);
  const steps = stepSpecsOf(changed.steps);
  const highest = Math.max(...steps.map((step) => step.spec.max ?? 0));
  for (const { spec: step, path } of steps) {
    if (step.max === undefined) continue;
    // One number moves all of them together: 3 evaluations and 2 refinements become 5 and 4.
    const wanted =
      typeof limit === "number" ? step.max + limit - highest : valueFor(limit, String(path.at(-1)));
    step.max = Math.max(1, wanted ?? step.max);
  }
  return changed;
}

/** Names in the config that refer to nothing. `specs` are all the patterns that it could mean. */
export function checkNames(config: Config, specs: readonly PatternSpec[]): SchemaError[] {
  const roles = specs.flatMap(({ name, roles = {} }) =>
    Object.keys(roles).flatMap((role) => [role, `${name}-${role}`]),
  );
  const known = [...new Set([...roles, SCRIBE.name, SCRIBE.agent])];
  return [
    ...Object.keys(config.models).flatMap((role) => unknown("role", role, known, ["models", role])),
    ...Object.entries(config.mcp).flatMap(([server, users]) =>
      users.flatMap((role, index) => unknown("role", role, known, ["mcp", server, index])),
    ),
    ...Object.entries(config.limits).flatMap(([pattern, limit]) => checkLimit(pattern, limit, specs)),
  ];
}

function checkLimit(
  pattern: string,
  limit: Config["limits"][string],
  specs: readonly PatternSpec[],
): SchemaError[] {
  const path = ["limits", pattern];
  const spec = valueFor(Object.fromEntries(specs.map((each) => [each.name, each])), pattern);
  if (!spec)
    return unknown(
      "pattern",
      pattern,
      specs.map(({ name }) => name),
      path,
    );
  const limited = stepSpecsOf(spec.steps).flatMap((step) =>
    step.spec.max ? [String(step.path.at(-1))] : [],
  );
  if (limited.length === 0)
    return [{ path, message: `"${pattern}" has no loop to limit.`, fix: "Remove this line." }];
  if (typeof limit === "number") return [];
  return Object.keys(limit).flatMap((step) => unknown("step with a max", step, limited, [...path, step]));
}

export function unknown(what: string, name: string, known: string[], path: KeyPath): SchemaError[] {
  return known.includes(asListed(name, known))
    ? []
    : [{ path, message: `Unknown ${what} "${name}".`, fix: suggest(name, known) }];
}
