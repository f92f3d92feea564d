// Which of the workflow's artifacts a queue already holds, so that nobody downloads those again.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeText } from "../../platform/files.ts";

const CONTENTS_FILE = "artifacts.txt";

/** Undefined for a queue that was exported by a release that kept no such list. */
export function artifactsHeldIn(folder: string): number[] | undefined {
  const path = join(folder, CONTENTS_FILE);
  return existsSync(path) ? (readFileSync(path, "utf8").match(/^\d+$/gm) ?? []).map(Number) : undefined;
}

export function noteArtifactsHeld(folder: string, ids: Iterable<number>): void {
  writeText(join(folder, CONTENTS_FILE), [...ids].map((id) => `${id}\n`).join(""));
}
