import { findRun, isInProgress } from "../../journal/store.ts";
import { count, oneLine, someOf } from "../../platform/text.ts";
import { discardRun, type Losses, lossesOf } from "../../runs/discard.ts";
import { rebaseRun } from "../../runs/rebase.ts";
import { nextCommand } from "../../runs/report/next.ts";
import { summarize } from "../../runs/report/summary.ts";
import { stopRun } from "../../runs/stop.ts";
import { workOn } from "../../runs/worker.ts";
import type { Context } from "../arguments.ts";
import { note, print, printJson } from "../output.ts";
import { canAsk, confirm } from "../prompt.ts";
import { conclude } from "../run/conclude.ts";
import { type DriveOptions, settingsIn } from "../run/options.ts";
import { repoOfRuns } from "../run/repo.ts";
import { inTerminal } from "../run/terminal.ts";

export async function runsStop({ dir, json, env }: Context, [id]: string[]): Promise<void> {
  const repo = repoOfRuns(dir);
  const found = findRun(repo, id, env);
  const run = await stopRun(repo, found, env);
  const summary = summarize(run);
  if (json) return printJson(summary);
  if (!isInProgress(found.status))
    return print(`Run ${summary.id} is not in progress. Its status is ${run.status}.`);
  print(
    `Run ${summary.id} has stopped. Its status is ${run.status}.\nContinue with: ${nextCommand(run, summary)}`,
  );
}

export async function runsDiscard(
  options: Context & { dryRun?: boolean; yes?: boolean },
  [given]: string[],
): Promise<void> {
  const { dir, json, env, dryRun, yes } = options;
  const repo = repoOfRuns(dir);
  const run = findRun(repo, given, env);
  const { id, title } = summarize(run);
  const losses = lossesOf(repo, run, env);
  const tell = json ? note : print;
  tell([`Discarding ${id}, ${title}:`, ...lossLines(id, losses).map((line) => `  ${line}`)].join("\n"));
  const discarded = !dryRun && (yes || !canAsk() || (await confirm("Discard it?")));
  if (discarded) await discardRun(repo, run, env);
  if (json) printJson({ id, discarded, ...losses });
  else if (!discarded) print("Nothing was discarded.");
  else
    print(
      `Discarded.${losses.files.length > 0 ? ` Its changes can still be read: agent-patterns runs diff ${id}` : ""}`,
    );
}

function lossLines(
  id: string,
  { stops, files, copies, branch, drafts, applied, published }: Losses,
): string[] {
  const lines = [
    stops && "It is stopped.",
    files.length > 0 && !applied && `Its changes to ${count(files.length, "file")} go: ${someOf(files)}`,
    ...copies.map((root) => `Its private copy goes: ${oneLine(root)}`),
    branch && `Its commit goes from ${oneLine(branch)}, and the branch too if that has no other.`,
    ...drafts.map((draft) => `Its draft ${draft} is dismissed.`),
    applied && `Its changes stay in your files. To take them back: agent-patterns runs undo ${id}`,
    published && `Its work stays on ${oneLine(published)}.`,
    "It can no longer be resumed or continued.",
  ];
  return lines.filter((line) => typeof line === "string");
}

export async function runsRebase(options: DriveOptions & { base?: string }, [id]: string[]): Promise<void> {
  const repo = repoOfRuns(options.dir);
  const named = findRun(repo, id, options.env);
  const request = {
    base: options.base,
    trust: Boolean(options.trust || options.yolo),
    settings: settingsIn(options, repo),
  };
  const { run, unmoved } = await inTerminal(options, (runtime) => rebaseRun(repo, named, request, runtime));
  if (!unmoved) return conclude(repo, run, options);
  if (options.json) printJson(summarize(run));
  (options.json ? note : print)(`${oneLine(unmoved)} There is nothing to rebase.`);
}

export async function runsWork(options: DriveOptions, [id]: string[]): Promise<void> {
  const repo = repoOfRuns(options.dir);
  const queued = findRun(repo, id, options.env);
  await conclude(repo, await inTerminal(options, (runtime) => workOn(repo, queued, runtime)), options);
}
