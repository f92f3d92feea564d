import { configAt } from "../check/base-config.ts";
import { foreignChange } from "../check/range.ts";
import { commitOf } from "../git/git.ts";
import { onlyReviews } from "../patterns/pattern.ts";
import { UserError } from "../platform/errors.ts";
import { listOf } from "../platform/shape.ts";
import type { RunRequest } from "./request.ts";
import type { Runtime } from "./runtime.ts";
import { commandsOfProject, requireTrust } from "./trust.ts";

/**
 * Gives a review the checks of its base, so that its reviewers get evidence. Those run the change's code. If
 * that is not trusted, the review goes on without them, unless the person has asked for them.
 */
export async function withReviewChecks(request: RunRequest, runtime: Runtime): Promise<RunRequest> {
  const { team, source } = request;
  const { repo, catalog, config } = team.project;
  if (!onlyReviews(catalog, team.pattern)) return request;
  const head = commitOf(repo.root, "HEAD");
  const [base, tip] = [source.reviewBase ?? head, source.pull?.head ?? head];
  const { config: old, isDetected } = configAt(repo, base);
  const verify = isDetected && request.verify.length > 0 ? [] : listOf(old.verify);
  if (verify.length + request.verify.length === 0) return request;

  const { setup, copy, tests, checkMemory } = old;
  const project = { ...team.project, config: { ...config, verify, setup, copy, tests, checkMemory } };
  const checked = { ...request, team: { ...team, project, checksReview: true } };
  const foreign =
    base &&
    tip &&
    foreignChange(repo.root, base, tip, source.pull ? `pull request #${source.pull.number}` : "HEAD");
  try {
    await requireTrust(
      repo,
      [...commandsOfProject(checked.team), ...(foreign ? [foreign] : [])],
      request.trust,
      runtime,
    );
    return checked;
  } catch (error) {
    const isWanted = request.prove || request.verify.length > 0;
    if (isWanted || !(error instanceof UserError) || error.code !== "untrusted") throw error;
    runtime.ui.warn("The review goes on without running the tests. To run them, add --trust.");
    return request;
  }
}
