import { setMaxListeners } from "node:events";
import { canAct, patternNamed, type Role } from "../patterns/pattern.ts";
import { UserError } from "../platform/errors.ts";
import { withinRunTime } from "./budget.ts";
import { setUpWorktree } from "./evidence/setup.ts";
import { commitUnlessMixed, walkToEnd } from "./gate.ts";
import type { Outcome, Run } from "./run.ts";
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
    const inWorktree = run.checkout.workspace.branch !== undefined;
    await setUpWorktree(run);

    if (pattern.finally) {
      const { walk, outcome } = await walkToEnd(run, pattern, false);
      await takeFinalTurn(walk, pattern.finally, outcome);
      if (outcome.status !== "passed") return wrapUp(run, outcome);
    }
    // After a final role too, since the files may have changed while it spoke.
    return wrapUp(run, (await walkToEnd(run, pattern, inWorktree || run.settings.pr)).outcome);
  });
}

async function takeFinalTurn(walk: Walk, role: Role, outcome: Outcome): Promise<void> {
  const key = `finally/${role.name}`;
  const place = { key, entry: key, role: role.name, agent: role.agent, step: "finally", round: 1 };
  try {
    await answerTurn(walk, { place, role, notes: walk.history, outcome, evidence: outcome.evidence });
  } catch (error) {
    // An account is not worth the work that it is about.
    if (canAct(role) || !(error instanceof UserError) || STOPS.includes(error.code)) throw error;
    walk.run.checkout.forget();
    walk.run.journal.record({
      type: "noted",
      text: `The record has no account by ${role.name}. ${error.message}`,
    });
  }
}

/** Unresolved work in a worktree is committed too, so that its branch shows it. */
async function wrapUp(run: Run, outcome: Outcome): Promise<Outcome> {
  await resolvePendingEffects(run);
  const tree = outcome.status === "unresolved" && run.checkout.workspace.branch && run.changes.look()?.tree;
  try {
    if (tree) await commitUnlessMixed(run, tree);
  } catch (error) {
    if (!(error instanceof UserError) || STOPS.includes(error.code)) throw error;
    run.journal.record({ type: "noted", text: error.message });
  }
  return outcome;
}
