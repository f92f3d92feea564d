import { join } from "node:path";
import * as z from "zod";
import type { GitHub } from "../../github/api.ts";
import { gh, READ } from "../../github/gh.ts";
import { thisRepository } from "../../github/repository.ts";
import { artifactsHeldIn } from "./contents.ts";

/** The workflow's last job uploads its whole queue under this name. */
const QUEUE_ARTIFACT = "agent-patterns-queue";
// An artifact with no list of its contents is taken to hold those that are older than any run it could overlap.
const LEAST_UNLISTED = 5;
const OVERLAP_MS = 3_600_000;

const artifact = z.object({
  id: z.int(),
  expired: z.boolean(),
  created_at: z.string().nullish(),
  workflow_run: z
    .object({ id: z.int(), repository_id: z.int(), head_repository_id: z.int(), head_branch: z.string() })
    .nullish()
    .catch(undefined),
});

export interface Download {
  id: number;
  folder: string;
  /** The other artifacts that are merged into it. */
  holds: number[];
}

/**
 * Downloads into `folder` each of the workflow's queues that no later one holds, newest first. Runs overlap, so
 * that can be any number of them.
 */
export async function downloadQueues(root: string, github: GitHub, folder: string): Promise<Download[]> {
  const { name, defaultBranch } = await thisRepository(github);
  const listed = await github.all(
    `repos/${name}/actions/artifacts?name=${QUEUE_ARTIFACT}`,
    artifact,
    "artifacts",
  );
  const ours = listed
    .flatMap(({ id, expired, created_at, workflow_run: run }) =>
      run && !expired ? { id, run, time: Date.parse(created_at ?? "") } : [],
    )
    // Anybody's pull request can upload an artifact of this name.
    .filter(({ run }) => run.head_repository_id === run.repository_id && run.head_branch === defaultBranch)
    .sort((a, b) => b.id - a.id);
  const alive = new Set(ours.map(({ id }) => id));

  const downloads: Download[] = [];
  const held = new Set<number>();
  const unlisted: number[] = [];
  for (const { id, run, time } of ours) {
    if (held.has(id)) continue;
    held.add(id);
    if (unlisted.length >= LEAST_UNLISTED && time < Math.max(...unlisted) - OVERLAP_MS) {
      downloads.at(-1)?.holds.push(id);
      continue;
    }
    const into = join(folder, String(id));
    const flags = [`--repo=${name}`, `--name=${QUEUE_ARTIFACT}`, `--dir=${into}`];
    await gh(root, ["run", "download", String(run.id), ...flags], READ);
    const holds = artifactsHeldIn(into)?.filter((other) => alive.has(other));
    if (!holds) unlisted.push(time);
    for (const other of holds ?? []) held.add(other);
    downloads.push({ id, folder: into, holds: holds ?? [] });
  }
  return downloads;
}
