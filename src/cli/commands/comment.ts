import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { openProject } from "../../config/project.ts";
import { openRepo } from "../../git/repo.ts";
import { parseJsonc } from "../../platform/jsonc.ts";
import { count } from "../../platform/text.ts";
import { refuseUnderGuard } from "../../queue/service.ts";
import { actionsEvent } from "../../triage/jobs.ts";
import { commentOnOutcomes } from "../../triage/outcomes.ts";
import type { Context } from "../arguments.ts";
import { print, printJson } from "../output.ts";
import { openReviewService } from "../review/service.ts";

export async function comment(
  { dir, json, log }: Context & { log?: string },
  [file = "", folder = ""]: string[],
): Promise<void> {
  refuseUnderGuard();
  const project = openProject(openRepo(dir), []);
  const event = parseJsonc(file, readFileSync(resolve(dir, file), "utf8"), actionsEvent);
  const outcomes = { event, folder: resolve(dir, folder), log };
  const issues = await commentOnOutcomes(openReviewService(project.repo), project, outcomes);
  if (json) return printJson({ issues });
  print(`Commented on ${count(issues.length, "issue")}.`);
}
