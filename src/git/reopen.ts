import { existsSync } from "node:fs";
import { UserError } from "../platform/errors.ts";
import { commandLine } from "../platform/shell.ts";
import type { CheckoutOwner } from "./checkout.ts";
import { git } from "./git.ts";
import { checkedOutBranches } from "./prune.ts";
import { openRepo } from "./repo.ts";
import { headOf } from "./roles/state.ts";
import { hasObject, treeChanges, treeOf, writeEntries } from "./trees.ts";
import { addWorktree, furnishWorktree, isMarked } from "./worktree.ts";

/** Where a run left off. `branch` and `commit` are its latest, and `tree` its files. */
export interface LastSeen {
  branch?: string;
  commit?: string;
  tree?: string;
}

/** Makes a worktree that is gone, or was made anew, hold the run's files again. Says whether it had to. */
export function restoreWorktree(
  { origin, workspace, copy = [] }: CheckoutOwner,
  folder: string,
  last: LastSeen,
): boolean {
  const { root, marked, head = "" } = workspace;
  const branch = workspace.branch && last.branch;
  if (!existsSync(branch ? origin : root)) {
    throw new UserError({
      code: "no-workspace",
      message: `The run's work tree, ${root}, is gone.`,
      hint: "Move the repository back there, or start a new run.",
    });
  }
  if (last.branch) requireFreeBranch(origin, last.branch, root);
  if (!branch || (existsSync(root) && (!marked || isMarked(root)))) return false;
  if (!existsSync(root)) addWorktree(openRepo(origin), { root, branch }, last.commit ?? head, copy);
  else if (git(root, ["status", "--porcelain"]) === "") furnishWorktree(origin, root, copy);
  else throw remade(root);
  // Only what was never committed. What the person has committed on the branch since stays.
  const base = treeOf(root, last.commit ?? head);
  const persons = new Set(treeChanges(root, base, treeOf(root, "HEAD")).map(({ path }) => path));
  const uncommitted = treeChanges(root, base, last.tree ?? base).filter(({ path }) => !persons.has(path));
  writeEntries(root, folder, uncommitted);
  return true;
}

/** A branch must not move under a work tree other than the run's `own`: its index would undo the move. */
export function requireFreeBranch(origin: string, branch: string, own?: string): void {
  const usedAt = checkedOutBranches(origin).get(branch);
  if (usedAt === undefined || usedAt === own || !existsSync(usedAt)) return;
  throw new UserError({
    code: "other-branch",
    message: `The run's branch, ${branch}, is checked out in ${usedAt}.`,
    hint: "Switch to another branch there, then try again.",
  });
}

/** A run goes on only on the branch where it began, and only while git has the files that it began with. */
export function requireSamePlace({ workspace }: CheckoutOwner, last: LastSeen): void {
  const { root, branch, headRef, head = "", baseline } = workspace;
  if (baseline && !hasObject(root, baseline)) {
    const message = "Git no longer has the files as they were when the run began.";
    throw new UserError({ code: "no-workspace", message, hint: "Start a new run." });
  }
  const wanted = branch
    ? [last.branch, branch].flatMap((name) => (name ? `refs/heads/${name}` : []))
    : [headRef];
  const [first] = wanted;
  const { ref = "HEAD" } = headOf(root);
  if (first === undefined || wanted.includes(ref)) return;
  const nameOf = (full: string): string => (full === "HEAD" ? "no branch" : full.replace("refs/heads/", ""));
  const back = first === "HEAD" ? ["--detach", head] : [nameOf(first)];
  throw new UserError({
    code: "other-branch",
    message: `The run works on ${nameOf(first)}, and its work tree is now on ${nameOf(ref)}.`,
    hint: `Go back with \`${commandLine(["git", ...(branch ? ["-C", root] : []), "switch", ...back])}\`, then try again.`,
  });
}

function remade(root: string): UserError {
  return new UserError({
    code: "no-workspace",
    message: `${root} was made again, and holds changes that are not the run's.`,
    hint: "Move that folder away. The run then restores its own files.",
  });
}
