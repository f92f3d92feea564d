import { mostTurns } from "../../patterns/bounds.ts";
import { LIMITS } from "../../patterns/limits.ts";
import { count, plain } from "../../platform/text.ts";
import type { RunPlan } from "../../runs/plan.ts";
import { flowText } from "../flow-text.ts";
import { print, printJson } from "../output.ts";

/** What `run --dry-run` shows. */
export function preview(request: RunPlan, json = false): void {
  const { project, pattern } = request.team;
  const { maxTurns } = request.settings;
  const most = (tasks: number): number => mostTurns(project.catalog, pattern, tasks);
  const turnsPerTask = most(LIMITS.tasks) - most(LIMITS.tasks - 1);
  const { verify } = request.checks;
  if (json)
    return printJson({
      pattern: pattern.name,
      mostTurns: Math.min(maxTurns, most(LIMITS.tasks)),
      maxTurns,
      verify,
    });

  const bound =
    turnsPerTask === 0
      ? count(most(0), "turn")
      : `${count(most(1), "turn")} for a plan of one task, and up to ${turnsPerTask} more for each further task`;
  print(
    `${flowText(pattern)}\n\nAt most ${bound}. The run stops at ${count(maxTurns, "turn")} (--max-turns).`,
  );
  print(plain(`Verify: ${verify.join("; ") || "no command; add one with --verify"}`));
}
