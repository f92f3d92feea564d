import { accessSync, constants, existsSync, realpathSync, rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeText } from "../platform/files.ts";
import { removeTree } from "../platform/folders.ts";
import type { Plan } from "./plan.ts";

export function applyPlan(root: string, { intent, changes }: Plan): void {
  // A refusal writes nothing, so it must come before the first write.
  for (const { path } of changes) accessSync(nearestFolder(join(root, path)), constants.W_OK);
  for (const { path, after } of intent ? [intent, ...changes] : changes) {
    if (after !== undefined) {
      writeText(join(root, path), after);
    } else {
      removeTree(join(root, path));
      removeEmptyFolders(root, dirname(path));
    }
  }
}

function nearestFolder(path: string): string {
  const folder = dirname(existsSync(path) ? realpathSync(path) : path);
  return existsSync(folder) ? folder : nearestFolder(folder);
}

function removeEmptyFolders(root: string, folder: string): void {
  try {
    for (let rest = folder; rest !== "."; rest = dirname(rest)) rmdirSync(join(root, rest));
  } catch {
    // The first folder that still holds something ends the climb.
  }
}
