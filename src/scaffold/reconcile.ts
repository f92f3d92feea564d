import { diff3Merge } from "node-diff3";
import type { Slot } from "./slots.ts";

/** The three versions of a piece. Undefined is absent. */
export interface Versions {
  /** What we generated last time. */
  base?: string;
  /** What is in the repo. */
  yours?: string;
  /** What we generate now. */
  ours?: string;
}

export type Side = "yours" | "ours";

export type MergeNotice =
  /** The user deleted it, so it stays away. */
  | { kind: "deleted" }
  /** We no longer generate it, but the user edited it, so it stays. */
  | { kind: "kept" }
  /** The user's own file has the name of one of ours. */
  | { kind: "clash" }
  | { kind: "conflict"; hunks: { yours: string; ours: string }[] };

export interface MergeResult {
  text?: string;
  base?: string;
  finding?: MergeNotice;
}

/** What a piece becomes. `side` settles conflicts, and `ours` also restores a deleted piece. */
export function reconcile({ base, yours, ours }: Versions, slot: Slot, side?: Side): MergeResult {
  if (ours === undefined) {
    return yours === undefined || yours === base ? {} : { text: yours, finding: { kind: "kept" } };
  }
  if (yours === undefined) {
    return base === undefined || side === "ours"
      ? { text: ours, base: ours }
      : { base: ours, finding: { kind: "deleted" } };
  }
  if (base === undefined && slot.occupied === "theirs") return { text: yours };
  // Markers with nothing between them say where the block is to go.
  const isVacant = base === undefined && yours === "" && slot.occupied === "conflict";
  if (yours === ours || yours === base || isVacant) return { text: ours, base: ours };
  if (base === ours) return { text: yours, base };
  if (base === undefined && slot.occupied === "clash" && !side)
    return { text: yours, finding: { kind: "clash" } };

  const regions = diff3Merge(linesOf(yours), linesOf(base ?? ""), linesOf(ours));
  const merged = regions
    .flatMap(({ ok, conflict }) => ok ?? (side === "ours" ? conflict?.b : conflict?.a) ?? [])
    .join("");
  const hunks = regions.flatMap(({ conflict }) =>
    conflict ? [{ yours: conflict.a.join(""), ours: conflict.b.join("") }] : [],
  );
  const loads = isLoadable(slot, merged) || !isLoadable(slot, yours);
  if (side) return { text: loads ? merged : { yours, ours }[side], base: ours };
  if (hunks.length === 0 && loads) return { text: merged, base: ours };
  // The old base stays in the lock, so the conflict is still there next time.
  return {
    text: yours,
    base,
    finding: { kind: "conflict", hunks: hunks.length > 0 ? hunks : [{ yours, ours }] },
  };
}

function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function isLoadable(slot: Slot, piece: string): boolean {
  try {
    slot.check?.(piece);
    return true;
  } catch {
    return false;
  }
}
