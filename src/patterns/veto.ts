import { stepNamed, targetsOf } from "./flow.ts";
import { type AskStep, canEdit, DONE, type Step, UNRESOLVED } from "./pattern.ts";

/** A list of steps, the step in it that is being asked about, and the same for the list around it. */
interface Position {
  steps: readonly Step[];
  step: Step;
  outer?: Position;
}

/** Works out, from the flow and not from their names, which choices pass and what a veto turns them into. */
export function markPasses(steps: readonly Step[], outer?: Position): void {
  for (const step of steps) {
    if (step.kind === "each") markPasses(step.steps, { steps, step, outer });
    if (step.kind === "ask") Object.assign(step, passesOf(step, { steps, step, outer }));
  }
}

function passesOf({ choices }: AskStep, position: Position): Pick<AskStep, "passing" | "vetoTo"> {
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
    return (
      !isPass(target) &&
      ((edits && (hasPass || back.length === 0)) || (back.length === 0 && choices.get("fail") === target))
    );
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
  if (target === DONE || target === UNRESOLVED) return target === DONE;
  const step = stepNamed(position.steps, target);
  if (!step) return position.outer !== undefined && canFinish(target, position.outer, seen);
  if (step === position.step || seen.has(step)) return false;
  seen.add(step);
  return targetsOf(step).some((next) => canFinish(next, position, seen));
}
