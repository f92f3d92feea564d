import type { Applied, Committed, JournalEvent, RequestedDraft } from "./events.ts";

/** What has become of the run's files, as the journal tells it. */
export interface FilesState {
  /** The copy's files as last seen. */
  tree?: string;
  /** What changed in the copy while no role was at work. */
  outside: Set<string>;
  /** What a merge has left for the author to resolve. */
  conflicts: Set<string>;
  /** What roles wrote with an edit tool, and so on purpose. */
  written: Set<string>;
  redirected: Set<string>;
  /** The new files that the set-up and the baseline's checks write. */
  byproducts: Set<string>;
  /** The tree whose changes the person's files already hold. */
  delivered?: string;
  /** The files that the team changed, while it works in the person's own. */
  inPlace?: Set<string>;
  /** A role has run a git command that brings back older files. */
  usedHistory?: boolean;
  /** Each time that work went into the person's files, since the last undo. */
  applied: Applied[];
  /** The backups of every apply and undo that has been finished. */
  backups: Set<string>;
  /** A role's rebase or switch has been taken back. */
  wasMovedBack?: boolean;
  committed?: Committed;
  requestedDraft?: RequestedDraft;
  /** By `runs undo`. A commit that is published, or has been built on, is kept. */
  undone?: { keptCommit?: boolean };
}

export function emptyFilesState(): FilesState {
  return {
    outside: new Set(),
    conflicts: new Set(),
    written: new Set(),
    redirected: new Set(),
    byproducts: new Set(),
    applied: [],
    backups: new Set(),
  };
}

export function applyToFiles(files: FilesState, event: JournalEvent): void {
  const add = (set: Set<string>, paths: readonly string[] = []): void => {
    for (const path of paths) set.add(path);
  };
  if ("backup" in event && event.backup) files.backups.add(event.backup);
  switch (event.type) {
    case "started":
    case "moved":
      files.tree = event.workspace?.baseline;
      files.delivered = event.type === "moved" ? event.delivered : undefined;
      files.inPlace = undefined;
      return;
    case "attempted":
      files.tree ??= event.adopted?.baseline;
      return;
    case "driven":
      files.undone = undefined;
      return;
    case "tool-started":
      // A shell's redirection names its file as surely as an edit tool does.
      add(
        files.redirected,
        [...event.action.matchAll(/>\s*["']?(?:\.\/)?([\w./-]+)/g)].map(([, path = ""]) => path),
      );
      files.usedHistory ||= /\bgit\b.*\b(revert|checkout|restore|reset|rebase|apply|read-tree|show)\b/.test(
        event.action,
      );
      return add(files.written, event.paths);
    case "set-up":
    case "verified":
      return add(files.byproducts, event.wrote);
    case "edited":
      files.tree = event.tree;
      files.wasMovedBack ||= event.movedBack;
      add(files.conflicts, event.conflicts);
      return add(files.outside, event.outside);
    case "stopped":
      files.tree = event.tree ?? files.tree;
      return;
    case "applied":
      // One that was made in place covers all the work so far.
      files.applied = [...(event.inPlace ? [] : files.applied), event];
      if (event.inPlace) files.inPlace = new Set(event.inPlace.paths);
      Object.assign(files, { delivered: event.tree, undone: undefined });
      return;
    case "undone":
      Object.assign(files, { undone: event, applied: [], delivered: undefined });
      return;
    case "committed":
      files.committed = event;
      return;
    case "draft-requested": {
      const { branch, title, body, base, into, flags } = event;
      files.requestedDraft = { branch, title, body, base, into, flags };
    }
  }
}

/** A file that the checks or the set-up write is no work, unless a role has written it on purpose, as a golden file is. */
export function isByproduct({ byproducts, written, redirected }: FilesState, path: string): boolean {
  return byproducts.has(path) && !written.has(path) && !redirected.has(path);
}
