import { isUtf8 } from "node:buffer";
import {
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  writeFileSync,
} from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { copyTree, makeLink, removeTree } from "../platform/folders.ts";
import { isInside, isSamePath } from "../platform/paths.ts";

/** A folder of the person's, and the one that takes its place. */
export type Move = readonly [from: string, to: string];

// Installers write absolute paths into these: launchers, and the files behind `pip install -e`.
const HOLDS_PATHS =
  /[\\/](\.bin|bin|Scripts)[\\/][^\\/]+$|[\\/]site-packages[\\/]([^\\/]+\.(pth|egg-link)|_[^\\/]*editable[^\\/]*\.py)$|[\\/](pyvenv\.cfg|direct_url\.json)$/;
const LARGEST_SCRIPT = 200_000;

/** The person may reach their folder through a link. */
export function movedPath(path: string, moves: readonly Move[]): string {
  for (const spelling of [path, ...(existsSync(path) ? [realpathSync(path)] : [])]) {
    const move = moves.find(([from]) => isInside(from, spelling));
    if (move) return join(move[1], relative(move[0], spelling));
  }
  return path;
}

/**
 * Copies a file or folder of the person's into a checkout, so that nothing in the copy leads back to their
 * files. `project` is their work tree and the checkout.
 */
export function copyRelocated(from: string, to: string, project: Move): void {
  const source = realpathSync(from);
  const moves: Move[] = [[source, to], [from, to], project];
  if (!lstatSync(source).isDirectory()) return copyTree(source, to);
  copyTree(source, to);
  const visit = (folder: string): void => {
    // Not `recursive`, with which some releases of Node follow links.
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) visit(path);
      else if (entry.isSymbolicLink()) relink(path, join(source, relative(to, path)), moves, project[1]);
      else if (entry.isFile() && HOLDS_PATHS.test(path)) rewritePaths(path, moves);
    }
  };
  visit(to);
}

function relink(link: string, original: string, moves: readonly Move[], root: string): void {
  const target = readlinkSync(link);
  const here = resolve(dirname(link), target);
  const wanted = movedPath(resolve(dirname(original), target), moves);
  // A workspace's link names a sibling by its place, also in packages that were linked in from another checkout.
  if (isSamePath(here, wanted) || (!isAbsolute(target) && isInside(root, here) && existsSync(here))) return;
  removeTree(link);
  makeLink(wanted, link);
}

function rewritePaths(path: string, moves: readonly Move[]): void {
  const { size, mode } = lstatSync(path);
  const bytes = size <= LARGEST_SCRIPT && readFileSync(path);
  if (!bytes || !isUtf8(bytes)) return;
  const folders = moves.map(([from]) => from.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  const text = bytes.toString();
  const known = new RegExp(`(?<![\\w.-])(${folders.join("|")})(?![\\w.-])`, "g");
  const named = text.replace(known, (from) => movedPath(from, moves));
  // An editable install keeps the spelling that it was given.
  const moved = path.includes("site-packages")
    ? named.replace(/(?<=^|['"])\/[^'"\r\n]+/gm, (each) => movedPath(each, moves))
    : named;
  if (moved === text) return;
  // A new file, since this one may be read-only.
  removeTree(path);
  writeFileSync(path, moved, { mode });
}
