import { basename } from "node:path";
import { baseCommitOf, currentBranch, defaultBranchOf, setting } from "../../git/branches.ts";
import { commitOf } from "../../git/git.ts";
import { UserError } from "../../platform/errors.ts";
import { redactor } from "../../platform/secrets.ts";
import { oneLine, plain, shorten } from "../../platform/text.ts";
import { type Draft, newId, now } from "../events.ts";
import { type DraftItem, isDraft } from "../item.ts";
import type { Queue } from "../queue.ts";
import { type Commit, commitsOf } from "./changes.ts";

export interface DraftRequest
  extends Partial<Pick<Draft, "branch" | "commit" | "base" | "into" | "title" | "body" | "flags">> {
  /** How a missing title or body is made from the commits. */
  fill?: "first" | "verbose";
}

// GitHub refuses longer ones.
const LONGEST_TITLE = 256;
const LONGEST_BODY = 65_536;

/** Pins a request to a commit, by default its branch's present one, with no network. `launch` is the folder of its journal. */
export function draftOf(root: string, request: DraftRequest, launch?: string): Draft {
  const branch = request.branch ?? currentBranch(root);
  const makeBranch = "Make a branch first, with `git switch -c <name>`, commit there, and ask again.";
  if (branch === undefined) throw refusal("HEAD is not on a branch.", makeBranch);
  const base = request.base || setting(root, `branch.${branch}.gh-merge-base`);
  if (branch === defaultBranchOf(root)) throw refusal(`${branch} is the default branch.`, makeBranch);
  if (branch === base) throw refusal(`${branch} cannot be its own base.`, makeBranch);

  const commit = request.commit ?? commitOf(root, `refs/heads/${branch}`);
  if (!commit) throw refusal(`There is no commit on a branch named ${branch}.`, makeBranch);
  if (base && !baseCommitOf(root, branch, base)) {
    throw refusal(`There is no branch ${base} to use as the base.`, "Fetch it, or leave --base out.");
  }
  const commits = commitsOf(root, { branch, commit, base });
  if (commits.length === 0) {
    throw refusal(`${branch} has no commit that its base lacks.`, "Commit your work, then ask again.");
  }

  const filled = describe(branch, commits, request.fill);
  const redact = redactor(process.env);
  return {
    type: "drafted",
    id: newId(),
    at: now(),
    branch,
    commit,
    base,
    into: request.into,
    title: shorten(oneLine(redact(request.title?.trim() || filled.title)), LONGEST_TITLE),
    body: shorten(plain(redact(request.body ?? filled.body)), LONGEST_BODY),
    flags: request.flags ?? [],
    launch: launch && basename(launch),
  };
}

export function draftsOfLaunch(queue: Queue, launch: string): DraftItem[] {
  return [...queue.items.values()].filter(isDraft).filter(({ draft }) => draft.launch === basename(launch));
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
