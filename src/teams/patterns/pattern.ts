import { compact, unique } from "../../platform/collections.ts";
import type { KeyPath } from "../../platform/schema.ts";
import type { PatternSpec, RoleSpec } from "./schema.ts";

export const DONE = "done";
export const UNRESOLVED = "unresolved";
/** The choice of a router that cannot tell. It leads to a person, not to a step. */
export const UNSURE = "unsure";

export interface Role extends Pick<RoleSpec, "tools" | "model" | "shell" | "keepsTests"> {
  name: string;
  /** The name that Copilot knows it by. */
  agent: string;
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
export class Pattern {
  readonly name: string;
  readonly finally?: Role;
  readonly askSteps: AskStep[];
  /** The names of the patterns that it hands work to. */
  readonly uses: string[];
  readonly routes: boolean;
  readonly hasRunStep: boolean;
  readonly readsDiff: boolean;

  constructor(
    readonly spec: PatternSpec,
    readonly roles: Role[],
    readonly steps: Step[],
    private catalog: Catalog,
  ) {
    const all = allSteps(steps);
    this.name = spec.name;
    this.finally = [...roles, SCRIBE].find((role) => role.name === spec.finally);
    this.askSteps = all.filter((step) => step.kind === "ask");
    this.uses = all.flatMap((step) => (step.kind === "use" ? step.pattern : []));
    this.routes = all.some(isRouter);
    this.hasRunStep = all.some((step) => step.kind === "run");
    this.readsDiff = all.some((step) => step.kind === "each" && step.overDiff);
  }

  /** This pattern, and every one that it may hand work to. */
  get patterns(): Pattern[] {
    return this.#reach(true);
  }

  /** Every role that may speak in a run. */
  get allRoles(): Role[] {
    return unique(compact([...this.patterns.flatMap(({ roles }) => roles), this.finally]));
  }

  /** The next three leave out the teams that a router has yet to choose among. */
  get acts(): boolean {
    return this.#reach(false).some(({ roles }) => roles.some(canAct));
  }

  get edits(): boolean {
    return this.#reach(false).some(({ roles }) => roles.some(canEdit));
  }

  get mayChange(): boolean {
    return this.acts || this.#reach(false).some(({ hasRunStep }) => hasRunStep);
  }

  /** Whatever a router chooses. */
  get needsCopy(): boolean {
    return this.patterns.some(({ mayChange }) => mayChange);
  }

  /** A team that only reads runs neither the config's checks nor its set-up, and so needs no trust in them. */
  get usesChecks(): boolean {
    return this.needsCopy || this.patterns.some(({ askSteps }) => askSteps.some(({ verify }) => verify));
  }

  get mayReadDiff(): boolean {
    return this.patterns.some(({ readsDiff }) => readsDiff);
  }

  /** The team reads a diff, and neither changes nor runs anything. The diff can stand in for a request. */
  get onlyReviews(): boolean {
    return this.mayReadDiff && !this.usesChecks && !this.patterns.some(({ routes }) => routes);
  }

  #reach(pastRouters: boolean): Pattern[] {
    const found = new Set<Pattern>([this]);
    for (const { routes, uses } of found)
      for (const name of routes && !pastRouters ? [] : uses) found.add(patternNamed(this.catalog, name));
    return [...found];
  }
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

export function isRouter(step: Step): boolean {
  return step.kind === "ask" && step.returns === "pattern";
}

/** What each role of these steps is shown of the files: the team's own change, or the one under review. */
export function rolesShownChange(steps: readonly Step[], isReview = false): [Role, "work" | "review"][] {
  return steps.flatMap((step): [Role, "work" | "review"][] => {
    if (step.kind === "each") return rolesShownChange(step.steps, isReview || step.overDiff);
    if (step.kind !== "ask" || !(isReview || step.judges)) return [];
    return step.roles.map((role) => [role, isReview ? "review" : "work"]);
  });
}
