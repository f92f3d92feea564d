import { existsSync, lstatSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { UserError } from "../platform/errors.ts";
import { namesIn, readText } from "../platform/files.ts";
import { pathWithin } from "../platform/paths.ts";

/** The text of a file that we may write. Whatever would go wrong in writing it is refused here, in planning. */
export function readTarget(root: string, path: string): string | undefined {
  const refuse = (fault: string, hint: string): UserError =>
    new UserError({ code: "bad-target", message: `${path} ${fault}. Nothing was written.`, hint });

  const full = join(root, path);
  let nearest = full;
  while (!isPresent(nearest)) nearest = dirname(nearest);
  const shown = relative(root, nearest);

  if (!existsSync(nearest))
    throw refuse("is a broken symbolic link", `Remove ${shown}, or create what it points to.`);
  const inside = pathWithin(realpathSync(root), realpathSync(nearest));
  if (inside === undefined || inside.split("/")[0] === ".git") {
    throw refuse(
      "leads outside the work tree",
      `Replace the symbolic link at or above ${shown} with a real file or folder.`,
    );
  }
  if (nearest === full) return readText(full, path);

  if (!statSync(nearest).isDirectory()) throw refuse(`needs ${shown} to be a folder`, "Move that file away.");
  const twin = namesIn(dirname(full)).find((name) => name.toLowerCase() === basename(full).toLowerCase());
  if (twin)
    throw refuse(`differs from your ${twin} only in letter case`, `Rename ${twin} to ${basename(full)}.`);
  return undefined;
}

function isPresent(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    return false; // A file stands where a folder above it should be.
  }
}
