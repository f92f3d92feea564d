import { join } from "node:path";
import { UserError } from "../platform/errors.ts";
import { holderOf, type Release, takeLock } from "../platform/lock.ts";
import { isRecord } from "./checkout.ts";
import { openRepo } from "./repo.ts";
import { headOf } from "./roles/state.ts";
import { type Snapshot, Snapshotter } from "./snapshot.ts";
import type { Workspace } from "./workspace.ts";

/** The person's own work tree as it stands, less the records of runs. */
export function snapshotWorkTree(root: string, folder: string, record: string): Snapshot {
  return new Snapshotter(root, join(folder, "origin")).take((path) => isRecord(path, record));
}

/** A run in the person's own work tree. */
export function useWorkTree(root: string, { tree, ignored, nested, unreadable }: Snapshot): Workspace {
  const { ref, commit } = headOf(root);
  return {
    root,
    head: commit,
    headRef: ref ?? "HEAD",
    baseline: tree,
    ignored: [...ignored.keys()],
    nested,
    unreadable,
  };
}

/** Only one run at a time may edit a work tree. */
export function lockWorkTree(root: string): Release {
  const lock = join(openRepo(root).gitDir, "agent-patterns", "editing");
  const release = takeLock(lock, 200);
  if (release) return release;
  throw new UserError({
    code: "work-tree-busy",
    message: `Another run (process ${holderOf(lock)}) is editing this work tree.`,
    hint: "Wait for it, or start this one with --worktree.",
  });
}
