import { changedFiles, exactPatch } from "../../git/patches.ts";
import { findRun } from "../../journal/store.ts";
import { count, oneLine } from "../../platform/text.ts";
import { applyRun } from "../../runs/apply.ts";
import { cleanRuns } from "../../runs/clean.ts";
import { spanOf, storeOf } from "../../runs/files.ts";
import { undoRun } from "../../runs/undo.ts";
import type { Context } from "../arguments.ts";
import { page, paintedDiff } from "../diff.ts";
import { color, note, print, printJson, warn } from "../output.ts";
import { repoOfRuns } from "../run/repo.ts";

export function runsDiff({ dir, json, env }: Context, [id]: string[]): void {
  const repo = repoOfRuns(dir);
  const run = findRun(repo, id, env);
  const store = storeOf(run);
  const span = spanOf(run, store);
  const patch = span ? exactPatch(store, span.from, span.to) : Buffer.alloc(0);
  if (json) {
    const files = span ? changedFiles(store, span.from, span.to, ["--find-renames"]) : [];
    return printJson({ id: run.start.id, files, diff: patch.toString() });
  }
  if (patch.length === 0) return note("The run has changed no file.");
  if (process.stdout.isTTY) page(repo.root, paintedDiff(patch.toString()), process.stdout);
  else process.stdout.write(patch);
}

export async function runsApply({ dir, json, env }: Context, [id]: string[]): Promise<void> {
  const repo = repoOfRuns(dir);
  const run = findRun(repo, id, env);
  const { files, reason } = await applyRun(repo, run, env);
  if (reason) warn(reason);
  if (json) return printJson({ id: run.start.id, files });
  for (const path of files) print(`${color.green("apply")}  ${oneLine(path)}`);
  if (files.length === 0) print("There is nothing to apply.");
  else
    print(
      `Changed ${count(files.length, "file")}, unstaged. To take it back: agent-patterns runs undo ${run.start.id}`,
    );
}

export async function runsUndo({ dir, json, env }: Context, [id]: string[]): Promise<void> {
  const repo = repoOfRuns(dir);
  const run = findRun(repo, id, env);
  const { files, published } = await undoRun(repo, run, env);
  if (json) return printJson({ id: run.start.id, files, left: [], published });
  for (const path of files) print(`${color.yellow("undo")}  ${oneLine(path)}`);
  if (files.length === 0) print("There is nothing to undo.");
  else
    print(
      `Undid the changes to ${count(files.length, "file")}. To redo it: agent-patterns runs apply ${run.start.id}`,
    );
  if (published) print(`The work is still on ${oneLine(published)}.`);
}

export function runsClean({ dir, json, env, dryRun = false }: Context & { dryRun?: boolean }): void {
  const leftovers = cleanRuns(repoOfRuns(dir), env, dryRun);
  const [kept, freed] = [leftovers.filter(({ reason }) => reason), leftovers.filter(({ reason }) => !reason)];
  if (json) return printJson({ freed, kept });
  for (const { kind, name } of freed) print(`${color.red("free")}  ${kind} ${oneLine(name)}`);
  for (const { kind, name, reason = "" } of kept)
    print(`${color.dim("keep")}  ${kind} ${oneLine(name)}: ${oneLine(reason)}`);
  if (leftovers.length === 0) print("Runs have left nothing behind.");
  else if (dryRun) print("\nThis was a dry run. Nothing was removed.");
}
