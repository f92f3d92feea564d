import type { Repo } from "../../git/repo.ts";
import type { StoredRun } from "../../journal/store.ts";
import { holdRolesDrafts, publishPolicyOf, queueWork, rehomeDrafts } from "../../runs/drafts.ts";
import { offerDrafts } from "../drafts.ts";
import { warn } from "../output.ts";
import type { DriveOptions } from "./options.ts";
import { reportRun } from "./report.ts";

/** The end of every command that drives a run: its result, then its drafts. */
export async function conclude(repo: Repo, run: StoredRun, { json, pr, hold }: DriveOptions): Promise<void> {
  reportRun(run, json);
  const fault = run.status === "passed" && (pr ?? run.journal.state.settings?.pr) && queueWork(repo, run);
  if (fault) warn(fault);
  rehomeDrafts(repo, run);
  await offerDrafts(
    repo,
    run.journal.folder,
    hold ? "hold" : publishPolicyOf(run),
    holdRolesDrafts(repo, run),
  );
}
