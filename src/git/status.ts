import { UserError } from "../platform/errors.ts";
import { decodeName } from "../platform/file-names.ts";
import type { GitContext } from "./git.ts";
import { askGit, git, NO_REPOSITORY, runGit } from "./git.ts";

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

// How many fields stand before the path, by the kind of line.
const FIELDS: Record<string, number> = { "1": 8, u: 10, "?": 1, "!": 1 };

export function workTreeStatus(repo: GitContext): WorkTreeStatus {
  const flags = [
    "--porcelain=v2",
    "-z",
    "-uall",
    "--ignored=matching",
    "--no-renames",
    "--ignore-submodules=none",
  ];
  const { ok, stdout, stderr } = runGit(repo, ["--no-optional-locks", "status", ...flags], {
    env: { LC_ALL: "C" },
    encoding: "latin1",
  });
  if (!ok)
    throw new UserError({
      code: "git-failed",
      message: `git status failed: ${stderr}`,
      hint: "Fix what git reports, then try again.",
    });

  const unreadable = [...stderr.matchAll(/could not open directory '(.*)'/g)].map(([, path = ""]) =>
    decodeName(path),
  );
  const status: WorkTreeStatus = {
    modified: [],
    deleted: [],
    untracked: [],
    staged: [],
    ignored: [],
    submodules: [],
    unreadable,
  };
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
  const flags = ["--others", "--ignored", "--exclude-standard", "--directory", "-z"];
  const paths = git(root, ["ls-files", ...flags])
    .split("\0")
    .filter(Boolean);
  // Git lists a folder in which every file happens to be ignored, and then each of those files too.
  return paths.filter((path, index) => !(path.endsWith("/") && paths[index + 1]?.startsWith(path)));
}

/** The untracked files that these paths or globs name. */
export function untrackedMatching(root: string, globs: readonly string[]): string[] {
  if (globs.length === 0) return [];
  const specs = globs.map((glob) => `:(glob)${glob.replace(/^\.\//, "")}`);
  return git(root, ["ls-files", "--others", "-z", "--", ...specs])
    .split("\0")
    .filter(Boolean);
}

/** The files that git does not track, ignored ones too. A check may have removed the repository, and then there are none. */
export function untrackedPaths(root: string): string[] {
  const flags = ["--porcelain", "-z", "-uall", "--ignored=matching", "--no-renames"];
  const listed = askGit({ cwd: root, env: NO_REPOSITORY }, ["status", ...flags]) ?? "";
  return listed.split("\0").flatMap((line) => (/^(\?\?|!!) /.test(line) ? line.slice(3) : []));
}

/** All that differs from HEAD in a work tree, staged or not. */
export function uncommittedPaths(root: string): string[] {
  const { staged, modified, deleted, untracked, submodules } = workTreeStatus(root);
  return [
    ...new Set([...staged, ...modified, ...deleted, ...untracked, ...submodules.map(({ path }) => path)]),
  ];
}
