import { findRun, latestUnfinished } from "../../journal/store.ts";
import { liftsStop } from "../../runs/allowances.ts";
import type { Replies } from "../../runs/replies.ts";
import { resumeRun } from "../../runs/resume.ts";
import { conclude } from "../run/conclude.ts";
import { checksIn, type DriveOptions, settingsIn } from "../run/options.ts";
import { repoOfRuns } from "../run/repo.ts";
import { inTerminal } from "../run/terminal.ts";
import { showRun } from "./runs.ts";

export async function resume(options: DriveOptions & Replies, [id]: string[]): Promise<void> {
  const repo = repoOfRuns(options.dir);
  const settings = settingsIn(options, repo);
  const run =
    id === undefined
      ? latestUnfinished(repo, options.env, ({ journal }) => liftsStop(journal.state, settings))
      : findRun(repo, id, options.env);
  if (options.dryRun) return showRun(options, [run.start.id]);
  const request = { ...options, verify: checksIn(options, repo), settings };
  await conclude(
    repo,
    await inTerminal(options, (runtime) => resumeRun(repo, run, request, runtime)),
    options,
  );
}
