import { decodeName, isSpelledOnDisk } from "../platform/file-versions.ts";
import { type GitContext, gitFailure, listGit, NO_REPOSITORY, runGit, tryGit } from "./git.ts";

/** How the files on disk differ from an index. */
export interface WorkTreeStatus {
  modified: string[];
  deleted: string[];
  untracked: string[];
  /** How the index differs from HEAD. */
  staged: string[];
  /** A folder ends in `/`. */
  ignored: string[];
  submodules: { path: string; moved: boolean; dirty: boolean }[];
  /** Folders that git could not open. */
  unreadable: string[];
}

const STATUS = ["status", "-z", "-uall", "--ignored=matching", "--no-renames"];
// How many fields stand before the path, by the kind of line.
const FIELDS: Record<string, number> = { "1": 8, u: 10, "?": 1, "!": 1 };

export function workTreeStatus(repo: GitContext): WorkTreeStatus {
  const args = ["--no-optional-locks", ...STATUS, "--porcelain=v2", "--ignore-submodules=none"];
  const { ok, stdout, stderr } = runGit(repo, args, { env: { LC_ALL: "C" }, encoding: "latin1" });
  if (!ok) throw gitFailure(args, stderr);
  const unreadable = (stderr.match(/(?<=could not open directory ').*(?=')/g) ?? []).map(decodeName);
  const lists = { modified: [], deleted: [], untracked: [], staged: [], ignored: [], submodules: [] };
  const status: WorkTreeStatus = { ...lists, unreadable };
  for (const line of stdout.split("\0")) {
    const words = line.split(" ");
    const [kind = "", states = "", sub = ""] = words;
    if (!(kind in FIELDS)) continue;
    const path = decodeName(words.slice(FIELDS[kind]).join(" "));
    if (kind === "1" && states[0] !== ".") status.staged.push(path);
    if (kind === "?") status.untracked.push(path);
    else if (kind === "!") status.ignored.push(path);
    else if (states[1] === ".") continue;
    else if (states[1] === "D" && kind === "1") status.deleted.push(path);
    else if (sub.startsWith("S"))
      status.submodules.push({ path, moved: sub[1] === "C", dirty: !sub.endsWith("..") });
    else status.modified.push(path);
  }
  return status;
}

/** The ignored files of a work tree. A folder that is ignored as a whole is one entry, which ends in `/`. */
export function ignoredPaths(root: string): string[] {
  const paths = listGit(root, ["ls-files", "-z", "-o", "--ignored", "--exclude-standard", "--directory"]);
  // Git lists a folder in which every file happens to be ignored, and then each of those files too.
  return paths.filter((path, index) => !(path.endsWith("/") && paths[index + 1]?.startsWith(path)));
}

/** The untracked files that these paths or globs name. */
export function untrackedMatching(root: string, globs: readonly string[]): string[] {
  if (globs.length === 0) return [];
  const specs = globs.map((glob) => `:(glob)${glob.replace(/^\.\//, "")}`);
  return listGit(root, ["ls-files", "--others", "-z", "--", ...specs]);
}

/** The files that git does not track, ignored ones too. A check may have removed the repository, and then there are none. */
export function untrackedPaths(root: string): string[] {
  const listed = tryGit({ cwd: root, env: NO_REPOSITORY }, [...STATUS, "--porcelain"]) ?? "";
  return listed.split("\0").flatMap((line) => (/^(\?\?|!!) /.test(line) ? line.slice(3) : []));
}

/** All that differs from HEAD in a work tree, staged or not. */
export function uncommittedPaths(root: string): string[] {
  const { staged, modified, deleted, untracked, submodules } = workTreeStatus(root);
  const moved = submodules.map(({ path }) => path);
  return [...new Set([...staged, ...modified, ...deleted, ...untracked, ...moved])];
}

// Where the disk ignores case, git does too, and its status does not show that Notes.md has become notes.md.

/** The files in `root` that the index has under another spelling: by the old path, the new one. */
export function caseRenames(files: GitContext, root: string): Map<string, string> {
  const args = ["-c", "core.ignoreCase=false", "ls-files", "-z"];
  const list = (...flags: string[]): string[] =>
    listGit(files, [...args, ...flags], { encoding: "latin1" }).map(decodeName);
  const others = list("--others", "--exclude-standard");
  const indexed = others.length > 0 ? list("--cached") : [];
  const byLowerCase = new Map(indexed.map((path) => [path.toLowerCase(), path]));
  const renames = new Map<string, string>();
  for (const to of others) {
    const from = byLowerCase.get(to.toLowerCase());
    if (!from || isSpelledOnDisk(root, from)) continue;
    // An index with both Lib/a and lib/b gets one folder for the two, and nobody has renamed anything.
    const [old, parts] = [from.split("/"), to.split("/")];
    const changed = parts.slice(0, parts.findIndex((part, at) => part !== old[at]) + 1).join("/");
    if (!indexed.some((path) => path.startsWith(`${changed}/`))) renames.set(from, to);
  }
  return renames;
}
