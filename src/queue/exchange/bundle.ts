import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { baseCommitOf } from "../../git/branches.ts";
import { commitOf, git, runGit } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { UserError } from "../../platform/errors.ts";
import { namesIn, writeText } from "../../platform/files.ts";
import { staleness } from "../drafts/publish.ts";
import type { Draft } from "../events.ts";
import { isDraft } from "../item.ts";
import { Queue } from "../queue.ts";
import { QUEUE_FILE } from "../words.ts";
import { artifactsHeldIn, noteArtifactsHeld } from "./contents.ts";
import { copyJournals } from "./journals.ts";

// An export bundle is a folder that carries a queue to another clone: the queue's own file, a git bundle for
// each draft that waits, the runs' journals, and the list of the artifacts that are merged into it.

export function writeExportBundle({ root, stateDir }: Repo, queue: Queue, folder: string): Queue {
  if (namesIn(folder).length > 0) {
    throw new UserError({ code: "usage", message: `${folder} is not empty.`, hint: "Name a new folder." });
  }
  // Even an empty queue is a file, or there would be no artifact to upload.
  writeText(join(folder, QUEUE_FILE), "");
  const exported = new Queue(folder);
  exported.log.transact(() => queue.events.filter((event) => event.type !== "checked"));

  for (const item of [...exported.items.values()].filter(isDraft)) {
    if (item.state !== "pending") continue;
    const stale = staleness(root, item.draft);
    if (stale) exported.settle(item, "invalidated", stale);
    else bundle(root, item.draft, folder);
  }
  noteArtifactsHeld(folder, artifactsHeldIn(stateDir) ?? []);
  copyJournals(stateDir, folder);
  return exported;
}

/** The folder if it is an export bundle, or else those in it: `download-artifact` gives either. */
export function exportBundlesIn(folder: string): string[] {
  const isExportBundle = (path: string): boolean => existsSync(join(path, QUEUE_FILE));
  return isExportBundle(folder)
    ? [folder]
    : namesIn(folder)
        .map((name) => join(folder, name))
        .filter(isExportBundle);
}

/** Takes the draft's commits in, under a ref of ours. Gives the reason if that fails. */
export function unbundle(root: string, draft: Draft, folder: string): string | undefined {
  const ref = refOf(draft);
  const onlyThat = ["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
  const { ok, stderr } = runGit(root, ["fetch", ...onlyThat, bundleOf(draft, folder), `+${ref}:${ref}`]);
  if (!ok)
    return `Its bundle could not be read. If it needs newer commits, run \`git fetch\` first. ${stderr}`;
  return commitOf(root, ref) === draft.commit
    ? undefined
    : "Its bundle does not hold the commit that the draft names.";
}

function bundle(root: string, draft: Draft, folder: string): void {
  const base = baseCommitOf(root, draft.branch, draft.base);
  git(root, ["update-ref", refOf(draft), draft.commit]);
  git(root, ["bundle", "create", bundleOf(draft, folder), refOf(draft), ...(base ? [`^${base}`] : [])]);
}

function refOf({ id }: Draft): string {
  return `refs/agent-patterns/drafts/${id}`;
}

function bundleOf({ id }: Draft, folder: string): string {
  return resolve(folder, `${id}.bundle`);
}
