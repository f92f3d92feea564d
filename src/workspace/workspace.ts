import { existsSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import * as z from "zod";
import type { Repo } from "../git/git.ts";
import { makePrivateFolder, readText, removeTree, stateHome } from "../platform/files.ts";
import { isInside, realPath } from "../platform/paths.ts";
import { hash } from "../platform/text.ts";

/** Where a run's private copy is, and what it was made from. It is stored in the run's journal. */
export const workspaceSchema = z.object({
  root: z.string(),
  /** Where the work goes on a pass: into the person's files, or onto a branch. */
  ending: z.enum(["files", "branch"]),
  head: z.string().optional(),
  /** The ref that the person had checked out, unless the run started from elsewhere. */
  headRef: z.string().optional(),
  /** The name that the branch has until the work has a title. */
  branch: z.string().optional(),
  /** The tree that the work is compared with. */
  baseline: z.string(),
  /** The person's files at the start, if they held earlier work of the team's on top of `baseline`. */
  found: z.string().optional(),
});

export type Workspace = z.infer<typeof workspaceSchema>;

/**
 * The folder for all private copies. It is never inside the repository, which tools would find by searching upwards,
 * nor below a dot folder, which globs and web servers pass over. A temporary folder would lose files as they age.
 */
export function copiesFolder({ root }: Repo): string {
  const places = [join(stateHome(), "copies"), join(homedir(), "agent-patterns-copies")];
  const fit = places.find((path) => !isInside(root, path) && !/[\\/]\./.test(path));
  return fit ?? join(tmpdir(), `agent-patterns-copies-${process.getuid?.() ?? ""}`);
}

/** The copy has the repository's own name, since some tools name things after their folder. */
export function copyPath(copies: string, repo: Repo, id: string): string {
  return join(realPath(makePrivateFolder(copies)), `${id}${ownerMark(repo)}`, basename(repo.root));
}

/** False once the repository has been moved or copied. Two repositories must never share a private copy. */
export function isCopyOf(repo: Repo, root: string): boolean {
  return dirname(root).endsWith(ownerMark(repo));
}

export function ownerMark({ commonDir }: Repo): string {
  return `-${hash(commonDir).slice(0, 8)}`;
}

/** What we keep beside a checkout, out of the way of whoever works in it. */
export function besideCheckout(root: string, name: string): string {
  return join(dirname(root), ".agent-patterns", name);
}

/** The commit at which a private copy began. */
export function startOfCopy(root: string): string | undefined {
  return readText(besideCheckout(root, "start"));
}

/** The person's objects as they were when the copy was made, so that their gc takes nothing from the run. */
export function pinnedObjects(root: string): string {
  return besideCheckout(root, "objects");
}

/** A journal names the folder, and a repository that arrives as an archive brings its own journals. */
export function removeCopy(repo: Repo, root: string): void {
  if (isCopyOf(repo, root) || isOrphanedCopy(root)) removeTree(dirname(root));
}

/** Whether the copy's repository is no longer where it was, as after a move. */
export function isOrphanedCopy(root: string): boolean {
  const owner = readText(besideCheckout(root, "owner"));
  return owner !== undefined && !existsSync(owner);
}
