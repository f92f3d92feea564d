import { basename } from "node:path";
import { Branches, currentBranch, isAncestor } from "../../git/branches.ts";
import { commitOf } from "../../git/git.ts";
import { copiesAmong, priorTipsIn, type Unpushed, unpushedCommits } from "../../git/prior-commits.ts";
import { pullRef } from "../../git/pull-refs.ts";
import type { PullTarget } from "../../git/pull-target.ts";
import { GUARD_VARIABLE } from "../../guard/marker.ts";
import { UserError } from "../../platform/errors.ts";
import { inert, inertMarkdown } from "../../platform/markdown.ts";
import { redactor } from "../../platform/secrets.ts";
import { oneLine, plain, shorten } from "../../platform/text.ts";
import { type Draft, newId, now } from "../events.ts";
import { type DraftItem, isDraft } from "../item.ts";
import type { Queue } from "../queue.ts";
import { fittedBody } from "./body.ts";
import { type Commit, commitsOf } from "./changes.ts";

export interface DraftRequest
  extends Partial<Omit<Draft, "type" | "id" | "at" | "launch" | "imported" | "ownCommits" | "describes">> {
  /** How a missing title or body is made from the commits. */
  fill?: "first" | "verbose";
}

// GitHub refuses a longer one.
const LONGEST_TITLE = 256;

/** Pins a request to a commit, by default its branch's present one, with no network. `launch` is the folder of its journal. */
export function draftOf(root: string, request: DraftRequest, launch?: string): Draft {
  const branch = request.branch ?? currentBranch(root);
  const makeBranch = "Make a branch first, with `git switch -c <name>`, commit there, and ask again.";
  if (branch === undefined) throw refusal("HEAD is not on a branch.", makeBranch);
  const branches = new Branches(root);
  const base = request.base || branches.setting(`branch.${branch}.gh-merge-base`);
  if (branch === branches.default) throw refusal(`${branch} is the default branch.`, makeBranch);
  if (branch === base) throw refusal(`${branch} cannot be its own base.`, makeBranch);

  const commit = request.commit ?? commitOf(root, `refs/heads/${branch}`);
  if (!commit) throw refusal(`There is no commit on a branch named ${branch}.`, makeBranch);
  const { startedFrom, closes, concerns, needsPerson, passed } = request;
  const pull = request.pull && beneath(root, request.pull, branch, commit);
  if (!pull && base && !branches.baseCommit(branch, base)) {
    throw refusal(`There is no branch ${base} to use as the base.`, "Fetch it, or leave --base out.");
  }
  const commits = commitsOf(root, { branch, commit, base, pull });
  if (commits.length === 0) {
    throw refusal(
      `${branch} has no commit that ${pull?.url ?? "its base"} lacks.`,
      "Commit your work, then ask again.",
    );
  }

  const filled = describe(branch, commits, request.fill);
  const tips = [...(startedFrom ? [startedFrom] : []), ...priorTipsIn(process.env[GUARD_VARIABLE])];
  const unpushed = (revisions: string[]): Unpushed[] =>
    unpushedCommits(root, branch, pull ? [...revisions, `^${pull.head}`] : revisions);
  const originals = tips.length > 0 ? unpushed(tips) : [];
  const ownCommits = originals.length > 0 ? copiesAmong(unpushed([commit]), originals) : [];
  const staysOpen = closes && base && base !== branches.default ? true : undefined;
  const redact = redactor(process.env);
  return {
    type: "drafted",
    id: newId(),
    at: now(),
    branch,
    commit,
    base,
    into: request.into,
    title: shorten(inert(oneLine(redact(request.title?.trim() || filled.title))), LONGEST_TITLE),
    body: fittedBody(inertMarkdown(plain(redact(request.body ?? filled.body))), closes, staysOpen),
    flags: request.flags ?? [],
    launch: launch && basename(launch),
    concerns: concerns?.map(({ code, message }) => ({ code, message: redact(message) })),
    needsPerson: needsPerson && redact(needsPerson),
    passed,
    startedFrom,
    ownCommits: ownCommits.length > 0 ? ownCommits : undefined,
    closes,
    staysOpen,
    pull,
  };
}

export function draftsOfLaunch(queue: Queue, launch: string): DraftItem[] {
  return [...queue.items.values()].filter(isDraft).filter(({ draft }) => draft.launch === basename(launch));
}

/** The pull request with the latest of its known heads that the commit is on top of: we may have added to it since. */
function beneath(root: string, pull: PullTarget, branch: string, commit: string): PullTarget {
  const heads = [pull.head, commitOf(root, pullRef(pull.number, "head")) ?? pull.head];
  const [first, second] = heads.filter((head) => isAncestor(root, head, commit));
  if (!first)
    throw refusal(`${branch} is not on top of ${pull.url}.`, `Rebase it on ${heads[1]}, then ask again.`);
  return { ...pull, head: second && !isAncestor(root, second, first) ? second : first };
}

/** The title and body that gh's `--fill` flags would give. */
function describe(
  branch: string,
  commits: Commit[],
  fill: DraftRequest["fill"],
): Pick<Draft, "title" | "body"> {
  const [first] = commits;
  if (first && (commits.length === 1 || fill === "first")) {
    return { title: first.subject || branch, body: first.body };
  }
  const entries = commits.map(({ subject, body }) =>
    fill === "verbose" && body ? `- ${subject}\n\n${body.replace(/^(?=.)/gm, "  ")}\n` : `- ${subject}`,
  );
  return { title: branch.replace(/[-_]/g, " "), body: entries.join("\n") };
}

function refusal(fault: string, hint: string): UserError {
  return new UserError({ code: "no-draft", message: `No draft was queued. ${fault}`, hint });
}
