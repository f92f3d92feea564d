import { openRepo } from "../../git/repo.ts";
import { UserError } from "../../platform/errors.ts";
import { calibrate } from "../../queue/audit/calibration.ts";
import { noteReverts } from "../../queue/audit/reverts.ts";
import type { ReviewService } from "../../queue/service.ts";
import type { Context } from "../arguments.ts";
import { print, printJson, warn } from "../output.ts";
import { calibrationText } from "../review/calibration.ts";
import { itemJson } from "../review/items.ts";
import { configOf, openReviewService } from "../review/service.ts";

export async function audit(options: Context & { offline?: boolean }): Promise<void> {
  const reviewService = openReviewService(openRepo(options.dir));
  const rules = configOf(reviewService.repo).triage.apply;
  const checkedGitHub = !options.offline && (await checkGitHub(reviewService));
  const found = calibrate(reviewService.queue, rules);

  const mistakes = found.mistakes.map((item) => itemJson(item, reviewService.repo.root));
  if (options.json) return printJson({ ...found, mistakes, checkedGitHub });
  print(
    found.rows.length > 0 ? calibrationText(found) : "Nothing to audit yet. Run `agent-patterns triage`.",
  );
}

/** The history is worth showing even when GitHub cannot be reached. */
async function checkGitHub({ github, queue }: ReviewService): Promise<boolean> {
  try {
    await noteReverts(github, queue);
    return true;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    warn(`Recent reverts on GitHub are not counted. ${error.message}`);
    return false;
  }
}
