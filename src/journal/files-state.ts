import type { Backup } from "../git/backup.ts";
import type { TreeChange } from "../git/trees.ts";
import type { Committed, JournalEvent } from "./events.ts";

/** Whose each change to the files is, as the journal tells it. */
export interface FilesState {
  /** The files as last seen. */
  tree?: string;
  /** A role or a step has been at work since then. */
  isActing: boolean;
  ours: Set<string>;
  theirs: Set<string>;
  outside: Set<string>;
  /** Ignored paths that changed in a role's turn. */
  ignored: Set<string>;
  /** What roles wrote with an edit tool, and so on purpose. */
  written: Set<string>;
  /** What the checks and the set-up wrote. */
  byproducts: Map<string, TreeChange>;
  ignoredByproducts: Set<string>;
  backups: Backup[];
  /** The branches and other things that were put back after a role's git. */
  putBack: Set<string>;
  committed?: Committed;
}

export function emptyFilesState(): FilesState {
  const [ours, theirs, outside] = [new Set<string>(), new Set<string>(), new Set<string>()];
  return {
    isActing: false,
    ours,
    theirs,
    outside,
    ignored: new Set(),
    written: new Set(),
    byproducts: new Map(),
    ignoredByproducts: new Set(),
    backups: [],
    putBack: new Set(),
  };
}

export function applyToFiles(files: FilesState, event: JournalEvent): void {
  switch (event.type) {
    case "started":
      files.tree = event.workspace.baseline;
      return;
    case "attempted":
      files.tree ??= event.adopted?.baseline;
      return;
    case "tool-started":
      for (const path of event.paths ?? []) {
        files.written.add(path);
        files.byproducts.delete(path);
      }
      files.isActing = true;
      return;
    case "intended":
      files.isActing = true;
      return;
    case "edited":
      for (const whose of ["ours", "theirs", "outside", "ignored"] as const)
        for (const path of event[whose] ?? []) files[whose].add(path);
      Object.assign(files, { tree: event.tree, isActing: false });
      return;
    case "stopped":
      for (const { path } of event.files) files.ours.add(path);
      Object.assign(files, { tree: event.tree ?? files.tree, isActing: false });
      return;
    case "byproducts":
      for (const file of event.files) files.byproducts.set(file.path, file);
      for (const path of event.ignored) files.ignoredByproducts.add(path);
      return;
    case "noted":
      for (const name of event.putBack ?? []) files.putBack.add(name);
      return;
    case "backed-up":
      files.backups.push(event);
      return;
    case "committed":
      files.committed = event;
  }
}
