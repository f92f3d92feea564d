import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { JOURNAL_FORMAT, type JournalEvent } from "../../engine/journal/events.ts";
import { Journal, journalPath } from "../../engine/journal/journal.ts";
import { Branches } from "../../git/branches.ts";
import { FETCH, git, type Repo, resolveCommit, runGit } from "../../git/git.ts";
import { AppendLog } from "../../platform/append-log.ts";
import { compact } from "../../platform/collections.ts";
import { hasCode, misuse } from "../../platform/errors.ts";
import { namesIn, readText, writeText } from "../../platform/files.ts";
import { escapeMarkdown, escapeMentions } from "../../platform/markdown.ts";
import { redactDeep } from "../../platform/secrets.ts";
import { fittedBody, withoutClosing } from "../drafts/body.ts";
import { invalidateIfStale } from "../drafts/changes.ts";
import { type Draft, now, QUEUE_FILE, type QueueEvent } from "../events.ts";
import { type DraftItem, type Item, isDraft, Queue } from "../queue.ts";
import type { ReviewService } from "../service.ts";

// An export bundle is a folder that carries a queue to another clone: the queue's own file, a git bundle for
// each draft that waits, the runs' journals, and the list of the artifacts that are merged into it.

const bundlePath = ({ id }: Draft, folder: string): string => resolve(folder, `${id}.bundle`);
const bundleRef = ({ id }: Draft): string => `refs/agent-patterns/drafts/${id}`;

export function writeExportBundle({ root, stateDir }: Repo, queue: Queue, folder: string): Queue {
  if (namesIn(folder).length > 0) throw misuse(`${folder} is not empty.`, "Name a new folder.");

  // Even an empty queue is a file, or there would be no artifact to upload.
  writeText(join(folder, QUEUE_FILE), "");
  const exported = new Queue(folder);
  exported.log.transact(() => queue.events.filter((event) => event.type !== "checked"));

  for (const item of exported.drafts) {
    if (item.state !== "pending") continue;
    if (!invalidateIfStale(root, exported, item)) bundle(root, item.draft, folder);
  }
  noteArtifactsHeld(folder, artifactsHeldIn(stateDir));
  copyJournals(stateDir, folder);
  return exported;
}

/** The folder if it is an export bundle, or else those in it: `download-artifact` gives either. */
export function exportBundlesIn(folder: string): string[] {
  const isExportBundle = (path: string): boolean => existsSync(join(path, QUEUE_FILE));
  const inside = namesIn(folder).map((name) => join(folder, name));
  return isExportBundle(folder) ? [folder] : inside.filter(isExportBundle);
}

/** Takes the draft's commits in, under a ref of ours. Gives the reason if that fails. */
function unbundle(root: string, draft: Draft, folder: string): string | undefined {
  const ref = bundleRef(draft);
  const { ok, stderr } = runGit(root, [...FETCH, bundlePath(draft, folder), `+${ref}:${ref}`]);
  if (!ok)
    return `Its bundle could not be read. If it needs newer commits, run \`git fetch\` first. ${stderr}`;
  if (resolveCommit(root, ref) !== draft.commit) return "Its bundle does not hold the draft's commit.";
}

function bundle(root: string, draft: Draft, folder: string): void {
  const base = new Branches(root).baseCommit(draft.branch, draft.base);
  git(root, ["update-ref", bundleRef(draft), draft.commit]);
  git(root, ["bundle", "create", bundlePath(draft, folder), bundleRef(draft), ...(base ? [`^${base}`] : [])]);
}

// Which of the workflow's artifacts a queue already holds, so that nobody downloads those again.

const CONTENTS_FILE = "artifacts.txt";

export function artifactsHeldIn(folder: string): number[] {
  return readText(join(folder, CONTENTS_FILE))?.match(/^\d+$/gm)?.map(Number) ?? [];
}

export function noteArtifactsHeld(folder: string, ids: Iterable<number>): void {
  writeText(join(folder, CONTENTS_FILE), [...ids].map((id) => `${id}\n`).join(""));
}

const JOURNALS = "runs";

