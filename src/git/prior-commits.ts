// Which commits were the person's before a launch, so that no draft publishes them unasked.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Branches } from "./branches.ts";
import { askGit, git } from "./git.ts";
import { PULL_REFS } from "./pull-refs.ts";

const TIPS_FILE = "prior-tips";

/** Notes in the launch's `folder` where every ref and every work tree's HEAD stands. */
export function notePriorTips(root: string, folder: string): void {
  writeFileSync(join(folder, TIPS_FILE), askGit(root, ["rev-list", "--no-walk", "--all"]) ?? "");
}

export function priorTipsIn(folder: string | undefined): string[] {
  const path = folder && join(folder, TIPS_FILE);
  return path && existsSync(path) ? readFileSync(path, "utf8").split("\n").filter(Boolean) : [];
}

export interface Unpushed {
  id: string;
  /** Who wrote it and when, which a rebase, a cherry-pick and an amendment all keep. */
  authorship: string;
  isRewritten: boolean;
  subject: string;
}

/** What `revisions` reach that is not known to be where `branch` would be pushed. Oldest first. */
export function unpushedCommits(root: string, branch: string, revisions: string[]): Unpushed[] {
  // Any other remote may be a private one. A fork's upstream is where the pull request goes.
  const branches = new Branches(root);
  const open = branches.remotes.length > 0 ? [branches.pushRemote(branch), "upstream"] : [];
  const format = ["--reverse", "--no-show-signature", "--format=%H%x00%at%x00%ct%x00%ae%x00%s"];
  const pushed = ["--not", `--glob=${PULL_REFS}/*`, ...open.map((remote) => `--remotes=${remote}`)];
  const input = revisions.map((revision) => `${revision}\n`).join("");
  return git(root, ["log", ...format, "--ignore-missing", "--stdin", ...pushed, "--"], { input })
    .split("\n")
    .filter(Boolean)
    .map((line) => {
      const [id = "", written, committed, author, subject = ""] = line.split("\0");
      return { id, authorship: `${written} ${author}`, isRewritten: written !== committed, subject };
    });
}

/** The ids of those `commits` that are one of the `originals`, or a copy of one. */
export function copiesAmong(commits: Unpushed[], originals: Unpushed[]): string[] {
  const authorships = new Set(originals.map(({ authorship }) => authorship));
  const named = new Set(originals.map(({ authorship, subject }) => `${authorship} ${subject}`));
  return commits
    .filter(({ authorship, isRewritten, subject }) =>
      isRewritten ? authorships.has(authorship) : named.has(`${authorship} ${subject}`),
    )
    .map(({ id }) => id);
}
