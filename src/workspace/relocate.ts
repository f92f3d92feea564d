// Makes the person's packages and variables lead into a checkout, and never back to their own files.

import { isUtf8 } from "node:buffer";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { NO_REPOSITORY } from "../git/git.ts";
import { mapValues } from "../platform/collections.ts";
import { copyTree, makeLink, removeTree } from "../platform/files.ts";
import { isInside, isSamePath, withSlashes } from "../platform/paths.ts";
import { type Env, pythonCommand } from "../platform/system.ts";
import { hash, joinParts } from "../platform/text.ts";
import { PYTHON_PROJECT } from "./ecosystems.ts";

/** A folder of the person's, and the one that takes its place. */
export type Move = readonly [from: string, to: string];

// Installers write absolute paths into these: launchers, and the files behind `pip install -e`.
const HOLDS_PATHS =
  /[\\/](\.bin|bin|Scripts)[\\/][^\\/]+$|[\\/]site-packages[\\/]([^\\/]+\.(pth|egg-link)|_[^\\/]*editable[^\\/]*\.py)$|[\\/](pyvenv\.cfg|direct_url\.json)$/;
const LARGEST_SCRIPT = 200_000;

/** The person may reach their folder through a link. */
export function movedPath(path: string, moves: readonly Move[]): string {
  for (const spelling of [path, ...(fs.existsSync(path) ? [fs.realpathSync(path)] : [])]) {
    const move = moves.find(([from]) => isInside(from, spelling));
    if (move) return join(move[1], relative(move[0], spelling));
  }
  return path;
}

/**
 * Copies a file or folder of the person's into a checkout, so that nothing in the copy leads back to their
 * files. `project` is their work tree and the checkout. `part` is a path below `from`, to copy only that.
 */
export function copyRelocated(from: string, to: string, project: Move, part = ""): void {
  const source = fs.realpathSync(from);
  const moves: Move[] = [[source, to], [from, to], project];
  copyTree(source + part, to + part);
  const visit = (path: string, entry: fs.Dirent | fs.Stats): void => {
    // Not `recursive`, with which some releases of Node follow links.
    if (entry.isDirectory())
      for (const each of fs.readdirSync(path, { withFileTypes: true })) visit(path + sep + each.name, each);
    else if (entry.isSymbolicLink()) relink(path, join(source, relative(to, path)), moves, project[1]);
    else if (PLUG_AND_PLAY.test(path)) rewritePackagePlaces(path, dirname(from));
    else if (entry.isFile() && HOLDS_PATHS.test(path)) rewritePaths(path, moves);
  };
  visit(to + part, fs.lstatSync(to + part));
}

const PLUG_AND_PLAY = /[\\/]\.pnp\.(cjs|data\.json)$/;
const OUTSIDE =
  /(?<="packageLocation": ")(?:(\.\/\.yarn\/__virtual__\/[^/]+)\/(?![01]\/)(\d+)\/|(?=\.\.\/))([^"]*)/g;

/** Yarn names its global cache by the path from the project. For a package with peers, it counts the steps up from `.yarn`. */
function rewritePackagePlaces(path: string, origin: string): void {
  const moved = (_: string, virtual = "", steps = "1", place = ""): string => {
    const now = withSlashes(relative(dirname(path), resolve(origin, "../".repeat(+steps - 1), place)));
    return `${virtual ? now.replace(/^(\.\.\/)*/, (up) => `${virtual}/${up.length / 3 + 1}/`) : now}/`;
  };
  fs.writeFileSync(path, fs.readFileSync(path, "utf8").replace(OUTSIDE, moved));
}

function relink(link: string, original: string, moves: readonly Move[], root: string): void {
  const target = fs.readlinkSync(link);
  const here = resolve(dirname(link), target);
  const wanted = movedPath(resolve(dirname(original), target), moves);
  // A workspace's link names a sibling by its place, also in packages that were linked in from another checkout.
  if (isSamePath(here, wanted) || (!isAbsolute(target) && isInside(root, here) && fs.existsSync(here)))
    return;
  removeTree(link);
  makeLink(wanted, link);
}

function rewritePaths(path: string, moves: readonly Move[]): void {
  const { size, mode } = fs.lstatSync(path);
  const bytes = size <= LARGEST_SCRIPT && fs.readFileSync(path);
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
  fs.writeFileSync(path, moved, { mode });
}

