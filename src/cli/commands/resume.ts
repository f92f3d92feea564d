import { openRepo } from "../../git/repo.ts";
import { findRun, latestUnfinished } from "../../journal/store.ts";
import type { Replies } from "../../runs/replies.ts";
import { resumeRun } from "../../runs/resume.ts";
import { conclude } from "../run/conclude.ts";
import { type DriveOptions, settingsIn } from "../run/options.ts";
import { inTerminal } from "../run/terminal.ts";
import { showRun } from "./runs.ts";

export async function resume(options: DriveOptions & Replies, [id]: string[]): Promise<void> {
  const repo = openRepo(options.dir);
  const run = id === undefined ? latestUnfinished(repo, options.env) : findRun(repo, id, options.env);
  if (options.dryRun) return showRun(options, [run.start.id]);
  const request = { ...options, settings: settingsIn(options) };
  await conclude(repo, await inTerminal(options, (runtime) => resumeRun(run, request, runtime)), options);
}
