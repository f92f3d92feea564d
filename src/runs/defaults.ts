import { isModelGiven, readPersonalConfig } from "../config/personal.ts";
import { Branches } from "../git/branches.ts";
import { misuse } from "../platform/errors.ts";
import type { RunRequest } from "./request.ts";

/** The request with the config's defaults, and then the person's own, where the command line has none. */
export function withDefaults(request: RunRequest, env: NodeJS.ProcessEnv): RunRequest {
  const personal = readPersonalConfig(env);
  const { settings, source, team } = request;
  const { repo, config } = team.project;
  const { branch } = settings;
  if (branch && source.pull)
    throw misuse("--branch cannot be used with --on-pr.", "A pull request has its own branch.");
  if (branch && new Branches(repo.root).tip(`refs/heads/${branch}`))
    throw misuse(
      `There is already a branch named ${branch}.`,
      `Choose another name. To build on that branch, use --base ${branch}.`,
    );
  return {
    ...request,
    // Naming a branch is asking for one.
    worktree: request.worktree || (branch !== undefined && !settings.pr),
    personal: { ...personal, model: isModelGiven(env, settings.passed) ? undefined : personal.model },
    settings: {
      branch: config.branch ?? personal.branch,
      signoff: config.signoff ?? personal.signoff,
      maxTokens: personal.maxTokens,
      ...settings,
    },
  };
}
