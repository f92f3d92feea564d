import { UserError } from "../platform/errors.ts";
import { runGit } from "./git.ts";
import type { IndexEnv } from "./trees.ts";

/** How the files on disk differ from an index. */
export interface WorkTreeStatus {
  modified: string[];
  deleted: string[];
  untracked: string[];
  /** A folder ends in `/`. */
  ignored: string[];
  submodules: { path: string; moved: boolean; dirty: boolean }[];
  /** Folders that git could not open. */
  unreadable: string[];
}

// How many fields stand before the path, by the kind of line.
const FIELDS: Record<string, number> = { "1": 8, u: 10, "?": 1, "!": 1 };

export function workTreeStatus(root: string, env: IndexEnv): WorkTreeStatus {
  const flags = [
    "--porcelain=v2",
    "-z",
    "-uall",
    "--ignored=matching",
    "--no-renames",
    "--ignore-submodules=none",
  ];
  const { ok, stdout, stderr } = runGit(root, ["--no-optional-locks", "status", ...flags], {
    env: { ...env, LC_ALL: "C" },
  });
  if (!ok)
    throw new UserError({
      code: "git-failed",
      message: `git status failed: ${stderr}`,
      hint: "Fix what git reports, then try again.",
    });

  const unreadable = [...stderr.matchAll(/could not open directory '(.*)'/g)].map(([, path = ""]) => path);
  const status: WorkTreeStatus = {
    modified: [],
    deleted: [],
    untracked: [],
    ignored: [],
    submodules: [],
    unreadable,
  };
  for (const line of stdout.split("\0")) {
    const words = line.split(" ");
    const [kind = "", states = "", sub = ""] = words;
    if (!(kind in FIELDS)) continue;
    const path = words.slice(FIELDS[kind]).join(" ");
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
