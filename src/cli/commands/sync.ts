import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { openProject } from "../../config/project.ts";
import { openRepo } from "../../git/repo.ts";
import { UserError } from "../../platform/errors.ts";
import { withSlashes } from "../../platform/paths.ts";
import { applyPlan } from "../../scaffold/apply.ts";
import { planSync } from "../../scaffold/plan.ts";
import type { Side } from "../../scaffold/reconcile.ts";
import type { Context } from "../arguments.ts";
import { EXIT } from "../exit-codes.ts";
import { print, printJson } from "../output.ts";
import { hasConflict, planJson, printPlan } from "../plan-report.ts";

interface SyncOptions extends Context {
  check?: boolean;
  dryRun?: boolean;
  keep?: string[];
  take?: string[];
}

export function sync({ dir, json, check, dryRun, keep = [], take = [] }: SyncOptions): void {
  const { root } = openProject(openRepo(dir)).repo;
  // We print paths from the root, and a shell completes them from the current folder.
  const fromRoot = (path: string): string =>
    withSlashes(relative(root, existsSync(resolve(dir, path)) ? resolve(dir, path) : join(root, path)));
  const sides = new Map([
    ...keep.map((path): [string, Side] => [fromRoot(path), "yours"]),
    ...take.map((path): [string, Side] => [fromRoot(path), "ours"]),
  ]);
  const twice = keep.map(fromRoot).find((path) => sides.get(path) === "ours");
  if (twice !== undefined)
    throw new UserError({
      code: "usage",
      message: `${twice} is given to both --keep and --take.`,
      hint: "Choose one.",
    });

  const plan = planSync(root, { sides });
  const isStale = plan.changes.length > 0;
  if (!check && !dryRun) applyPlan(root, plan);
  if (hasConflict(plan) || (check && isStale)) process.exitCode = EXIT.error;
  if (json) return printJson(planJson(plan));

  printPlan(plan, dryRun);
  if (isStale && (check || dryRun))
    print("\nNothing was written. Run `agent-patterns sync` to make these changes.");
  if (!isStale && !hasConflict(plan)) print("Everything is up to date.");
}
