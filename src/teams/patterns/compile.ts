import { toArray } from "../../platform/collections.ts";
import type { KeyPath } from "../../platform/schema.ts";
import { asListed } from "../../platform/spelling.ts";
import { stepNamed, stepTargets } from "./flow.ts";
import type { AskStep, Catalog, Role, Step } from "./pattern.ts";
import { allSteps, canEdit, DONE, isEnd, Pattern, patternNamed, UNRESOLVED } from "./pattern.ts";
import type { PatternSpec, StepSpec, StepSpecs } from "./schema.ts";

/** Fills in every default. Names that refer to nothing are left for check.ts to report. */
export function compile(specs: readonly PatternSpec[]): Catalog {
  const teams = routable(specs);
  const catalog = new Map<string, Pattern>();
  for (const spec of specs) catalog.set(spec.name, compilePattern(spec, teams, catalog));
  return catalog;
}

export type PlacedSpec = { name: string; spec: StepSpec; path: KeyPath };

export function listStepSpecs(steps: StepSpecs, path: KeyPath = ["steps"]): PlacedSpec[] {
  return Object.entries(steps).flatMap(([name, spec]) => [
    { name, spec: spec ?? {}, path: [...path, name] },
    ...listStepSpecs(spec?.steps ?? {}, [...path, name, "steps"]),
  ]);
}

/** As `routes`, for a pattern that is not yet compiled. */
export function specRoutes(spec: PatternSpec): boolean {
  return listStepSpecs(spec.steps).some((step) => step.spec.returns === "pattern");
}

/** What a router may choose. A pattern that leads to a router is left out, or routing could go round. */
function routable(specs: readonly PatternSpec[]): string[] {
  const excluded = new Set(specs.filter(specRoutes).map((spec) => spec.name));
  for (const name of excluded)
    for (const { name: user, steps } of specs)
      if (listStepSpecs(steps).some(({ spec }) => spec.use === name)) excluded.add(user);
  return specs.map((spec) => spec.name).filter((name) => !excluded.has(name));
}

function compilePattern(spec: PatternSpec, teams: string[], catalog: Catalog): Pattern {
  const roles = Object.entries(spec.roles ?? {}).map(
    ([name, { tools: listed, model, rubric = {}, shell, keepsTests }]): Role => {
      const tools = listed.map((tool) => (tool.includes("/") ? tool : tool.toLowerCase()));
      return { name, agent: `${spec.name}-${name}`, tools, model, rubric, shell, keepsTests };
    },
  );

  const steps = compileSteps(spec.steps, ["steps"], roles, teams);
  markPasses(steps);
  markDiffSteps(allSteps(steps));
  return new Pattern(spec, roles, steps, catalog);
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

    const roleNames = roles.map((role) => role.name);
    const askedNames = toArray(spec.ask ?? asListed(name, roleNames));
    const asked = askedNames.flatMap((each) => roles[roleNames.indexOf(each)] ?? []);
    const { returns, verify = false } = spec;
    const judges = verify || asked.some(({ rubric }) => Object.keys(rubric).length > 0);
    const ask: AskStep = { ...place, kind: "ask", roles: asked, returns, verify, judges, passing: [] };
    if (spec.returns !== "pattern") return [ask];
    // Routing is shorthand: one choice and one `use` step for each installed team.
    return [
      { ...ask, choices: new Map(teams.map((team) => [team, team])) },
      ...teams.map((team): Step => ({ ...place, name: team, max: undefined, kind: "use", pattern: team })),
    ];
  });
}

/** The pattern that a run has frozen. */
export function frozenPattern({ specs, pattern }: { specs: PatternSpec[]; pattern: string }): Pattern {
  return patternNamed(compile(specs), pattern);
}

/** A list of steps, the step in it that is being asked about, and the same for the list around it. */
type Position = { steps: readonly Step[]; step: Step; outer?: Position };

/** Works out, from the flow and not from their names, which choices pass and what a veto turns them into. */
function markPasses(steps: readonly Step[], outer?: Position): void {
  for (const step of steps) {
    if (step.kind === "each") markPasses(step.steps, { steps, step, outer });
    if (step.kind === "ask") Object.assign(step, findPasses(step, { steps, step, outer }));
  }
}

function findPasses({ choices }: AskStep, position: Position): Pick<AskStep, "passing" | "vetoTo"> {
  const leading = (test: (target: string) => boolean): string[] =>
    [...choices].flatMap(([choice, target]) => (test(target) ? [choice] : []));
  const back = leading((target) => !canFinish(target, position, new Set()));
  const passTarget = back.includes("pass") ? undefined : choices.get("pass");
  const isPass = (target: string): boolean => target === DONE || target === passTarget;
  const hasPass = leading(isPass).length > 0;
  // A detour to a role that can edit is a second try, even where nobody judges it again.
  const repairs = leading((target) => {
    const step = stepNamed(position.steps, target);
    const edits = step?.kind === "ask" && step.roles.some(canEdit);
    const isRepair = back.length === 0 ? edits || choices.get("fail") === target : edits && hasPass;
    return isRepair && !isPass(target);
  });
  const failing = [...back, ...(repairs.length < choices.size ? repairs : [])];
  const passing = [...choices.keys()].filter((choice) => !failing.includes(choice));
  // No way leads to `done` but through this step again, as in a loop that ends at its `max`.
  if (passing.length === 0 && choices.has("pass"))
    return { passing: ["pass"], vetoTo: failing.find((choice) => choice !== "pass") };
  return { passing, vetoTo: failing[0] };
}

/** Whether the work can get from `target` to its end without coming back to the position's step. */
function canFinish(target: string, position: Position, seen: Set<Step>): boolean {
  if (isEnd(target)) return target === DONE;
  const step = stepNamed(position.steps, target);
  if (!step) return position.outer !== undefined && canFinish(target, position.outer, seen);
  if (step === position.step || seen.has(step)) return false;
  seen.add(step);
  return stepTargets(step).some((next) => canFinish(next, position, seen));
}
