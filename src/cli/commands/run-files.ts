import { realpathSync } from "node:fs";
import { changedFiles, exactPatch } from "../../git/patches.ts";
import { openRepo } from "../../git/repo.ts";
import { withEntries } from "../../git/trees.ts";
import { findRun } from "../../journal/store.ts";
import { commandLine } from "../../platform/shell.ts";
import { count, oneLine, plain } from "../../platform/text.ts";
import { cleanRuns } from "../../runs/clean.ts";
import { spanOf, undoRun } from "../../runs/undo.ts";
import type { Context } from "../arguments.ts";
import { color, note, print, printJson } from "../output.ts";

export function runsDiff({ dir, json, env }: Context, [id = ""]: string[]): void {
  const repo = openRepo(dir);
  const run = findRun(repo, id, env);
  const span = spanOf(run);
  // The tree with the run's own changes alone.
  const ends =
    span && ([span.from, withEntries(repo.root, run.journal.folder, span.from, span.changes)] as const);
  const patch = ends ? exactPatch(repo.root, ...ends) : Buffer.alloc(0);
  if (json) {
    const files = ends ? changedFiles(repo.root, ...ends, ["--find-renames"]) : [];
    return printJson({ id: run.start.id, files, diff: patch.toString() });
  }
  if (patch.length === 0) return note("The run has changed no file.");
  process.stdout.write(process.stdout.isTTY ? plain(patch.toString()) : patch);
}

export async function runsUndo({ dir, json, env }: Context, [id = ""]: string[]): Promise<void> {
  const repo = openRepo(dir);
  const run = findRun(repo, id, env);
  const { files, left = [], published } = await undoRun(repo, run, env);
  if (json) return printJson({ id: run.start.id, files, left, published });
  for (const path of files) print(`${color.yellow("undo")}  ${oneLine(path)}`);
  for (const path of left) print(`${color.dim("keep")}  ${oneLine(path)}: it may be yours`);
  // From any other folder, git would patch the wrong files, or none.
  const { root } = run.start.workspace;
  const apply = commandLine(["git", ...(root === realpathSync(dir) ? [] : ["-C", root]), "apply"]);
  if (files.length === 0) print("There is nothing to undo.");
  else
    print(
      `Undid the changes to ${count(files.length, "file")}. To redo it: agent-patterns runs diff ${run.start.id} | ${apply}`,
    );
  if (published) print(`The work is still on ${oneLine(published)}.`);
}

export function runsClean({ dir, json, env, dryRun = false }: Context & { dryRun?: boolean }): void {
  const leftovers = cleanRuns(openRepo(dir), env, dryRun);
  const [kept, freed] = [leftovers.filter(({ reason }) => reason), leftovers.filter(({ reason }) => !reason)];
  if (json) return printJson({ freed, kept });
  for (const { kind, name } of freed) print(`${color.red("free")}  ${kind} ${oneLine(name)}`);
  for (const { kind, name, reason = "" } of kept)
    print(`${color.dim("keep")}  ${kind} ${oneLine(name)}: ${oneLine(reason)}`);
  if (leftovers.length === 0) print("Finished runs have left nothing behind.");
  else if (dryRun) print("\nThis was a dry run. Nothing was removed.");
}
