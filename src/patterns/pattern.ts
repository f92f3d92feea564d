import type { KeyPath } from "../platform/shape.ts";
import type { PatternSpec } from "./schema.ts";

export const DONE = "done";
export const UNRESOLVED = "unresolved";
/** The choice of a router that cannot tell. It leads to a person, not to a step. */
export const UNSURE = "unsure";

export interface Role {
  name: string;
  /** The name that Copilot knows it by. */
  agent: string;
  tools: string[];
  model?: string;
  rubric: Record<string, number>;
}

interface Place {
  name: string;
  /** Where it stands in pattern.yaml. */
  path: KeyPath;
  /** Where a step without choices leads. */
  next: string;
  choices: Map<string, string>;
  max?: number;
  else: string;
}

export type AskStep = Place & {
  kind: "ask";
  roles: Role[];
  returns?: "tasks" | "pattern";
  verify: boolean;
  /** It verifies or scores, and so is shown the change. */
  judges: boolean;
  /** The choices that move the work forward, and so can be vetoed. */
  passing: string[];
  /** What a vetoed pass becomes. Without one, a veto leaves the work unresolved. */
  vetoTo?: string;
};
export type EachStep = Place & {
  kind: "each";
  source: string;
  /** Its tasks are the parts of the change under review, and come from no step. */
  overDiff: boolean;
  steps: Step[];
};
export type UseStep = Place & { kind: "use"; pattern: string };
export type RunStep = Place & { kind: "run"; command: string | string[]; idempotent: boolean };
export type Step = AskStep | EachStep | UseStep | RunStep;

/** A pattern with every default filled in: what agent files are made from and what the engine walks. */
export interface Pattern {
  name: string;
  spec: PatternSpec;
  roles: Role[];
  steps: Step[];
  finally?: Role;
}

/** Patterns that can refer to each other, by name. */
export type Catalog = ReadonlyMap<string, Pattern>;

export const SCRIBE: Role = { name: "scribe", agent: "team-scribe", tools: ["read", "search"], rubric: {} };

/** In Copilot's own interface it takes a lead's `run:` steps, since a lead has no shell. */
export const RUNNER: Role = { name: "runner", agent: "team-runner", tools: ["execute"], rubric: {} };

export function isEnd(target: string): boolean {
  return target === DONE || target === UNRESOLVED;
}

/** A role that delegates can have its delegate edit. */
export function canEdit(role: Role): boolean {
  return role.tools.includes("edit") || role.tools.includes("agent");
}

/** Whether the role can change anything, by editing or through a command. */
export function canAct(role: Role): boolean {
  return canEdit(role) || role.tools.includes("execute");
}

/** A judge may have a shell, but nothing that it writes is part of the work. */
export function isJudge(step: AskStep, role: Role): boolean {
  return step.judges && !canEdit(role);
}

export function allSteps(steps: readonly Step[]): Step[] {
  return steps.flatMap((step) => [step, ...(step.kind === "each" ? allSteps(step.steps) : [])]);
}

export function patternNamed(catalog: Catalog, name: string): Pattern {
  const pattern = catalog.get(name);
  if (!pattern) throw new Error(`The catalog lacks ${name}.`);
  return pattern;
}

/** The pattern, and every pattern that it may hand work to. Those that `stopsAt` picks are not looked into. */
export function patternsUnder(
  catalog: Catalog,
  root: Pattern,
  stopsAt?: (pattern: Pattern) => boolean,
): Pattern[] {
  const found = new Set([root]);
  for (const pattern of found) {
    if (stopsAt?.(pattern)) continue;
    for (const step of allSteps(pattern.steps)) {
      if (step.kind === "use") found.add(patternNamed(catalog, step.pattern));
    }
  }
  return [...found];
}

/** Every role that may speak in a run of the pattern. */
export function rolesUnder(catalog: Catalog, root: Pattern): Role[] {
  const roles = patternsUnder(catalog, root).flatMap((pattern) => pattern.roles);
  return [...new Set([...roles, ...(root.finally ? [root.finally] : [])])];
}

export function hasRunStep(pattern: Pattern): boolean {
  return allSteps(pattern.steps).some((step) => step.kind === "run");
}

/** The pattern and those that it uses, short of what a router has yet to choose. */
function teamsOf(catalog: Catalog, pattern: Pattern): Pattern[] {
  return patternsUnder(catalog, pattern, routes);
}

export function teamActs(catalog: Catalog, pattern: Pattern): boolean {
  return teamsOf(catalog, pattern).some(({ roles }) => roles.some(canAct));
}

export function teamEdits(catalog: Catalog, pattern: Pattern): boolean {
  return teamsOf(catalog, pattern).some(({ roles }) => roles.some(canEdit));
}

export function teamMayChange(catalog: Catalog, pattern: Pattern): boolean {
  return teamActs(catalog, pattern) || teamsOf(catalog, pattern).some(hasRunStep);
}

export function readsDiff(pattern: Pattern): boolean {
  return allSteps(pattern.steps).some((step) => step.kind === "each" && step.overDiff);
}

/** The team reads a diff, and neither changes nor runs anything. The diff can stand in for a request. */
export function onlyReviews(catalog: Catalog, pattern: Pattern): boolean {
  const teams = patternsUnder(catalog, pattern);
  const verifies = teams.some(({ steps }) =>
    allSteps(steps).some((step) => step.kind === "ask" && step.verify),
  );
  return teams.some(readsDiff) && !verifies && !teams.some(routes) && !teamMayChange(catalog, pattern);
}

export function isRouter(step: Step): boolean {
  return step.kind === "ask" && step.returns === "pattern";
}

export function routes(pattern: Pattern): boolean {
  return allSteps(pattern.steps).some(isRouter);
}

/** What each role of these steps is shown of the files: the team's own change, or the one under review. */
export function rolesShownChange(steps: readonly Step[], isReview = false): [Role, "work" | "review"][] {
  return steps.flatMap((step): [Role, "work" | "review"][] => {
    if (step.kind === "each") return rolesShownChange(step.steps, isReview || step.overDiff);
    if (step.kind !== "ask" || !(isReview || step.judges)) return [];
    return step.roles.map((role) => [role, isReview ? "review" : "work"]);
  });
}
