// Works out once, at launch, all that the hooks need to know of a pattern, so that they start fast.

import { join } from "node:path";
import { HOOK_TIMEOUT_SEC } from "../../guard/hooks.ts";
import { makePrivateFolder, writeText } from "../../platform/files.ts";
import { quote, quoteForPowerShell } from "../../platform/shell.ts";
import { fill } from "../../platform/templates.ts";
import { maxCalls } from "../../teams/patterns/flow.ts";
import type { AskStep, Catalog, Pattern, Role, Step } from "../../teams/patterns/pattern.ts";
import * as patterns from "../../teams/patterns/pattern.ts";
import { canAct, DONE, UNRESOLVED } from "../../teams/patterns/pattern.ts";
import type { Teams } from "../../teams/project.ts";
import { type Hooks, shellHook } from "../command.ts";
import { copilotHome } from "../settings.ts";
import { type FinalReply, type LimitRules, type RoleRule, type Setup, talliesFolder } from "./hooks.ts";

type Led = { project: Teams; pattern: Pattern };

/** Works out all that the hooks need to know, and leaves it in `folder`. `run` is the session's own folder. */
export function writeSetup(folder: string, run: string, team: Led, model?: string): Setup {
  const { project: teams, pattern } = team;
  const rules = patternRules(teams, pattern);
  // The person can switch to another team with /agent.
  const own = pattern.patterns;
  const others = [...teams.catalog.values()].filter((each) => !own.includes(each));
  const roles = Object.assign({}, ...others.map((each) => patternRules(teams, each).roles), rules.roles);
  const setup = { ...rules, roles, folder, run, model, sessions: join(copilotHome(), "session-state") };
  makePrivateFolder(folder);
  writeText(join(folder, "setup.json"), JSON.stringify(setup));
  return setup;
}

/**
 * The hooks that hold a lead in Copilot's own UI to its pattern. Only two cost a start of Node.
 * What more hooks could report is read from the transcript, when it is needed.
 */
export function limitHooks(setup: Setup): Hooks {
  const patient = { timeoutSec: HOOK_TIMEOUT_SEC };
  const reply = JSON.stringify({ additionalContext: setup.handsOn });
  return {
    sessionStart: [
      { type: "command", bash: `printf %s ${quote(reply)}`, powershell: quoteForPowerShell(reply) },
    ],
    preToolUse: [{ ...shellHook(["lead", setup.folder], "task|write_agent"), ...patient }],
    agentStop: [{ ...shellHook(["lead", setup.folder], undefined, talliesFolder(setup)), ...patient }],
  };
}

// Copilot ignores a hook that has sent an agent back 8 times in a row, and the reminder may need one of them.
const MAX_ROUNDS = 7;

export function patternRules({ catalog, config }: Teams, root: Pattern): LimitRules {
  const finalRole = root.finally?.agent;
  const say = (message: string, view: object): string =>
    fill(`${config.language}/${message}.md`, { finalRole, ...view }).trim();
  const calls = maxCalls(catalog, root.steps);
  const endings = listEndings(catalog, root.steps);

  const capOf = (role: Role, limited: Step[]): RoleRule["cap"] => {
    const most = calls.get(role) ?? Infinity;
    const own = limited.find((step) => asks(step, role));
    // A role that speaks once is in no loop. Asking it again, after a question say, is no runaway.
    if (most === Infinity || (most <= 1 && !own)) return undefined;
    const target = (own ?? limited[0])?.else ?? UNRESOLVED;
    const instead = target !== UNRESOLVED && target;
    return { most, refusal: say("limit-reached", { agent: role.agent, most, instead }) };
  };

  const changes = root.patterns.flatMap(({ steps }) => patterns.rolesShownChange(steps));
  const shown = new Map(changes.filter(([, change]) => change === "review" || root.needsCopy));
  const ruleOf = (role: Role): RoleRule => {
    const home = root.patterns.find(({ roles }) => roles.includes(role));
    const limited = patterns.allSteps(home?.steps ?? []).filter(({ max }) => max !== undefined);
    const own = endings.flatMap(([step, ending]) => (asks(step, role) ? [ending] : []));
    const rounds = Math.min(MAX_ROUNDS, Math.max(1, ...limited.map(({ max = 1 }) => max)));
    const beside = home?.askSteps.flatMap(({ roles }) => (roles.includes(role) ? roles : [])) ?? [];
    const peers = beside.map(({ agent }) => agent).filter((agent) => agent !== role.agent);
    const hearsAll = role === root.finally || home?.spec.history === "full";
    const cap = capOf(role, limited);
    return { peers, hearsAll, cap, endings: own, shown: shown.get(role), acts: canAct(role), rounds };
  };
  const roles = root.allRoles.map((role) => [role.agent, ruleOf(role)]);
  return {
    roles: Object.fromEntries(roles),
    noFacts: say("facts", { none: { error: "{reason}" } }),
    handedOn: say("handed-on", {}),
    handsOn: say("handed-on", { toLead: true }),
    patienceMs: (HOOK_TIMEOUT_SEC - 60) * 1000,
    finalRole: finalRole ? { agent: finalRole, reminder: say("final-role-missing", {}) } : undefined,
  };
}

type StepEnd = [AskStep, FinalReply];

function asks(step: Step, role: Role): boolean {
  return step.kind === "ask" && step.roles.includes(role);
}

/** In a nested list, `done` only returns to the step around it, which may have more to follow. */
function listEndings(catalog: Catalog, steps: readonly Step[], doneEnds = true, ofTask = false): StepEnd[] {
  return steps.flatMap((step): StepEnd[] => {
    if (step.kind === "run") return [];
    if (step.kind !== "ask") {
      const inner = step.kind === "each" ? step.steps : patterns.patternNamed(catalog, step.pattern).steps;
      return listEndings(catalog, inner, doneEnds && step.next === DONE, ofTask || step.kind === "each");
    }
    const exits = step.choices.size > 0 ? [...step.choices] : [[undefined, step.next] as const];
    return exits.flatMap(([choice, target]): StepEnd[] => {
      if (target === UNRESOLVED) return [[step, { choice, ofTask: false }]];
      return target === DONE && doneEnds ? [[step, { choice, ofTask }]] : [];
    });
  });
}
