// What the config changes in a pattern: its limits, and the models and servers of its roles.

import { mistake, type SchemaError, unknownName } from "../platform/schema.ts";
import { asListed, valueFor } from "../platform/spelling.ts";
import type { Config } from "./config.ts";
import { listStepSpecs } from "./patterns/compile.ts";
import { type PatternSource, specsIn } from "./patterns/load.ts";
import { type Role, SCRIBE } from "./patterns/pattern.ts";
import type { PatternSpec } from "./patterns/schema.ts";

/** The pattern with the config's limits in place of its own. */
export function withLimits(spec: PatternSpec, config: Config): PatternSpec {
  const limit = valueFor(config.limits, spec.name);
  if (limit === undefined) return spec;

  const changed = structuredClone(spec);
  const steps = listStepSpecs(changed.steps);
  const highest = Math.max(...steps.map((step) => step.spec.max ?? 0));
  for (const { spec: step, name } of steps) {
    if (step.max === undefined) continue;
    // One number moves all of them together: 3 evaluations and 2 refinements become 5 and 4.
    const wanted = typeof limit === "number" ? step.max + limit - highest : valueFor(limit, name);
    step.max = Math.max(1, wanted ?? step.max);
  }
  return changed;
}

/** Names in the config that refer to nothing. `sources` are all the patterns that it could mean. */
export function checkNames(config: Config, sources: ReadonlyMap<string, PatternSource>): SchemaError[] {
  const specs = specsIn(sources);
  const roles = specs.flatMap(({ name, roles = {} }) =>
    Object.keys(roles).flatMap((role) => [role, `${name}-${role}`]),
  );
  const known = [...new Set([...roles, SCRIBE.name, SCRIBE.agent])];
  return [
    ...Object.keys(config.models).flatMap((role) => unknownName("role", role, known, ["models", role])),
    ...Object.entries(config.mcp).flatMap(([server, users]) =>
      users.flatMap((role, index) => unknownName("role", role, known, ["mcp", server, index])),
    ),
    ...Object.entries(config.limits).flatMap(([pattern, limit]) => checkLimit(pattern, limit, specs)),
  ];
}

function checkLimit(pattern: string, limit: number | object, specs: readonly PatternSpec[]): SchemaError[] {
  const [path, names] = [["limits", pattern], specs.map(({ name }) => name)];
  const spec = specs.find(({ name }) => name === asListed(pattern, names));
  if (!spec) return unknownName("pattern", pattern, names, path);
  const limited = listStepSpecs(spec.steps).flatMap((step) => (step.spec.max ? step.name : []));
  if (limited.length === 0) return mistake(path, `"${pattern}" has no loop to limit.`, "Remove this line.");

  return Object.keys(limit).flatMap((step) => unknownName("step with a max", step, limited, [...path, step]));
}

/** The config's word for one agent beats its word for a role, which beats the pattern's. */
export function roleModel(config: Pick<Config, "models">, role: Role): string | undefined {
  return valueFor(config.models, role.agent) ?? valueFor(config.models, role.name) ?? role.model;
}

export function roleTools(config: Config, role: Role): string[] {
  const servers = Object.entries(config.mcp).filter(([, users]) =>
    [role.agent, role.name].some((name) => users.includes(asListed(name, users))),
  );
  return [...new Set([...role.tools, ...servers.map(([server]) => `${server}/*`)])];
}
