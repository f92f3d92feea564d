import { Branches, isAncestor } from "./branches.ts";
import { commitOf, runGit } from "./git.ts";

/**
 * The latest commit of a branch, after a fetch of it. That is the remote's, unless the local branch has all of
 * that and more. With no `name`, it is the default branch.
 */
export function currentTipOf(
  root: string,
  name: string | undefined,
  warn: (text: string) => void,
): { name: string; commit: string } | undefined {
  const branches = new Branches(root);
  const branch = name ?? branches.default;
  if (branch === undefined) return undefined;
  const remote = [branches.setting(`branch.${branch}.remote`), "origin", ...branches.remotes].find(
    (each) => each && branches.tip(`refs/remotes/${each}/${branch}`),
  );
  const tracking = `refs/remotes/${remote}/${branch}`;
  if (remote) {
    const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no"];
    const { ok, stderr } = runGit(root, [
      "fetch",
      ...flags,
      "--",
      remote,
      `+refs/heads/${branch}:${tracking}`,
    ]);
    if (!ok) warn(`${remote}/${branch} could not be fetched, so it is used as last seen: ${stderr}`);
  }
  const [local, theirs] = [branches.tip(`refs/heads/${branch}`), remote && commitOf(root, tracking)];
  if (local && (!theirs || isAncestor(root, theirs, local))) return { name: branch, commit: local };
  return theirs ? { name: `${remote}/${branch}`, commit: theirs } : undefined;
}