// Shells, npm and direnv note here where a command was given.
export const WHEREABOUTS = /^(PWD|OLDPWD|INIT_CWD|npm_config_local_prefix|npm_package_json|DIRENV_.*)$/;
// Each names one folder for all checkouts, in which one tree's build or packages would serve for another's.
const SHARED_OUTPUT = /^(UV_PROJECT_ENVIRONMENT|CARGO_BUILD_BUILD_DIR)$/;
// Ours, and those that say where the person's own settings are. Their repository may be their home folder.
const STAYS =
  /^(AGENT_PATTERNS_.*|COPILOT_.*|GIT_CONFIG.*|GH_CONFIG_DIR|XDG_.*|HOME|USERPROFILE|TMPDIR|TEMP|TMP)$/;

const LIST_IMPORTS = `import os, sys
finders = [m for name, m in list(sys.modules.items()) if name.startswith("__editable__")]
print(*sys.path, *(os.path.dirname(p) for m in finders for p in getattr(m, "MAPPING", {}).values()), sep="\\n")`;

/** The virtual environment that the person has activated. */
export function activeEnvironment({ VIRTUAL_ENV: folder }: NodeJS.ProcessEnv): string | undefined {
  return folder && fs.existsSync(join(folder, "pyvenv.cfg")) ? folder : undefined;
}

/** For a Python project with no virtual environment active: the folders that Python imports from. */
export function pythonPaths(origin: string, env: NodeJS.ProcessEnv): string[] {
  if (activeEnvironment(env) || !PYTHON_PROJECT.some((name) => fs.existsSync(join(origin, name)))) return [];
  const options = { cwd: tmpdir(), env, encoding: "utf8" } as const;
  const paths = spawnSync(pythonCommand(), ["-B", "-c", LIST_IMPORTS], options).stdout?.split(/\r?\n/) ?? [];
  return paths.filter((path) => isAbsolute(path) && fs.existsSync(path));
}

/** The environment for commands in the checkout at `root`. A path that `moves` covers leads into the checkout. */
export function environmentFor([origin, root]: Move, outer: Env, moves: Move[], imports: string[]): Env {
  const move = (name: string, path: string): string => {
    const moved = isAbsolute(path) ? movedPath(path, moves) : path;
    // Programs in an ignored folder that has no copy are still of use.
    return /^path$/i.test(name) && !fs.existsSync(moved) && !/node_modules|venv/.test(path) ? path : moved;
  };
  const given = { ...outer, PYTHONPATH: joinParts([...imports, outer.PYTHONPATH], delimiter) || undefined };
  const moved = mapValues(given, (value, name) => {
    if (WHEREABOUTS.test(name) || SHARED_OUTPUT.test(name)) return undefined;
    const paths = value?.split(delimiter).map((path) => move(name, path));
    return STAYS.test(name) ? value : paths?.join(delimiter);
  });
  // Cargo's config files can name a shared folder too, and the variable overrides them.
  const usesCargo =
    fs.existsSync(join(root, "Cargo.toml")) || outer.CARGO_TARGET_DIR || outer.CARGO_BUILD_TARGET_DIR;
  return {
    ...moved,
    ...NO_REPOSITORY,
    CARGO_TARGET_DIR: usesCargo ? join(root, "target") : undefined,
    // Otherwise Poetry leaves an environment in its cache for every checkout.
    POETRY_VIRTUALENVS_IN_PROJECT: "true",
    // Compose names a project after its folder, so `down --volumes` would delete the person's data.
    COMPOSE_PROJECT_NAME: `ap-${hash(root).slice(0, 8)}`,
    ...(isTrustedByMise(origin) && {
      MISE_TRUSTED_CONFIG_PATHS: joinParts([outer.MISE_TRUSTED_CONFIG_PATHS, root], delimiter),
    }),
  };
}

/** mise trusts a config by its path, and refuses to start any tool below one that it does not. */
function isTrustedByMise(origin: string): boolean {
  if (!fs.readdirSync(origin).some((name) => /^\.?mise(\.|$)/.test(name))) return false;
  const { stdout } = spawnSync("mise", ["trust", "--show"], { cwd: origin, encoding: "utf8" });
  return /: trusted$/m.test(stdout ?? "") && !/: untrusted$/m.test(stdout);
}
