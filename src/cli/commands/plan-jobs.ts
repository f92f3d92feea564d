import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { installedPattern, openProject } from "../../config/project.ts";
import { openRepo } from "../../git/repo.ts";
import { parseJsonc } from "../../platform/jsonc.ts";
import { actionsEvent, planJobs } from "../../triage/jobs.ts";
import type { Context } from "../arguments.ts";
import { note, print, printJson } from "../output.ts";
import { openReviewService } from "../review/service.ts";
import { skipLines } from "../review/skips.ts";

export async function plan({ dir, json }: Context, [file = ""]: string[]): Promise<void> {
  const project = openProject(openRepo(dir), []);
  const event = parseJsonc(file, readFileSync(resolve(dir, file), "utf8"), actionsEvent);
  const planned = await planJobs(openReviewService(project.repo), project.config.triage, event);
  // A label or an input can say anything. Only an installed pattern's name may reach the matrix.
  for (const { pattern } of planned.jobs) if (pattern) installedPattern(project, pattern);

  if (json) return printJson(planned);
  if (planned.ignored) note(`The event is ignored. ${planned.ignored}`);
  for (const line of skipLines(planned.skipped)) note(line);
  print(`jobs=${JSON.stringify(planned.jobs)}`);
}
