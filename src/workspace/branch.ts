import { existsSync } from "node:fs";
import { join } from "node:path";
import { Branches, checkedOutBranches } from "../git/branches.ts";
import { git } from "../git/git.ts";
import { UserError } from "../platform/errors.ts";
import type { Store } from "./store.ts";

export function branchFor(id: string, topic: string): string {
  return `agent/${[topic, id.slice(-6)].filter(Boolean).join("-")}`;
}

/** `wanted`, or a name like it that no branch is in the way of, here or on a remote. Some disks ignore case. */
export function freeBranchName(root: string, wanted: string): string {
  const branches = new Branches(root);
  const namesUnder = (prefix: string): string[] =>
    branches.namesUnder(prefix).map((name) => name.toLowerCase());
  const local = namesUnder("refs/heads/");
  const taken = [...local, ...branches.remotes.flatMap((remote) => namesUnder(`refs/remotes/${remote}/`))];
  // A remote's branch of the very name is no obstacle: the draft is for that branch.
  const isFree = (name: string): boolean =>
    !local.includes(name) &&
    !taken.some((other) => name.startsWith(`${other}/`) || other.startsWith(`${name}/`));
  const numbered = (name: string): string[] => [name, ...taken.map((_, index) => `${name}-${index + 2}`)];
  // Its folder stays if it can, since a project may ask for it.
  const names = [...numbered(wanted), ...numbered(wanted.replaceAll("/", "-"))];
  return names.find((name) => isFree(name.toLowerCase())) ?? wanted;
}

/**
 * The one place where a run changes a ref of the person's. It moves `branch` from `from`, which is undefined
 * for a new one, to `to`, which is undefined to delete it. Only the objects that `to` needs are added.
 */
export function moveBranch(
  store: Store,
  branch: string,
  from: string | undefined,
  to: string | undefined,
): void {
  const { root, commonDir } = store.repo;
  const ref = `refs/heads/${branch}`;
  if (from) requireFreeBranch(root, branch);
  if (!to) return void git(root, ["update-ref", "-d", ref, from ?? ""]);
  const missing = git(store, ["rev-list", "--objects", "--missing=allow-any", to, "--not", "--all"]);
  if (missing)
    git(store, ["pack-objects", "--quiet", join(commonDir, "objects/pack/pack")], { input: `${missing}\n` });
  git(root, ["update-ref", "-m", "agent-patterns", ref, to, from ?? ""]);
}

/** A branch must not move under a work tree: its index would undo the move. */
export function requireFreeBranch(root: string, branch: string): void {
  const usedAt = checkedOutBranches(root).get(branch);
  if (usedAt === undefined || !existsSync(usedAt)) return;
  throw new UserError({
    code: "other-branch",
    message: `The run's branch, ${branch}, is checked out in ${usedAt}.`,
    hint: "Switch to another branch there, then try again.",
  });
}
