import type { Teams } from "../../../config/project.ts";
import { HOOK_TIMEOUT_SEC } from "../../../guard/agent-hooks.ts";
import { mostCalls } from "../../../patterns/bounds.ts";
import {
  type AskStep,
  allSteps,
  type Catalog,
  canAct,
  DONE,
  type Pattern,
  patternNamed,
  patternsUnder,
  type Role,
  rolesShownChange,
  rolesUnder,
  type Step,
  teamMayChange,
  UNRESOLVED,
} from "../../../patterns/pattern.ts";
import { fill } from "../../../platform/templates.ts";

/** All that the hooks know of a pattern. It is worked out once, at launch, so that they start fast. */
export interface LimitRules {
  /** By agent name. */
  roles: Record<string, RoleRule>;
  /** The pattern's `finally` role, and what a lead that forgot it is told. */
  finalRole?: { agent: string; reminder: string };
  /** What a judge is told in place of its facts. `{reason}` stands for why. */
  noFacts: string;
  /** How long a hook waits for the checks. It is under Copilot's limit, at which the call would go on untold. */
  patienceMs: number;
}

export interface RoleRule {
  cap?: { most: number; refusal: string };
  endings: Ending[];
  /** The change that is added to its prompt. */
  shown?: "work" | "review";
  /** Its pattern's limit of rounds. */
  rounds: number;
  /** It can change files. */
  acts: boolean;
}

/** A reply after which the team has nothing left to do. */
export interface Ending {
  /** Absent where the step offers no choice. */
  choice?: string;
  /** It ends one task, and so ends the work only if that task is the last. */
  ofTask: boolean;
}

// Copilot ignores a hook that has sent an agent back 8 times in a row, and the reminder may need one of them.
const MOST_ROUNDS = 7;

export function rulesOf({ catalog, config }: Teams, root: Pattern): LimitRules {
  const finalRole = root.finally?.agent;
  const say = (message: string, view: object): string =>
    fill(`${config.language}/${message}.md`, { finalRole, ...view }).trim();
  const calls = mostCalls(catalog, root.steps);
  const endings = endingsOf(catalog, root.steps, { doneEnds: true, ofTask: false });

  const capOf = (role: Role): RoleRule["cap"] => {
    const most = calls.get(role) ?? Number.POSITIVE_INFINITY;
    const limited = limitedStepsBeside(catalog, root, role);
    const own = limited.find((step) => asks(step, role));
    // A role that speaks once is in no loop. Asking it again, after a question say, is no runaway.
    if (most === Number.POSITIVE_INFINITY || (most <= 1 && !own)) return undefined;
    const target = (own ?? limited[0])?.else ?? UNRESOLVED;
    const instead = target !== UNRESOLVED && target;
    return { most, refusal: say("limit-reached", { agent: role.agent, most, instead }) };
  };
  const mayChange = patternsUnder(catalog, root).some((pattern) => teamMayChange(catalog, pattern));
  const shown = new Map(
    patternsUnder(catalog, root)
      .flatMap(({ steps }) => rolesShownChange(steps))
      .filter(([, change]) => change === "review" || mayChange),
  );
  const roles = rolesUnder(catalog, root).map((role): [string, RoleRule] => [
    role.agent,
    {
      cap: capOf(role),
      endings: endings.flatMap(([step, ending]) => (asks(step, role) ? [ending] : [])),
      shown: shown.get(role),
      acts: canAct(role),
      rounds: Math.min(
        MOST_ROUNDS,
        Math.max(1, ...limitedStepsBeside(catalog, root, role).map(({ max = 1 }) => max)),
      ),
    },
  ]);
  return {
    roles: Object.fromEntries(roles),
    noFacts: say("facts", { none: { error: "{reason}" } }),
    patienceMs: (HOOK_TIMEOUT_SEC - 60) * 1000,
    finalRole: finalRole ? { agent: finalRole, reminder: say("final-role-missing", {}) } : undefined,
  };
}

function asks(step: Step, role: Role): boolean {
  return step.kind === "ask" && step.roles.includes(role);
}

/** The steps with a `max` in the role's own pattern. */
function limitedStepsBeside(catalog: Catalog, root: Pattern, role: Role): Step[] {
  const home = patternsUnder(catalog, root).find(({ roles }) => roles.includes(role));
  return allSteps(home?.steps ?? []).filter(({ max }) => max !== undefined);
}

/** In a nested list, `done` only returns to the step around it, which may have more to follow. */
function endingsOf(
  catalog: Catalog,
  steps: readonly Step[],
  { doneEnds, ofTask }: { doneEnds: boolean; ofTask: boolean },
): [AskStep, Ending][] {
  return steps.flatMap((step): [AskStep, Ending][] => {
    if (step.kind === "run") return [];
    if (step.kind !== "ask") {
      const inner = step.kind === "each" ? step.steps : patternNamed(catalog, step.pattern).steps;
      const around = { doneEnds: doneEnds && step.next === DONE, ofTask: ofTask || step.kind === "each" };
      return endingsOf(catalog, inner, around);
    }
    const exits = step.choices.size > 0 ? [...step.choices] : [[undefined, step.next] as const];
    return exits.flatMap(([choice, target]): [AskStep, Ending][] => {
      if (target === UNRESOLVED) return [[step, { choice, ofTask: false }]];
      return target === DONE && doneEnds ? [[step, { choice, ofTask }]] : [];
    });
  });
}
