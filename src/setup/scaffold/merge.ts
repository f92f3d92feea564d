// Merges a person's edits of a generated piece with our update of it.

import { diff3Merge, diffIndices } from "node-diff3";
import { orUndefined } from "../../platform/errors.ts";
import { fingerprint, lineHash, splitLines } from "../../teams/lock.ts";
import type { Slot } from "./slots.ts";

/** The three versions of a piece. Undefined is absent. */
export interface Versions {
  /** The fingerprint of what we generated last time. */
  base?: string;
  /** What is in the repo. */
  yours?: string;
  /** What we generate now. */
  ours?: string;
}

export type Side = "yours" | "ours";
type Conflict = Record<Side, string>;
type MergedLines = { merged: string; hunks: Conflict[] };

export type MergeNotice =
  /** The user deleted it, so it stays away. */
  | { kind: "deleted" }
  /** We no longer generate it, but the user edited it, so it stays. */
  | { kind: "kept" }
  /** The user's own file has the name of one of ours. */
  | { kind: "clash" }
  | { kind: "conflict"; hunks: Conflict[] };

export type MergeResult = { text?: string; base?: string; finding?: MergeNotice };

/** What a piece becomes. `side` settles conflicts, and `ours` also restores a deleted piece. */
export function reconcile({ base, yours, ours }: Versions, slot: Slot, side?: Side): MergeResult {
  const isUnedited = yours === undefined || fingerprint(yours) === base;
  if (ours === undefined) return isUnedited ? {} : { text: yours, finding: { kind: "kept" } };

  const [isDeleted, next] = [base !== undefined && side !== "ours", fingerprint(ours)];
  if (yours === undefined)
    return isDeleted ? { base: next, finding: { kind: "deleted" } } : { text: ours, base: next };
  if (base === undefined && slot.occupied === "theirs") return { text: yours };
  // Markers with nothing between them say where the block is to go.
  const isVacant = base === undefined && yours === "" && slot.occupied === "conflict";
  if (yours === ours || isUnedited || isVacant) return { text: ours, base: next };
  if (base === next) return { text: yours, base };
  if (base === undefined && slot.occupied === "clash" && !side)
    return { text: yours, finding: { kind: "clash" } };

  const { merged, hunks } = mergeLines(yours, base ?? "", ours, side);
  const isLoadable = (piece: string): unknown => orUndefined(() => [slot.check?.(piece)]);
  const loads = isLoadable(merged) || !isLoadable(yours);
  if (side) return { text: loads ? merged : { yours, ours }[side], base: next };
  if (hunks.length === 0 && loads) return { text: merged, base: next };
  const finding: MergeNotice = { kind: "conflict", hunks: hunks.length > 0 ? hunks : [{ yours, ours }] };
  // The old base stays in the lock, so the conflict is still there next time.
  return { text: yours, base, finding };
}

/** The base is known only by its hashes. Every line of the result is in one of the two texts, and stands for itself. */
function mergeLines(yours: string, base: string, ours: string, side?: Side): MergedLines {
  const [edited, update] = [splitLines(yours), splitLines(ours)];
  const lines = new Map([...edited, ...update].map((line) => [lineHash(line), line]));
  const old = (base.match(/.{4}/g) ?? []).map((hash) => lines.get(hash) ?? `\0${hash}`);
  // What the person has added at the end stays there, whatever becomes of our last lines.
  const last = diffIndices(old, edited).at(-1);
  const tail = base && last?.buffer1[0] === old.length ? edited.splice(last.buffer2[0]).join("") : "";
  const regions = diff3Merge(edited, old, update);
  const chosen = regions.flatMap(({ ok, conflict }) => ok ?? conflict?.[side === "ours" ? "b" : "a"] ?? []);
  const conflicts = regions.flatMap(({ conflict }) => conflict ?? []);
  const hunks = conflicts.map(({ a, b }) => ({ yours: a.join(""), ours: b.join("") }));
  return { merged: chosen.join("") + (ours.endsWith(`\n${tail}`) ? "" : tail), hunks };
}
