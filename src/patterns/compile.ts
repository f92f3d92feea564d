import { type KeyPath, listOf } from "../platform/shape.ts";
import { asListed } from "../platform/text.ts";
import {
  allSteps,
  type Catalog,
  DONE,
  type Pattern,
  type Role,
  SCRIBE,
  type Step,
  UNRESOLVED,
} from "./pattern.ts";
import type { PatternSpec, StepSpec, StepSpecs } from "./schema.ts";
import { markPasses } from "./veto.ts";

/** Fills in every default. Names that refer to nothing are left for check-flow.ts to report. */
export function compile(specs: readonly PatternSpec[]): Catalog {
  const teams = routable(specs);
  return new Map(specs.map((spec) => [spec.name, compilePattern(spec, teams)]));
}

export function stepSpecsOf(
  steps: StepSpecs,
  path: KeyPath = ["steps"],
): { spec: StepSpec; path: KeyPath }[] {
  return Object.entries(steps).flatMap(([name, spec]) => [
    { spec: spec ?? {}, path: [...path, name] },
    ...stepSpecsOf(spec?.steps ?? {}, [...path, name, "steps"]),
  ]);
}

/** As `routes`, for a pattern that is not yet compiled. */
export function specRoutes(spec: PatternSpec): boolean {
  return stepSpecsOf(spec.steps).some((step) => step.spec.returns === "pattern");
}

function usedBy(spec: PatternSpec): string[] {
  return stepSpecsOf(spec.steps).flatMap((step) => step.spec.use ?? []);
}

/** What a router may choose. A pattern that leads to a router is left out, or routing could go round. */
function routable(specs: readonly PatternSpec[]): string[] {
  const routers = specs.filter(specRoutes);
  const excluded = new Set(routers.map((spec) => spec.name));
  for (const name of excluded) {
    for (const spec of specs) if (usedBy(spec).includes(name)) excluded.add(spec.name);
  }
  return specs.map((spec) => spec.name).filter((name) => !excluded.has(name));
}

function compilePattern(spec: PatternSpec, teams: string[]): Pattern {
  const roles = Object.entries(spec.roles ?? {}).map(
    ([name, { tools, model, rubric = {} }]): Role => ({
      name,
      agent: `${spec.name}-${name}`,
      tools: tools.map((tool) => (tool.includes("/") ? tool : tool.toLowerCase())),
      model,
      rubric,
    }),
  );
  const last = [...roles, SCRIBE].find((role) => role.name === spec.finally);
  const steps = compileSteps(spec.steps, ["steps"], roles, teams);
  markPasses(steps);
  markDiffSteps(allSteps(steps));
  return { name: spec.name, spec, roles, steps, finally: last };
}

/** `each: diff` means the change under review, unless a step of that name returns tasks. */
function markDiffSteps(steps: Step[]): void {
  if (steps.some((step) => step.name === "diff" && step.kind === "ask" && step.returns === "tasks")) return;
  for (const step of steps) if (step.kind === "each") step.overDiff = step.source === "diff";
}

function compileSteps(specs: StepSpecs, parent: KeyPath, roles: Role[], teams: string[]): Step[] {
  const names = Object.keys(specs);
  return names.flatMap((name, index): Step[] => {
    const spec = specs[name] ?? {};
    const place = {
      name,
      path: [...parent, name],
      next: typeof spec.next === "string" ? spec.next : (names[index + 1] ?? DONE),
      choices: new Map(typeof spec.next === "object" ? Object.entries(spec.next) : []),
      max: spec.max,
      else: spec.else ?? UNRESOLVED,
    };
    if (spec.use) return [{ ...place, kind: "use", pattern: spec.use }];
    if (spec.run) return [{ ...place, kind: "run", command: spec.run, idempotent: spec.idempotent ?? false }];
    if (spec.each) {
      const steps = compileSteps(spec.steps ?? {}, [...place.path, "steps"], roles, teams);
      return [{ ...place, kind: "each", source: spec.each, overDiff: false, steps }];
    }

    const asked = listOf(
      spec.ask ??
        asListed(
          name,
          roles.map((role) => role.name),
        ),
    ).flatMap((asks) => roles.find((role) => role.name === asks) ?? []);
    const ask = {
      ...place,
      kind: "ask" as const,
      roles: asked,
      returns: spec.returns,
      verify: spec.verify ?? false,
      judges: Boolean(spec.verify) || asked.some(({ rubric }) => Object.keys(rubric).length > 0),
      passing: [],
    };
    if (spec.returns !== "pattern") return [ask];
    // Routing is shorthand: one choice and one `use` step for each installed team.
    return [
      { ...ask, choices: new Map(teams.map((team) => [team, team])) },
      ...teams.map((team): Step => ({ ...place, name: team, max: undefined, kind: "use", pattern: team })),
    ];
  });
}
