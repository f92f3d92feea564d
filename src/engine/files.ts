import { existsSync } from "node:fs";
import { join } from "node:path";
import type { NewEvent } from "../journal/journal.ts";
import type { PrivateCopy } from "../workspace/private-copy.ts";
import type { Snapshot } from "../workspace/snapshot.ts";
import type { Run } from "./run.ts";

/** The copy's files as they are, which are journaled if they have changed. Undefined for a run with no copy. */
export function currentTree({ copy, journal }: Pick<Run, "copy" | "journal">): string | undefined {
  const tree = copy?.snapshot().tree;
  if (tree && tree !== journal.state.files.tree) journal.record({ type: "edited", tree });
  return tree;
}

/** Takes back a switch, a reset or a pull in the copy, and gives the events that say so. Edits stay. */
export function returnToStart(copy: PrivateCopy | undefined): NewEvent[] {
  const conflicts = copy?.returnToStart();
  if (!copy || !conflicts) return [];
  return [
    { type: "edited", tree: copy.snapshot().tree, conflicts, movedBack: true },
    {
      type: "noted",
      text: "Git was used to move the private copy to another commit. That was taken back, and only the edits were kept. To move the work onto the current base, use `agent-patterns runs rebase`.",
    },
  ];
}

/** Whether `path` is one of these files, or in one of these folders, which end in `/`. */
export function isAmong(entries: Iterable<string>, path: string): boolean {
  return [...entries].some((entry) => entry === path || (entry.endsWith("/") && path.startsWith(entry)));
}

/** Work in the copy that no commit can carry. An edit tool wrote the `ignored` files, and a command the `generated`. */
export function leftOutOf(
  { journal }: Pick<Run, "journal">,
  copy: PrivateCopy,
  snapshot: Snapshot,
): Record<"nested" | "unreadable" | "ignored" | "generated", string[]> {
  const { written } = journal.state.files;
  const { ignored, nested, unreadable } = snapshot;
  return {
    nested,
    unreadable,
    ignored: [...written].filter((path) => isAmong(ignored, path) && existsSync(join(copy.root, path))),
    generated: copy.ignoredWork(snapshot).filter((path) => !written.has(path)),
  };
}
