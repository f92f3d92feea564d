import { resolveBase } from "../git/base.ts";
import { branchesWith, defaultBranchOf, isAncestor, remotesOf, setting } from "../git/branches.ts";
import { askGit, commitOf } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { misuse, UserError } from "../platform/errors.ts";
import { someOf } from "../platform/text.ts";

/** The two ends of a change. */
export interface CommitRange {
  /** Absent in a repository with no commit. */
  base?: string;
  tip?: string;
  /** The latest commit of the branch that the change is for, if it has moved on since `base`. */
  target?: { commit: string; name: string };
  /** The change also has the person's uncommitted files. */
  isWorkTree: boolean;
  /** Set if it is not the person's own: what they are asked to trust. */
  foreign?: { from: string; text: string };
}

export async function findRange(
  repo: Repo,
  given: { ref?: string; base?: string; onPr?: string },
): Promise<CommitRange> {
  const { root } = repo;
  const { ref, onPr } = given;
  if (onPr !== undefined) {
    if (ref !== undefined || given.base !== undefined)
      throw misuse(
        "--on-pr cannot be used with a ref or --base.",
        "A pull request has its own branch and base.",
      );
    const { readPullRange } = await import("../github/sources/pull.ts");
    const { number, mergeBase, head, target } = await readPullRange(repo, onPr);
    return {
      base: mergeBase,
      tip: head,
      target: target.commit === mergeBase ? undefined : target,
      isWorkTree: false,
      foreign: foreignChange(root, mergeBase, head, `pull request #${number}`),
    };
  }
  const tip = ref === undefined ? commitOf(root, "HEAD") : (commitOf(root, ref) ?? onRemote(root, ref)[0]);
  if (ref !== undefined && !tip)
    throw misuse(`${ref} names no branch, tag or commit.`, "Check the name, or run `git fetch` first.");
  const { base, target } = tip ? baseOf(root, tip, given.base) : {};
  return {
    base,
    tip,
    target,
    isWorkTree: ref === undefined,
    foreign: tip && base ? foreignChange(root, base, tip, ref ?? "HEAD") : undefined,
  };
}

/** Anybody can write the person's address into a commit, so it must also be on a branch of theirs. */
export function foreignChange(root: string, base: string, tip: string, name: string): CommitRange["foreign"] {
  const published = onRemote(root, defaultBranchOf(root));
  const authors = (
    askGit(root, ["log", "--no-show-signature", "--format=%ae", tip, "--not", base, ...published, "--"]) ??
    "?"
  )
    .split("\n")
    .filter(Boolean);
  const others = [...new Set(authors)].filter(
    (email) => email.toLowerCase() !== setting(root, "user.email")?.toLowerCase(),
  );
  const isLocal =
    tip === commitOf(root, "HEAD") || branchesWith(root, tip).some((branch) => !branch.startsWith("refs/"));
  if (authors.length === 0 || (others.length === 0 && isLocal)) return undefined;
  return { from: name, text: `Its code at ${tip}, by ${someOf([...new Set(authors)])}` };
}

function baseOf(root: string, tip: string, given: string | undefined): Pick<CommitRange, "base" | "target"> {
  const branch = defaultBranchOf(root);
  const bases =
    given === undefined
      ? [...onRemote(root, branch), ...[commitOf(root, `refs/heads/${branch}`) ?? []].flat()]
      : [resolveBase(root, given).commit];
  if (bases.length === 0)
    throw misuse(
      "The default branch is not known, so there is nothing to compare with.",
      "Name the base with --base <ref>.",
    );
  const base = askGit(root, ["merge-base", tip, ...bases]);
  // The local branch counts if it has all that the remote has.
  const commit = bases.reduce((latest, other) =>
    latest === other || isAncestor(root, latest, other) ? other : latest,
  );
  const hasMoved = base && commit !== base && !isAncestor(root, commit, tip);
  if (base) return { base, target: hasMoved ? { commit, name: given ?? branch ?? "" } : undefined };
  throw new UserError({
    code: "no-base",
    message: `This clone has no commit that the change shares with ${given ?? branch}.`,
    hint: "If the clone is shallow, run `git fetch --unshallow`. Otherwise name the base with --base <ref>.",
  });
}

function onRemote(root: string, branch: string | undefined): string[] {
  return branch === undefined
    ? []
    : remotesOf(root).flatMap((remote) => commitOf(root, `refs/remotes/${remote}/${branch}`) ?? []);
}
