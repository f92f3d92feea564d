import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Repo } from "../../git/repo.ts";
import type { PublishPolicy } from "../../queue/drafts/offer.ts";
import { QUEUE_FILE } from "../../queue/words.ts";

/** A repo with no queue has no draft, and need not wait for the review's code to load. */
export async function offerAnyDrafts(repo: Repo, launch: string, policy: PublishPolicy): Promise<void> {
  if (existsSync(join(repo.stateDir, QUEUE_FILE)))
    await (await import("../drafts.ts")).offerDrafts(repo, launch, policy);
}
