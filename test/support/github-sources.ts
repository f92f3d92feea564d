import { vi } from "vitest";
import { openRepo } from "../../src/git/repo.ts";
import { draftOf } from "../../src/queue/drafts/propose.ts";
import { openQueue } from "../../src/queue/queue.ts";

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
    const draft = draftOf(repo.root, request, launch);
    openQueue(repo).log.append(draft);
    return draft.id;
  });
