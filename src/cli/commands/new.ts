import { openProject } from "../../config/project.ts";
import { openRepo } from "../../git/repo.ts";
import { applyPlan } from "../../scaffold/apply.ts";
import { planNewPattern } from "../../scaffold/new-pattern.ts";
import type { Context } from "../arguments.ts";
import { color, print, printJson } from "../output.ts";
import { planJson, printPlan } from "../plan-report.ts";

interface NewOptions extends Context {
  from?: string;
  dryRun?: boolean;
}

export function newPattern({ dir, json, from, dryRun }: NewOptions, [typed = ""]: string[]): void {
  const name = typed.normalize("NFC");
  const project = openProject(openRepo(dir));
  const plan = planNewPattern(project, name, from?.normalize("NFC"));
  if (!dryRun) applyPlan(project.repo.root, plan);
  if (json) return printJson(planJson(plan));

  printPlan(plan, dryRun);
  if (dryRun) return print("\nThis was a dry run. Nothing was written.");
  print("\nEdit the flow and the prompts. Then generate the agents, and run the team:");
  print(`  ${color.bold("agent-patterns sync")}`);
  print(`  ${color.bold(`agent-patterns run ${name}`)}`);
}
