import { type CheckConfig, resolveChecks } from "../checks/resolve.ts";
import { isModelGiven, type PersonalConfig, readPersonalConfig } from "../config/personal.ts";
import { Branches, remotesOf } from "../git/branches.ts";
import { commitOf } from "../git/git.ts";
import { unpushedCommits } from "../git/prior-commits.ts";
import type { Repo } from "../git/repo.ts";
import { canEdit, hasRunStep, onlyReviews, patternsUnder, rolesUnder } from "../patterns/pattern.ts";
import { misuse, UserError } from "../platform/errors.ts";
import { count, someOf } from "../platform/text.ts";
import { foreignChange } from "./range.ts";
import type { RunRequest } from "./request.ts";
import { mayChange, usesChecks } from "./team.ts";
import type { RepoCommand } from "./trust.ts";

/** A request with its defaults and its checks. `--dry-run` prints it, and a run starts from it. */
export interface RunPlan extends RunRequest {
  checks: CheckConfig;
  /** What the person has to trust before the checks can run. */
  supplied: RepoCommand[];
  /** What the person is told at the start, and again with the result. */
  notices: string[];
  /** For what the repo's config leaves open. */
  personal?: PersonalConfig;
}

/** Makes every refusal that needs no question. It writes nothing. */
export function planRun(request: RunRequest, env: NodeJS.ProcessEnv): RunPlan {
  const personal = readPersonalConfig(env);
  const { settings, source, team } = request;
  const { repo, config } = team.project;
  refuseBranch(request);
  refuseAttempts(request);
  const { checks, supplied } = checksFor(request, env);
  if (request.prove && checks.verify.length === 0)
    throw misuse("--prove needs a check to run.", 'Add --verify "<your test command>".');
  // Naming a branch is asking for one.
  const worktree = request.worktree || (settings.branch !== undefined && !settings.pr);
  const commit = source.commit ?? commitOf(repo.root, "HEAD");
  const opensDraft = settings.pr && mayChange(team);
  if ((worktree || opensDraft) && !commit)
    throw new UserError({
      code: "no-commit",
      message: `${request.attempts ? "--attempts" : settings.pr ? "--pr" : "--worktree"} needs a commit to start from.`,
      hint: "Make a first commit.",
    });
  return {
    ...request,
    worktree,
    checks,
    supplied,
    notices: [
      ...(source.notices ?? []),
      ...(opensDraft && commit && !source.pull ? ownCommitsNotice(repo, commit) : []),
    ],
    personal: { ...personal, model: isModelGiven(env, settings.passed) ? undefined : personal.model },
    settings: {
      branch: config.branch ?? personal.branch,
      signoff: config.signoff ?? personal.signoff,
      maxTokens: personal.maxTokens,
      ...settings,
    },
  };
}

function checksFor(
  { team, source, dir, verify, protect }: RunRequest,
  env: NodeJS.ProcessEnv,
): Pick<RunPlan, "checks" | "supplied"> {
  const { repo, catalog } = team.project;
  const isReview = onlyReviews(catalog, team.pattern);
  const head = isReview || source.untrusted?.length ? commitOf(repo.root, "HEAD") : undefined;
  const [base, tip] = [source.reviewBase ?? head, source.pull?.head ?? head];
  // A review takes its checks from the base of the change, and not from the files under review.
  const choice = {
    at: isReview ? base : undefined,
    dir,
    verify,
    protect,
    onlyGiven: !isReview && !usesChecks(team),
  };
  const { config, supplied } = resolveChecks(repo, choice, env);
  if (isReview && config.verify.length === 0) return { checks: config, supplied: [] };
  const name = source.pull ? `pull request #${source.pull.number}` : "HEAD";
  const foreign = head && base && tip ? foreignChange(repo.root, base, tip, name) : undefined;
  return {
    checks: { ...config, isForeign: foreign && true },
    supplied: [...supplied, ...(isReview && foreign ? [foreign] : [])],
  };
}

function ownCommitsNotice({ root }: Repo, commit: string): string[] {
  const own = remotesOf(root).length > 0 ? unpushedCommits(root, "HEAD", [commit]) : [];
  if (own.length === 0) return [];
  const subjects = someOf(
    own.map(({ subject }) => `"${subject}"`),
    3,
  );
  return [
    `The run starts from ${count(own.length, "commit")} of yours that the remote does not have: ${subjects}. Its draft would push them too, so it will wait for approval by its id. To leave them out, give the remote's branch as --base.`,
  ];
}

function refuseBranch({ settings: { branch }, source, team }: RunRequest): void {
  if (branch && source.pull)
    throw misuse("--branch cannot be used with --on-pr.", "A pull request has its own branch.");
  if (branch && new Branches(team.project.repo.root).tip(`refs/heads/${branch}`))
    throw misuse(
      `There is already a branch named ${branch}.`,
      `Choose another name. To build on that branch, use --base ${branch}.`,
    );
}

function refuseAttempts({ team, plan, attempts }: RunRequest): void {
  const { catalog } = team.project;
  if (!attempts) return;
  if (plan)
    throw misuse(
      "--attempts cannot be used with --plan: each attempt would have a plan of its own.",
      "Put the plan in the request.",
    );
  if (
    !rolesUnder(catalog, team.pattern).some(canEdit) ||
    patternsUnder(catalog, team.pattern).some(hasRunStep)
  )
    throw misuse(
      `--attempts is for a team that edits files and has no \`run:\` step, unlike ${team.pattern.name}.`,
      "Try it with solo.",
    );
}
