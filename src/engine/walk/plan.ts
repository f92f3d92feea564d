import type { Answer } from "../../journal/events.ts";
import { type AskStep, allSteps, canAct, type Role, type Step } from "../../patterns/pattern.ts";
import { commandLine } from "../../platform/shell.ts";
import { askOrWait } from "../question.ts";
import { askRoles } from "./ask.ts";
import type { Scope } from "./scope.ts";
import type { Walk } from "./state.ts";

const PLAN_STEP = "plan-first";

/** An author as it is while it only plans: the same prompt, with no tool that changes anything. */
export function asPlanner(role: Role): Role {
  return { ...role, agent: `plan-${role.agent}`, tools: ["read", "search"], rubric: {} };
}

export function stepActs(step: Step): boolean {
  return allSteps([step]).some(
    (each) => each.kind === "run" || (each.kind === "ask" && each.roles.some(canAct)),
  );
}

/** Under `--plan`, holds the first step that can change anything until the person has approved the plan. */
export async function requireApproval(walk: Walk, next: Step, scope: Scope): Promise<void> {
  const { run } = walk;
  const { turns, approved } = run.journal.state;
  const hint = `Approve it with \`agent-patterns resume ${run.start.id} --approve\`, or correct it with \`agent-patterns say ${run.start.id} "…"\`.`;
  const planning = walk.planning ?? (await planFirst(walk, next, scope));
  if (!planning) {
    const commands = allSteps([next]).flatMap((step) =>
      step.kind === "run" ? `$ ${commandLine(step.command)}` : [],
    );
    while (!approved.has(PLAN_STEP))
      await askOrWait(run, { kind: "plan", id: PLAN_STEP, text: commands.join("\n") }, hint);
    return;
  }

  const { step, entry: first } = planning;
  let entry = first;
  for (let revision = 1; ; revision++) {
    const spoken = [...turns.values()].filter((turn) => turn.entry === entry.key);
    const id = spoken[0]?.key ?? entry.key;
    const text = spoken.map(({ answer }) => planText(answer)).join("\n\n");
    if (!approved.has(id) && turns.get(id)?.correction === undefined)
      await askOrWait(run, { kind: "plan", id, text }, hint);
    if (approved.has(id)) return;
    entry = { ...first, key: `${first.key}/revised#${revision}` };
    await askRoles(walk, step, entry, "plan");
  }
}

/** A team with no planning role has its first author plan. */
async function planFirst(walk: Walk, next: Step, scope: Scope): Promise<Walk["planning"]> {
  const asks = allSteps([next, ...scope.steps]).filter((step) => step.kind === "ask");
  const [author] = asks.flatMap(({ roles }) => roles.filter(canAct));
  if (!author) return undefined;
  const step: AskStep = {
    ...next,
    kind: "ask",
    name: PLAN_STEP,
    roles: [asPlanner(author)],
    choices: new Map(),
    passing: [],
    verify: false,
    judges: false,
    returns: undefined,
  };
  const entry = { scope, key: `${scope.prefix}${PLAN_STEP}#1`, round: 1 };
  await askRoles(walk, step, entry, "plan");
  return { step, entry };
}

function planText(answer: Answer | undefined): string {
  const tasks = (answer?.tasks ?? []).map(
    ({ id, task, after }) => `- ${id}: ${task}${after.length > 0 ? ` (after ${after.join(", ")})` : ""}`,
  );
  return [answer?.text, tasks.join("\n")].filter(Boolean).join("\n\n");
}
