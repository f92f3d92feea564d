import { setMaxListeners } from "node:events";
import { canAct, type Pattern, patternNamed, type Role } from "../patterns/pattern.ts";
import { UserError } from "../platform/errors.ts";
import { withinRunTime } from "./budget.ts";
import { commitWork } from "./commit.ts";
import { currentTree } from "./files.ts";
import { walkToEnd } from "./gate.ts";
import { OldFailuresRemain } from "./old-failures.ts";
import { recheck } from "./recheck.ts";
import type { Outcome, Run } from "./run.ts";
import { setUpCopy } from "./setup.ts";
import { answerTurn } from "./turns/turn.ts";
import { resolvePendingEffects } from "./walk/commands.ts";
import { MOST_AT_ONCE, type Walk } from "./walk/state.ts";

// The person has to hear of these, whoever was speaking.
const STOPS = ["budget", "interrupted", "waiting", "in-doubt", "disk-full"];

/** Drives the run to its outcome. Any other stop is thrown, and driving again goes on from there. */
export function runEngine(given: Run): Promise<Outcome> {
  return withinRunTime(given.journal.state, given.settings, given.signal, async (signal) => {
    setMaxListeners(2 * MOST_AT_ONCE, signal);
    const run = { ...given, signal };
    const pattern = patternNamed(run.catalog, run.start.pattern);
    if (run.start.onlyChecks) return wrapUp(run, await recheck(run));
    // Otherwise it waits for a team that needs it: a router may choose one that only reads.
    if (run.start.commitsUnresolved) await setUpCopy(run);

    return wrapUp(run, await outcomeOf(run, pattern));
  });
}

async function outcomeOf(run: Run, pattern: Pattern): Promise<Outcome> {
  try {
    if (pattern.finally) {
      const { walk, outcome } = await walkToEnd(run, pattern, false);
      await takeFinalTurn(walk, pattern.finally, outcome);
      if (outcome.status !== "passed") return outcome;
    }
    // After a final role too, since the files may have changed while it spoke.
    return (await walkToEnd(run, pattern, true)).outcome;
  } catch (error) {
    if (error instanceof OldFailuresRemain) return error.outcome;
    throw error;
  }
}

async function takeFinalTurn(walk: Walk, role: Role, outcome: Outcome): Promise<void> {
  const key = `finally/${role.name}`;
  const place = { key, entry: key, role: role.name, agent: role.agent, step: "finally", round: 1 };
  try {
    await answerTurn(walk, { place, role, notes: walk.history, outcome, evidence: outcome.evidence });
  } catch (error) {
    // A failed Scribe turn must not fail the run.
    if (canAct(role) || !(error instanceof UserError) || STOPS.includes(error.code)) throw error;
    walk.run.journal.record({
      type: "noted",
      text: `The record has no account by ${role.name}. ${error.message}`,
    });
  }
}

/** Under `--worktree` unresolved work is committed too, so that its branch shows it. A secret never is. */
async function wrapUp(run: Run, outcome: Outcome): Promise<Outcome> {
  await resolvePendingEffects(run);
  const { start, copy, checker, journal } = run;
  const candidate = outcome.status === "unresolved" && start.commitsUnresolved && currentTree(run);
  if (!candidate || !copy || !checker) return outcome;
  try {
    const secrets = await checker.findSecrets(copy.workspace.baseline, candidate, start.language);
    if (secrets.length === 0) await commitWork(run, candidate);
  } catch (error) {
    if (!(error instanceof UserError) || STOPS.includes(error.code)) throw error;
    journal.record({ type: "noted", text: error.message });
  }
  return outcome;
}
