import { join } from "node:path";
import { readText, writeText } from "../platform/files.ts";
import { isRecord } from "./checkout.ts";
import { commitOf } from "./git.ts";
import { snapshotWorkTree } from "./in-place.ts";
import { type FilePatch, filePatches } from "./patches.ts";
import { treeOf } from "./trees.ts";

export interface ReviewRange {
  root: string;
  /** By default `HEAD`. */
  from?: string;
  /** By default the files as they are, new ones included. */
  to?: string;
  record: string;
}

/** The change to review. `folder` remembers its two ends, so that a resumed run reviews the same change. */
export function changeUnderReview({ root, from, to, record }: ReviewRange, folder: string): FilePatch[] {
  const file = join(folder, "range");
  const known = readText(file)?.split(" ");
  const before = known?.[0] ?? treeOf(root, from ?? commitOf(root, "HEAD"));
  const after = known?.[1] ?? to ?? snapshotWorkTree(root, folder, record).tree;
  if (!known) writeText(file, `${before} ${after}`);
  return filePatches(root, before, after).filter(({ path }) => !isRecord(path, record));
}
