import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder } from "../platform/files.ts";
import { git } from "./git.ts";
import { openRepo } from "./repo.ts";
import type { Workspace } from "./workspace.ts";

/** Runs `work` against a scratch index in `folder`, so that what the user has staged is never touched. */
export function withScratchIndex<Value>(
  folder: string,
  work: (env: { GIT_INDEX_FILE: string }) => Value,
): Value {
  const index = join(makePrivateFolder(folder), "index");
  const clear = (): void => {
    for (const path of [index, `${index}.lock`]) rmSync(path, { force: true });
  };
  clear();
  try {
    return work({ GIT_INDEX_FILE: index });
  } finally {
    clear();
  }
}

export function ignoredIn(root: string): string[] {
  return git(root, [
    "--no-optional-locks",
    "status",
    "--porcelain",
    "-z",
    "-unormal",
    "--no-renames",
    "--ignored=matching",
  ])
    .split("\0")
    .flatMap((entry) => (entry.startsWith("!! ") ? entry.slice(3) : []));
}

/** The work tree as a git tree, new files included and ignored ones not. */
export function snapshot({ root, ignored = [] }: Workspace, folder: string): string {
  return withScratchIndex(folder, (env) => {
    const real = join(openRepo(root).gitDir, "index");
    // The copy spares hashing every file. Git judges its entries by the index's own time, so that is kept.
    if (existsSync(real)) cpSync(real, env.GIT_INDEX_FILE, { preserveTimestamps: true });
    watchEveryFile(root, env);
    const input = [".", ...ignored.map((path) => `:(exclude,literal)${path}`)].join("\0");
    const add = ["add", "--all", "--ignore-errors", "--pathspec-from-file=-", "--pathspec-file-nul"];
    // Status 1 is for an unreadable file or an empty nested repo, which must not hide all the other changes.
    git(root, ["-c", "core.safecrlf=false", ...add], { env, input, tolerate: 1 });
    return git(root, ["write-tree"], { env });
  });
}

/** People mark a file with local settings so that git overlooks it. A role can still overwrite it. */
function watchEveryFile(root: string, env: NodeJS.ProcessEnv): void {
  const input = git(root, ["ls-files", "-v", "-z"], { env })
    .split("\0")
    .filter((entry) => /^[hsS] /.test(entry) && existsSync(join(root, entry.slice(2))))
    .map((entry) => `${entry.slice(2)}\0`)
    .join("");
  if (input === "") return;
  for (const flag of ["--no-assume-unchanged", "--no-skip-worktree"])
    git(root, ["update-index", flag, "-z", "--stdin"], { env, input });
}
