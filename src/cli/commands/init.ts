import { isAbsolute } from "node:path";
import { readPersonalConfig } from "../../config/personal.ts";
import { readConfigText } from "../../config/project.ts";
import { openRepo } from "../../git/repo.ts";
import { applyPlan } from "../../scaffold/apply.ts";
import { type InitChoices, planInit } from "../../scaffold/init.ts";
import type { Context } from "../arguments.ts";
import { printDetected } from "../detected-report.ts";
import { EXIT } from "../exit-codes.ts";
import { color, print, printJson, warn } from "../output.ts";
import { hasConflict, planJson, printPlan } from "../plan-report.ts";

type InitOptions = InitChoices & Context & { dryRun?: boolean };

const UNGUARDED =
  "\nWithout the teams, `copilot` can still push. To guard that too, run `agent-patterns init --guard`.";
const GUARDED = "\nA plain `copilot` is guarded too, once Copilot trusts this folder.";
const NEEDS_PACKAGE =
  "--package is needed: agent-patterns is not on npm, so no workflow or dev container can install it. Run `agent-patterns init --package <tarball or git URL>`.";
const HOLDS_DRAFTS =
  "\nThe workflow leaves each draft PR for you to approve. To have it open them, set `publish: draft`.";

export function init(options: InitOptions): void {
  const { root } = openRepo(options.dir);
  const isFirst = readConfigText(root) === undefined;
  const lang = options.lang ?? (isFirst ? readPersonalConfig(options.env).language : undefined);
  const plan = planInit(root, { ...options, lang });
  if (!options.dryRun) applyPlan(root, plan);
  if (hasConflict(plan)) process.exitCode = EXIT.error;
  if (plan.package && isAbsolute(plan.package))
    warn(`${plan.package} is outside the repo, so no container or workflow will find it. Commit a copy.`);
  if (plan.lacksPackage) warn(NEEDS_PACKAGE);
  if (options.json) return printJson({ ...planJson(plan), detected: plan.detected });

  printPlan(plan, options.dryRun);
  if (plan.detected) printDetected(plan.detected);
  if (options.dryRun) return print("\nThis was a dry run. Nothing was written.");
  if (hasConflict(plan)) return;
  if (plan.changes.length === 0) print("Everything is up to date.");
  if (options.actions && plan.holdsDrafts) print(HOLDS_DRAFTS);
  print(plan.guard === "always" ? GUARDED : UNGUARDED);
  const first = plan.patterns.includes("orchestrator") ? "orchestrator" : plan.patterns[0];
  if (!first) return;
  print(`\nCommit these files. Then work with the team in Copilot, or give it a request:`);
  // A project's own copy is not on PATH.
  const run = `${options.env.npm_command === "exec" ? "npx " : ""}agent-patterns run ${first}`;
  print(`  ${color.bold(run)}`);
  print(`  ${color.bold(`${run} "<request>"`)}`);
}
