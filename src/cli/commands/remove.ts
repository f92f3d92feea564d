import { openRepo } from "../../git/repo.ts";
import { applyPlan } from "../../scaffold/apply.ts";
import { leftovers } from "../../scaffold/leftovers.ts";
import { planRemoval } from "../../scaffold/plan.ts";
import type { Context } from "../arguments.ts";
import { color, print, printJson } from "../output.ts";
import { planJson, printPlan } from "../plan-report.ts";

export function remove({ dir, json, dryRun }: Context & { dryRun?: boolean }): void {
  const repo = openRepo(dir);
  const plan = planRemoval(repo.root);
  const kept = leftovers(repo);
  if (!dryRun) applyPlan(repo.root, plan);
  if (json) return printJson({ ...planJson(plan), kept });

  printPlan(plan, dryRun);
  for (const { path, holds } of kept) print(`${color.dim("keep    ")} ${path}: ${holds}`);
  if (dryRun) print("\nThis was a dry run. Nothing was removed.");
}
