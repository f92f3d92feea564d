import { dirname } from "node:path";
import type { Repo } from "../git/repo.ts";
import { hasWorkTree, openRepo } from "../git/repo.ts";
import { untrackedMatching } from "../git/status.ts";
import { hasObject, treeChanges, withEntries } from "../git/trees.ts";
import { isByproduct } from "../journal/files-state.ts";
import { isRecord } from "../journal/folders.ts";
import type { StoredRun } from "../journal/store.ts";
import { UserError } from "../platform/errors.ts";
import { PrivateCopy, pinnedObjects } from "../workspace/private-copy.ts";
import { snapshotWorkTree } from "../workspace/snapshot.ts";
import { openStore, type Store } from "../workspace/store.ts";

type Run = Pick<StoredRun, "journal" | "start">;

/** A run's own changes. */
export interface Span {
  from: string;
  to: string;
}

/** Where the run's trees are. Its attempts share one, so that their trees can be compared. */
export function storeOf({ start, journal }: Run, repo: Repo = openRepo(start.origin)): Store {
  const folder = start.attempt ? dirname(dirname(journal.folder)) : journal.folder;
  return openStore(repo, folder, start.workspace && pinnedObjects(start.workspace.root));
}

/** `copied` are the files that the config's `copy` put there. */
export function copyOf(
  { start, journal }: Run,
  store: Store,
  copied: readonly string[] = [],
): PrivateCopy | undefined {
  const { files } = journal.state;
  const skips = (path: string): boolean =>
    isRecord(path, start.record) || copied.includes(path) || isByproduct(files, path);
  return start.workspace && new PrivateCopy(store, start.workspace, skips);
}

/** The run's files as they are in its copy, or as last seen if that is gone. */
export function treeInCopy(run: Run, store: Store): string | undefined {
  const { start, journal } = run;
  const copy = copyOf(run, store, untrackedMatching(start.origin, start.copy ?? []));
  if (copy?.exists) return (copy.editsOnStart() ?? copy.snapshot()).tree;
  // An earlier release made linked worktrees.
  const { root, ending } = start.workspace ?? {};
  const linked =
    ending === "branch" &&
    root &&
    hasWorkTree(store.repo, root) &&
    openStore(openRepo(root), dirname(store.objects));
  return linked
    ? snapshotWorkTree(linked, (path) => journal.state.files.byproducts.has(path)).tree
    : journal.state.files.tree;
}

/** The files that the run stopped with. One that was killed has not journaled its last changes, and a discard keeps later ones. */
export function lastTreeOf(run: Run, store: Store): string | undefined {
  const { stop, isDiscarded } = run.journal.state;
  return (!isDiscarded && stop?.tree) || treeInCopy(run, store);
}

/** The two trees between which the run made its own changes. */
export function spanOf(run: Run, store: Store): Span | undefined {
  const { workspace, parent, record } = run.start;
  const to = workspace && lastTreeOf(run, store);
  if (!workspace || !to) return undefined;
  const from = (workspace.ending === "files" ? workspace.found : parent?.tree) ?? workspace.baseline;
  if (!hasObject(store, from) || !hasObject(store, to))
    throw new UserError({
      code: "no-files",
      message: "Git no longer has this run's files.",
      hint: `Its record lists them: ${record}`,
    });
  const { inPlace } = run.journal.state.files;
  const own = inPlace && treeChanges(store, from, to).filter(({ path }) => inPlace.has(path));
  return { from, to: own ? withEntries(store, from, own) : to };
}
