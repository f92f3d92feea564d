import { openProject } from "../../config/project.ts";
import { openRepo } from "../../git/repo.ts";
import { template } from "../../platform/templates.ts";
import { oneLine } from "../../platform/text.ts";
import { applyPlan } from "../../scaffold/apply.ts";
import { planExport } from "../../scaffold/export-claude.ts";
import type { Context } from "../arguments.ts";
import { color, print, printJson } from "../output.ts";
import { planJson, printPlan } from "../plan-report.ts";
import { wrap } from "../table.ts";

export function exportClaude({ dir, json, dryRun }: Context & { dryRun?: boolean }): void {
  const project = openProject(openRepo(dir));
  const plan = planExport(project);
  const notCarriedOver = [
    ...template("claude/not-carried-over.txt").trim().split("\n"),
    ...plan.lost.map(({ path, what }) => `In ${path}: ${what.join(", ")}.`),
  ];
  if (!dryRun) applyPlan(project.repo.root, plan);
  if (json) return printJson({ ...planJson(plan), notCarriedOver });

  printPlan(plan, dryRun);
  if (plan.changes.length === 0 && plan.notices.length === 0) print("Everything is up to date.");
  print("\nWhat does not carry over:");
  for (const line of notCarriedOver) print(wrap(`- ${oneLine(line)}`));
  if (dryRun) return print("\nThis was a dry run. Nothing was written.");
  const [lead] = plan.leads;
  if (lead) print(`\nStart a lead as the main agent: ${color.bold(`claude --agent ${lead}`)}`);
}
