import { existsSync } from "node:fs";
import { join } from "node:path";
import { isRecord } from "../../git/checkout.ts";
import { isDependency } from "../../git/ignored.ts";
import type { Snapshot } from "../../git/snapshot.ts";
import type { Concern } from "../../journal/events.ts";
import type { Run } from "../run.ts";
import { concern } from "./concerns.ts";
import { checkFresh } from "./fresh.ts";

/** Work that a commit of the snapshot would not carry. */
export async function findLeftOut(run: Run, now: Snapshot, isGreen: boolean): Promise<Concern[]> {
  const { checkout, journal } = run;
  const { nested = {}, unreadable = [] } = checkout.workspace;
  const { written } = journal.state.files;
  const touched = touchedIgnored(run, now);
  const holds = (entry: string, path: string): boolean =>
    entry === path || (entry.endsWith("/") && path.startsWith(entry));
  const ignoredEntries = [...now.ignored.keys()];
  const onPurpose = [
    ...[...written].filter(
      (path) => ignoredEntries.some((entry) => holds(entry, path)) && existsSync(join(checkout.root, path)),
    ),
    ...(touched.length > 0 ? checkout.copied().filter((path) => touched.includes(path)) : []),
  ];
  const found = {
    nested: Object.keys(now.nested).filter((path) => now.nested[path] !== nested[path]),
    unreadable: now.unreadable.filter((path) => !unreadable.includes(path)),
    ignored: [...new Set(onPurpose)],
    needed: isGreen && onPurpose.length === 0 && (await checksNeed(run, now.tree, touched)) ? touched : [],
  };
  return (["nested", "unreadable", "ignored", "needed"] as const).flatMap((kind) =>
    found[kind].length > 0 ? concern(run, kind, found[kind]) : [],
  );
}

/** Ignored paths that changed in a role's turn, less what any build or install makes. */
export function touchedIgnored({ journal, start }: Pick<Run, "journal" | "start">, now: Snapshot): string[] {
  const { ignored, ignoredByproducts, byproducts } = journal.state.files;
  return [...ignored].filter(
    (path) =>
      now.ignored.has(path) &&
      !isDependency(path) &&
      !ignoredByproducts.has(path) &&
      !byproducts.has(path) &&
      !isRecord(path, start.record),
  );
}

/** A log or a build is no work. It is told from work by trying the checks without it, and then with it. */
async function checksNeed(run: Run, tree: string, paths: string[]): Promise<boolean> {
  if (paths.length === 0 || run.start.verify.length === 0) return false;
  if ((await checkFresh(run, "the team's work", tree)) === "succeeds") return false;
  return (await checkFresh(run, "the team's work and its ignored files", tree, paths)) === "succeeds";
}
