import type { Repo } from "../../git/repo.ts";
import type { StoredRun } from "../../journal/store.ts";
import { publishPolicyOf } from "../../runs/drafts.ts";
import { summarize } from "../../runs/report/summary.ts";
import { note, print, printJson } from "../output.ts";
import { offerAnyDrafts } from "./any-drafts.ts";
import type { DriveOptions } from "./options.ts";
import { reportRun } from "./report.ts";

/** The ids alone go to stdout, for a script to keep. */
export function reportQueued(runs: readonly StoredRun[], json = false): void {
  const summaries = runs.map(summarize);
  const [first] = summaries;
  if (json) printJson(summaries.length === 1 ? first : { runs: summaries });
  else for (const { id } of summaries) print(id);
  const which = summaries.length === 1 ? first?.id : "--all";
  note(
    `Queued. You can close this terminal.\nFollow it: agent-patterns runs watch ${which}\nSee the result: agent-patterns runs`,
  );
}

/** The end of every command that drives a run: its result, then its drafts. */
export async function conclude(repo: Repo, run: StoredRun, { json, hold }: DriveOptions): Promise<void> {
  if (run.status === "queued") return reportQueued([run], json);
  reportRun(run, json);
  await offerAnyDrafts(repo, run.journal.folder, hold ? "hold" : publishPolicyOf(run));
}
