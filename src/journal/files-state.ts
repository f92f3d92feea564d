import type { Backup } from "../git/backup.ts";
import type { TreeChange } from "../git/trees.ts";
import type { Committed, JournalEvent } from "./events.ts";

/** Whose each change to the files is, as the journal tells it. */
export interface FilesState {
  /** The files as a follow-up found them, with the earlier work. */
  first?: string;
  /** The files as last seen. */
  tree?: string;
  /** A role or a step has been at work since then. */
  isActing: boolean;
  ours: Set<string>;
  theirs: Set<string>;
  outside: Set<string>;
  /** Those of `theirs` and `outside` that have changed since this very run began. */
  touched: Set<string>;
  imported: Set<string>;
  /** Ignored paths and byproducts that changed in a role's turn. */
  ignored: Set<string>;
  /** What roles wrote with an edit tool, and so on purpose. */
  written: Set<string>;
  /** The commands since the files were last seen, and what they printed. */
  transcript: string[];
  /** What the checks and the set-up wrote. */
  byproducts: Map<string, TreeChange>;
  ignoredByproducts: Set<string>;
  backups: Backup[];
  /** The branches and other things that were put back after a role's git. */
  putBack: Set<string>;
  committed?: Committed;
  /** By `runs undo`. A commit that is published, or has been built on, is kept. */
  undone?: { keptCommit?: boolean };
}

export function emptyFilesState(): FilesState {
  const [ours, theirs, outside] = [new Set<string>(), new Set<string>(), new Set<string>()];
  return {
    isActing: false,
    ours,
    theirs,
    outside,
    touched: new Set(),
    imported: new Set(),
    transcript: [],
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
    case "driven":
      files.undone = undefined;
      return;
    case "attempted":
      files.tree ??= event.adopted?.baseline;
      return;
    case "tool-started":
      for (const path of event.paths ?? []) {
        files.written.add(path);
        files.byproducts.delete(path);
      }
      if (!event.paths) files.transcript.push(event.action);
      files.isActing = true;
      return;
    case "tool-finished":
      if (files.transcript.length > 0) files.transcript.push(event.output);
      return;
    case "intended":
      files.transcript.push(JSON.stringify(event.command));
      files.isActing = true;
      return;
    case "edited":
      for (const whose of ["ours", "theirs", "outside", "imported", "ignored"] as const)
        for (const path of event[whose] ?? []) files[whose].add(path);
      if (event.inherited) files.first = event.tree;
      else for (const path of [...event.theirs, ...(event.outside ?? [])]) files.touched.add(path);
      Object.assign(files, { tree: event.tree, isActing: false, transcript: [] });
      return;
    case "rebased": {
      const kept = new Set(event.paths);
      for (const paths of [files.ours, files.theirs, files.outside, files.touched])
        for (const path of paths) if (!kept.has(path)) paths.delete(path);
      return;
    }
    case "claimed":
      for (const path of [...event.work, ...event.rewritten]) files.ignored.delete(path);
      for (const path of event.work) {
        files.byproducts.delete(path);
        files.ours.add(path);
      }
      return;
    case "undone":
      files.undone = event;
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

/** Whether a change to this path is part of the work, and not the person's or upstream's. */
export function isWork({ ours, theirs, outside }: FilesState, path: string): boolean {
  return ours.has(path) || (outside.has(path) && !theirs.has(path));
}

/** The files that did not exist until the checks or the set-up wrote them. */
export function newByproducts({ byproducts }: FilesState): string[] {
  return [...byproducts.values()].flatMap(({ path, before }) => (before ? [] : path));
}