/** A journal holds whatever a command printed, and an artifact is open to all who can read the repository. */
function copyJournals(stateDir: string, exported: string): void {
  for (const id of namesIn(join(stateDir, JOURNALS))) {
    const events: JournalEvent[] = [];
    const { redact } = new Journal(join(stateDir, JOURNALS, id), (event) => events.push(event));
    // Only a resume needs these. A role's variables may be secrets, and output in base64 cannot be masked.
    const dropped = { secrets: undefined, variables: undefined, bytes: undefined };
    const shared = events.map((event) => ({ ...event, ...dropped }));
    // Written again, because blanking the file's text would break its checksums.
    const copy = new AppendLog(journalPath(join(exported, JOURNALS, id)), JOURNAL_FORMAT, () => {});
    copy.transact(() => redactDeep(redact, shared));
  }
}

/** For an export bundle that an agent could have written: what it may hold. */
export type Distrust = { repo: string; cap: number };

export interface Merged {
  /** Those that are new here. */
  items: Item[];
  /** Those that an earlier import brought. */
  known: Item[];
  refused: { id: string; reason: string }[];
}

/**
 * Adds an export bundle's items to the queue. Merging twice changes nothing, and a decision made here stands.
 * From a distrusted export bundle only proposals are taken, never its word on what became of them.
 */
function mergeExportBundle(root: string, queue: Queue, folder: string, distrust?: Distrust): Merged {
  const exported = new Queue(folder);
  const before = new Set(queue.items.keys());
  const refused: Merged["refused"] = [];
  const refuse = (id: string, reason: string): QueueEvent[] => {
    refused.push({ id, reason });
    return [];
  };

  const admitDraft = ({ draft, state, note }: DraftItem): QueueEvent[] => {
    const isWaiting = state === "pending";
    if (distrust && !isWaiting) return [];
    const other = distrust && [draft.pull?.repo, draft.into].find((repo) => repo && repo !== distrust.repo);
    if (other) return refuse(draft.id, `It is for ${other}.`);
    const fault = isWaiting && unbundle(root, draft, folder);
    if (fault) return refuse(draft.id, fault);
    const words = distrust && {
      title: escapeMentions(draft.title),
      body: fittedBody(escapeMarkdown(withoutClosing(draft)), draft.closes, draft.staysOpen),
    };
    // A reason to wait is taken even from a distrusted export bundle: it can only hold a draft back.
    const needsPerson = draft.needsPerson ?? (isWaiting ? note : undefined);
    return [{ ...draft, ...words, needsPerson, imported: true, launch: undefined }];
  };
  const admit = (event: QueueEvent): QueueEvent[] => {
    const item = event.type === "drafted" ? exported.items.get(event.id) : undefined;
    if (item && isDraft(item)) return admitDraft(item);
    if (event.type === "wasted") return [event];
    if (event.type !== "read" || event.preview) return [];
    if (distrust && event.repo !== distrust.repo) return refuse(event.id, `It is about ${event.repo}.`);
    const proposals = event.proposals.filter(({ id }) => !before.has(id)).slice(0, distrust?.cap);
    return [{ ...event, proposals }];
  };

  queue.log.transact(() => {
    const known = new Set(queue.events.map((event) => "id" in event && event.id));
    const fresh = exported.events.filter((event) => "id" in event && !known.has(event.id));
    // One dated in the future would replace every later proposal.
    const proposed = fresh.flatMap(admit).map((it) => (it.at > now() ? { ...it, at: now() } : it));
    const isOpen = (id: string): boolean => (queue.items.get(id)?.state ?? "pending") === "pending";
    const decided = distrust ? [] : [...exported.items.values()].filter(({ id }) => isOpen(id));
    return [...proposed, ...decided.flatMap((item) => outcomeEvents(item, queue))];
  });
  const all = [...queue.items.values()];
  const known = all.filter(({ id }) => before.has(id) && exported.items.has(id));
  return { items: all.filter(({ id }) => !before.has(id)), known, refused };
}

function outcomeEvents({ id, started, state, since: at, note }: Item, queue: Queue): QueueEvent[] {
  const begun = started && !queue.items.get(id)?.started && ({ type: "started", id, at } as const);
  return compact<QueueEvent>([begun, state !== "pending" && { type: "settled", id, at, state, note }]);
}

/** One job's damaged bundle must not cost the others their work. */
export function mergeBundles(service: ReviewService, folders: string[], distrust?: Distrust): Merged[] {
  return folders.map((folder) => {
    try {
      return mergeExportBundle(service.repo.root, service.queue, folder, distrust);
    } catch (error) {
      if (!hasCode(error, "damaged") || folders.length === 1) throw error;
      return { items: [], known: [], refused: [{ id: folder, reason: error.message }] };
    }
  });
}
