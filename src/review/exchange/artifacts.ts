import { join } from "node:path";
import * as z from "zod";
import type { GitHub } from "../../github/api.ts";
import { thisRepository } from "../../github/repository.ts";
import { withCleanup } from "../../platform/async.ts";
import { makeTempFolder, removeTree } from "../../platform/files.ts";
import type { ReviewService } from "../service.ts";
import { artifactsHeldIn, type Merged, mergeBundles, noteArtifactsHeld } from "./bundle.ts";

/** The workflow's last job uploads its whole queue under this name. */
const QUEUE_ARTIFACT = "agent-patterns-queue";

const id = z.int();
const run = z.object({ id, repository_id: id, head_repository_id: id, head_branch: z.string() });
const artifact = z.object({ id, expired: z.boolean(), workflow_run: run.nullish().catch(undefined) });

/** It `holds` the other artifacts that are merged into it. */
type Download = { id: number; folder: string; holds: number[] };

/**
 * Downloads into `folder` each of the workflow's queues that no later one holds, newest first. Runs overlap, so
 * that can be any number of them.
 */
async function downloadQueues(github: GitHub, folder: string): Promise<Download[]> {
  const { name, defaultBranch } = await thisRepository(github);
  const path = `repos/${name}/actions/artifacts?name=${QUEUE_ARTIFACT}`;
  const ours = (await github.all(path, artifact, "artifacts"))
    .flatMap(({ id, expired, workflow_run: run }) => (run && !expired ? { id, run } : []))
    // Anybody's pull request can upload an artifact of this name.
    .filter(({ run }) => run.head_repository_id === run.repository_id && run.head_branch === defaultBranch)
    .sort((a, b) => b.id - a.id);
  const alive = new Set(ours.map(({ id }) => id));

  const downloads: Download[] = [];
  for (const { id, run } of ours) {
    if (downloads.some((later) => later.id === id || later.holds.includes(id))) continue;
    const into = join(folder, String(id));
    const flags = [`--repo=${name}`, `--name=${QUEUE_ARTIFACT}`, `--dir=${into}`];
    await github.run(["run", "download", String(run.id), ...flags]);
    const holds = artifactsHeldIn(into).filter((other) => alive.has(other));
    downloads.push({ id, folder: into, holds });
  }
  return downloads;
}

/** Adds the items of the workflow's queues to the queue of this clone. */
export function pullQueues(service: ReviewService): Promise<Merged[]> {
  return withCleanup(async (defer) => {
    const scratch = makeTempFolder("agent-patterns-");
    defer(() => removeTree(scratch));
    const downloads = await downloadQueues(service.github, scratch);
    const folders = downloads.map(({ folder }) => folder);
    const merges = mergeBundles(service, folders);
    // One that was not taken whole is tried again by the next run.
    const held = downloads.flatMap(({ id, folder, holds }, index) => {
      const refused = merges[index]?.refused ?? [];
      return refused.length === 0 ? [id, ...holds] : refused.some((one) => one.id === folder) ? [] : holds;
    });
    noteArtifactsHeld(service.repo.stateDir, new Set(held));
    return merges;
  });
}
