import { setMaxListeners } from "node:events";
import { canAct, DONE, patternNamed, type Role } from "../patterns/pattern.ts";
import { withinRunTime } from "./budget.ts";
import { resolvePendingEffects, verify } from "./commands.ts";
import { noteOfChecks } from "./notes.ts";
import type { Outcome, Run } from "./run.ts";
import { answerTurn } from "./turn.ts";
import { walkPattern } from "./walk.ts";
import { MOST_AT_ONCE, type Walk } from "./walk-state.ts";

const LAST_CHECK = "finally/verify";

/** Drives the run to its outcome. Any other stop is thrown, and driving again goes on from there. */
export function runEngine(given: Run): Promise<Outcome> {
  return withinRunTime(given.journal.state, given.settings, given.signal, async (signal) => {
    setMaxListeners(2 * MOST_AT_ONCE, signal);
    const run = { ...given, signal };
    const pattern = patternNamed(run.catalog, run.start.pattern);
    const { walk, exit, answer } = await walkPattern(run, pattern);
    let outcome = outcomeOf(exit.target === DONE ? await checkLastChanges(walk) : exit.reason, answer);

    if (pattern.finally) await takeFinalTurn(walk, pattern.finally, outcome);
    if (outcome.status === "passed") outcome = outcomeOf(await checkLastChanges(walk), answer);
    await resolvePendingEffects(run);
    return outcome;
  });
}

function outcomeOf(fault: string | undefined, answer?: string): Outcome {
  return { status: fault === undefined ? "passed" : "unresolved", reason: fault, answer };
}

async function takeFinalTurn(walk: Walk, role: Role, outcome: Outcome): Promise<void> {
  const key = `finally/${role.name}`;
  const place = { key, entry: key, role: role.name, agent: role.agent, step: "finally", round: 1 };
  await answerTurn(walk, { place, role, notes: walk.history, checks: [], outcome });
  walk.unverified = canAct(role);
}

/** Failing tests veto a pass even where the pattern has no judge after its last change. */
async function checkLastChanges(walk: Walk): Promise<string | undefined> {
  if (!walk.unverified) return undefined;
  const checks = await verify(walk.run, LAST_CHECK);
  walk.history.push(...noteOfChecks(LAST_CHECK, checks));
  walk.unverified = false;
  const failed = checks.find(({ exitCode }) => exitCode !== 0);
  return failed && `The team finished, but this verify command fails: ${failed.command}`;
}
