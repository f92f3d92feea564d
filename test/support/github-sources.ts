import { vi } from "vitest";
import { openRepo } from "../../src/git/git.ts";
import { prepareDraft } from "../../src/review/drafts/propose.ts";
import { openQueue } from "../../src/review/queue.ts";

/** Calls the source with the box's repository, in the box's environment and no other. */
export async function inBox(box, call) {
  for (const name of Object.keys(process.env)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(box.env)) vi.stubEnv(name, value);
  try {
    return await call(openRepo(box.root));
  } finally {
    vi.unstubAllEnvs();
  }
}

/** Queues a draft as a run does, and returns its id. */
export const queueRequest = (box, request = {}, launch = "run") =>
  inBox(box, (repo) => {
    const draft = prepareDraft(repo.root, request, launch);
    openQueue(repo).log.append(draft);
    return draft.id;
  });
