import { UserError } from "../platform/errors.ts";
import { commitOf, git } from "./git.ts";
import { withScratchIndex } from "./snapshot.ts";
import type { Workspace } from "./workspace.ts";

export interface CommitRequest {
  /** The files as they are now. */
  tree: string;
  /** The run's own changes. */
  paths: string[];
  branch: string;
  message: string;
}

/** Commits the paths, and only those. Undefined when that leaves nothing to commit. */
export function commitPaths(
  { root, branch: ownBranch, head: began }: Workspace,
  folder: string,
  { tree, paths, branch, message }: CommitRequest,
): string | undefined {
  const head = commitOf(root, "HEAD");
  if (head === undefined) {
    throw new UserError({
      code: "no-commit",
      message: "A draft PR needs a commit to start from.",
      hint: "Resume with --no-pr.",
    });
  }
  // A role's `git add -A` takes the user's files too. Commits like that are left behind.
  const parent = ownBranch || !began || holdOnly(root, `${began}..${head}`, paths) ? head : began;
  const merged = withScratchIndex(folder, (env) => {
    git(root, ["read-tree", parent], { env });
    const input = paths.map((path) => `${path}\0`).join("");
    const pick = [
      "--literal-pathspecs",
      "reset",
      "--quiet",
      tree,
      "--pathspec-from-file=-",
      "--pathspec-file-nul",
    ];
    if (paths.length > 0) git(root, pick, { env, input });
    return git(root, ["write-tree"], { env });
  });
  const isCommitted = merged === git(root, ["rev-parse", `${parent}^{tree}`]);
  const commit = isCommitted ? parent : git(root, ["commit-tree", merged, "-p", parent], { input: message });
  if (commit === began) return undefined;

  git(root, ["update-ref", `refs/heads/${branch}`, commit]);
  if (ownBranch) {
    // A role may have switched to another branch, which is not ours to move.
    git(root, ["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
    git(root, ["reset", "--quiet"]);
  }
  return commit;
}

function holdOnly(root: string, commits: string, paths: string[]): boolean {
  const allowed = new Set(["", ...paths]);
  return git(root, [
    "log",
    "--format=",
    "--name-only",
    "--no-renames",
    "--no-show-signature",
    "-z",
    commits,
    "--",
  ])
    .split("\0")
    .every((path) => allowed.has(path));
}
