import { askGit } from "../git.ts";
import type { GitState } from "./state.ts";

/**
 * The commit under a role's own, which already existed when its turn began. If that is not where the turn
 * began, the role has switched, reset or pulled, and the files on disk are another commit's.
 */
export function commitUnder(root: string, before: GitState, tip: string): string | undefined {
  const known = [
    ...Object.values(before.branches),
    ...before.workTrees.flatMap(({ commit }) => commit ?? []),
  ];
  const own = askGit(root, [
    "rev-list",
    "--first-parent",
    tip,
    "--not",
    ...known,
    "--remotes",
    "--tags",
    "--",
  ]);
  const oldest = own?.split("\n").at(-1);
  return oldest ? askGit(root, ["rev-parse", "--verify", "--quiet", `${oldest}^`]) : tip;
}
