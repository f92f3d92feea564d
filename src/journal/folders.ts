import { randomBytes } from "node:crypto";
import { join, posix } from "node:path";
import type { Repo } from "../git/repo.ts";

/** Ids sort by time: `20261225-170301-9f2c41`, in UTC. */
export function newRunId(): string {
  const time = new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  return `${time}-${randomBytes(3).toString("hex")}`;
}

/** The second in which the id was made, in milliseconds. */
export function startedAt(id: string): number {
  return Date.parse(id.replace(/^(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d).*/, "$1-$2-$3T$4:$5:$6Z"));
}

export function runFolder(repo: Repo, id: string): string {
  return join(repo.stateDir, "runs", id);
}

/** Where `once` keeps its journal during a launch of Copilot's own UI. */
export function launchFolder(repo: Repo): string {
  return join(repo.stateDir, "launches", newRunId());
}

export function journalPath(folder: string): string {
  return join(folder, "journal.jsonl");
}

const RECORD_NAME = /^\d{8}-\d{6}-.*\.md$/;

/** Records, this run's or another's, are no part of the work. `record` is the path of this run's. */
export function isRecord(path: string, record: string): boolean {
  return posix.dirname(path) === posix.dirname(record) && RECORD_NAME.test(posix.basename(path));
}
