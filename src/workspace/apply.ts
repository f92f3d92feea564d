import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import {
  type FileVersion,
  readVersion,
  removeDraft,
  removeFile,
  sameContent,
  writeVersion,
} from "../platform/file-versions.ts";
import { makePrivateFolder } from "../platform/files.ts";
import { type Edit, planEdits, reversedEdits } from "./edits.ts";

// The one place where a run writes the person's files. Both versions of each file are saved first. That is
// what `runs undo` puts back, and what lets the next command finish after a kill.

const savedVersion = z.object({ mode: z.number(), isLink: z.boolean() }).optional();
const savedEdits = z.array(z.object({ path: z.string(), from: savedVersion, to: savedVersion }));
const LIST = "edits.json";

export function saveEdits(folder: string, edits: readonly Edit[]): void {
  makePrivateFolder(folder);
  const list = edits.map((edit, index) => {
    const save = (side: "from" | "to"): z.infer<typeof savedVersion> => {
      const file = edit[side];
      if (file) writeFileSync(join(folder, `${index}.${side}`), file.bytes, { flush: true });
      return file && { mode: file.mode, isLink: file.isLink };
    };
    return { path: edit.path, from: save("from"), to: save("to") };
  });
  writeFileSync(join(folder, LIST), JSON.stringify(list), { flush: true });
}

export function loadEdits(folder: string): Edit[] {
  return savedEdits.parse(JSON.parse(readFileSync(join(folder, LIST), "utf8"))).map((edit, index) => {
    const load = (side: "from" | "to"): FileVersion | undefined => {
      const file = edit[side];
      return file && { ...file, bytes: readFileSync(join(folder, `${index}.${side}`)) };
    };
    return { path: edit.path, from: load("from"), to: load("to") };
  });
}

/** Writes all of the saved edits, or takes back those that are written and gives the conflicts. It is safe to repeat. */
export function writeEdits(root: string, edits: readonly Edit[]): string[] {
  const rollBack = (): void => void writeUnlessChanged(root, planEdits(root, reversedEdits(edits)).edits);
  for (const { path } of edits) removeDraft(root, path);
  try {
    for (;;) {
      const plan = planEdits(root, edits);
      if (plan.conflicts.length > 0) {
        rollBack();
        return plan.conflicts;
      }
      if (writeUnlessChanged(root, plan.edits)) return [];
    }
  } catch (error) {
    for (const { path } of edits) removeDraft(root, path);
    rollBack();
    throw error;
  }
}

/** Passes over a file that the person has saved since it was read, and says whether there was none. */
function writeUnlessChanged(root: string, edits: readonly Edit[]): boolean {
  let isWhole = true;
  // Removals first, since a file may take the place of a folder.
  for (const { path, from, to } of edits.toSorted((a, b) => Number(Boolean(a.to)) - Number(Boolean(b.to)))) {
    const isUnchanged = (): boolean => sameContent(readVersion(root, path), from);
    if (to) isWhole = writeVersion(root, path, to, isUnchanged) && isWhole;
    else if (isUnchanged()) removeFile(root, path);
    else isWhole = false;
  }
  return isWhole;
}
