// Plans edits to the repo's files without writing, and then writes them.

import { accessSync, constants, existsSync, lstatSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { memoize, setLast } from "../../platform/collections.ts";
import { orUndefined, UserError } from "../../platform/errors.ts";
import { removeFile } from "../../platform/file-versions.ts";
import { namesIn, readText, writeText } from "../../platform/files.ts";
import { pathWithin } from "../../platform/paths.ts";
import type { MergeNotice } from "./merge.ts";

/** One file before and after. Undefined is no file. */
export type FileChange = { path: string; before?: string; after?: string };

/** The repo's files as they would be after the edits so far. Nothing here writes. */
export class Changeset {
  readonly #saved = memoize((path: string) => readTarget(this.root, path));
  readonly #edits = new Map<string, FileChange>();

  constructor(private root: string) {}

  read(path: string): string | undefined {
    return this.#edits.has(path) ? this.#edits.get(path)?.after : this.#saved(path);
  }

  write(path: string, after: string | undefined): void {
    // Changes are applied in the order of their last write.
    setLast(this.#edits, path, { path, before: this.#saved(path), after });
  }

  changes(): FileChange[] {
    return [...this.#edits.values()].filter(({ before, after }) => before !== after);
  }
}

/** The text of a file that we may write. Whatever would go wrong in writing it is refused here, in planning. */
function readTarget(root: string, path: string): string | undefined {
  const refuse = (fault: string, hint: string): UserError =>
    new UserError("bad-target", `${path} ${fault}. Nothing was written.`, hint);

  const full = join(root, path);
  let nearest = full;
  // It throws where a file stands in the place of a folder.
  while (!orUndefined(() => lstatSync(nearest))) nearest = dirname(nearest);
  const shown = relative(root, nearest);

  if (!existsSync(nearest))
    throw refuse("is a broken symbolic link", `Remove ${shown}, or create what it points to.`);
  const inside = pathWithin(realpathSync(root), realpathSync(nearest));
  const unlink = `Replace the symbolic link at or above ${shown} with a real file or folder.`;
  if (inside === undefined || inside.split("/")[0] === ".git")
    throw refuse("leads outside the work tree", unlink);
  if (nearest === full) return readText(full, path);

  if (!statSync(nearest).isDirectory()) throw refuse(`needs ${shown} to be a folder`, "Move that file away.");
  const twin = namesIn(dirname(full)).find((name) => name.toLowerCase() === basename(full).toLowerCase());
  if (twin)
    throw refuse(`differs from your ${twin} only in letter case`, `Rename ${twin} to ${basename(full)}.`);
  return undefined;
}

export function applyPlan(root: string, { intent, changes }: Plan): void {
  // A refusal writes nothing, so it must come before the first write.
  for (const { path } of changes) accessSync(nearestFolder(join(root, path)), constants.W_OK);
  for (const { path, after } of intent ? [intent, ...changes] : changes) {
    if (after !== undefined) writeText(join(root, path), after);
    else removeFile(root, path);
  }
}

function nearestFolder(path: string): string {
  const folder = dirname(existsSync(path) ? realpathSync(path) : path);
  return existsSync(folder) ? folder : nearestFolder(folder);
}

/** `needed`: we no longer generate it, but something of the user's still runs it. */
export type Notice = (MergeNotice | { kind: "needed"; by: string }) & { path: string };

/** Every change as data, in the order in which to make them. */
export interface Plan {
  /** A first write of the lock. It says what we are about to add, which could not be told after a kill. */
  intent?: FileChange;
  changes: FileChange[];
  notices: Notice[];
}
