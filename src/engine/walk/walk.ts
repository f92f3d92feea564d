import { stepNamed } from "../../patterns/flow.ts";
import {
  DONE,
  isEnd,
  type Pattern,
  patternNamed,
  type RunStep,
  type Step,
  teamEdits,
  teamMayChange,
  UNRESOLVED,
  type UseStep,
} from "../../patterns/pattern.ts";
import { runBaseline } from "../evidence.ts";
import { noteOfCommand } from "../prompts/notes.ts";
import type { Run } from "../run.ts";
import { setUpCopy } from "../setup.ts";
import { walkAsk } from "./ask.ts";
import { runStep } from "./commands.ts";
import { walkEach } from "./each.ts";
import { requireApproval, stepActs } from "./plan.ts";
import { openScope, ownNotes, remember, type Scope, visibleNotes } from "./scope.ts";
import { type Entry, type Exit, newWalk, type Walk } from "./state.ts";

/** Walks the pattern to its end. It decides everything from what is journaled, and nothing from timing. */
export async function walkPattern(
  run: Run,
  pattern: Pattern,
): Promise<{ walk: Walk; exit: Exit; answer?: string }> {
  const walk: Walk = newWalk(run, (scope) => walkSteps(walk, scope));
  await enterTeam(walk, pattern);
  const scope = openScope({ pattern, steps: pattern.steps, prefix: "", inherited: [] });
  return { walk, exit: await walkSteps(walk, scope), answer: scope.answer };
}

/** The checks run before any model call of a team that can change files. */
async function enterTeam(walk: Walk, pattern: Pattern): Promise<void> {
  const { catalog } = walk.run;
  walk.edits ||= teamEdits(catalog, pattern);
  walk.mayChange ||= teamMayChange(catalog, pattern);
  if (!walk.mayChange) return;
  await setUpCopy(walk.run);
  await runBaseline(walk.run);
}

/** Follows the steps until one leads to an end, or to a step of the enclosing list. */
async function walkSteps(walk: Walk, scope: Scope): Promise<Exit> {
  let exit: Exit = { target: scope.steps[0]?.name ?? DONE };
  for (;;) {
    const step = isEnd(exit.target) ? undefined : stepNamed(scope.steps, exit.target);
    if (!step) return exit;
    const round = (scope.entries.get(step) ?? 0) + 1;
    if (step.max !== undefined && round > step.max) {
      exit = { target: step.else, reason: `"${step.name}" reached its limit of ${step.max}.` };
      continue;
    }
    if (walk.run.start.plan && !walk.hasActed && !scope.task && stepActs(step))
      await requireApproval(walk, step, scope);
    scope.entries.set(step, round);
    const key = `${scope.prefix}${step.name}#${round}`;
    exit = await enter(walk, step, { scope, key, round });
    if (exit.target === UNRESOLVED) exit.reason ??= `"${step.name}" ended the work without a pass.`;
  }
}

function enter(walk: Walk, step: Step, entry: Entry): Promise<Exit> {
  switch (step.kind) {
    case "ask":
      return walkAsk(walk, step, entry);
    case "each":
      return walkEach(walk, step, entry);
    case "use":
      return walkUse(walk, step, entry);
    case "run":
      return walkRun(walk, step, entry);
  }
}

async function walkUse(walk: Walk, step: UseStep, { scope, key }: Entry): Promise<Exit> {
  const pattern = patternNamed(walk.run.catalog, step.pattern);
  walk.run.authorize(pattern);
  await enterTeam(walk, pattern);
  const inner = openScope({
    pattern,
    steps: pattern.steps,
    prefix: `${key}/`,
    task: scope.task,
    since: scope.since,
    inherited: visibleNotes(scope),
  });
  const { target, reason } = await walkSteps(walk, inner);
  remember(scope, step, key, ownNotes(inner));
  scope.answer = inner.answer ?? scope.answer;
  return target === DONE
    ? { target: step.choices.get("pass") ?? step.next }
    : { target: step.choices.get("fail") ?? UNRESOLVED, reason };
}

async function walkRun(walk: Walk, step: RunStep, { scope, key }: Entry): Promise<Exit> {
  const result = await runStep(walk.run, key, step);
  const note = noteOfCommand(key, step.command, result);
  remember(scope, step, key, [note]);
  walk.history.push(note);
  walk.hasActed = true;
  return { target: step.choices.get(result.exitCode === 0 ? "pass" : "fail") ?? step.next };
}
