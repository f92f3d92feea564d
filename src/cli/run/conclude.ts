import type { Repo } from "../../git/repo.ts";
import type { StoredRun } from "../../journal/store.ts";
import { publishPolicyOf } from "../../runs/drafts.ts";
import { offerDrafts } from "../drafts.ts";
import type { DriveOptions } from "./options.ts";
import { reportRun } from "./report.ts";

/** The end of every command that drives a run: its result, then its drafts. */
export async function conclude(repo: Repo, run: StoredRun, { json, hold }: DriveOptions): Promise<void> {
  reportRun(run, json);
  await offerDrafts(repo, run.journal.folder, hold ? "hold" : publishPolicyOf(run));
}
