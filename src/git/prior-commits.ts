// Which commits were the person's before a launch, so that no draft publishes them unasked.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../platform/files.ts";
import { listRemotes, pushRemote } from "./config.ts";
import { git, tryGit } from "./git.ts";
import { PULL_REFS } from "./pulls.ts";

const TIPS_FILE = "prior-tips";

/** Notes in the launch's `folder` where every ref and every work tree's HEAD stands. */
export function notePriorTips(root: string, folder: string): void {
  writeFileSync(join(folder, TIPS_FILE), tryGit(root, ["rev-list", "--no-walk", "--all"]) ?? "");
}

export function priorTipsIn(folder: string | undefined): string[] {
  return (folder && readText(join(folder, TIPS_FILE))?.match(/.+/g)) || [];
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
  const open = listRemotes(root).length > 0 ? [pushRemote(root, branch), "upstream"] : [];
  const format = ["--reverse", "--no-show-signature", "--format=%H%x00%at%x00%ct%x00%ae%x00%s"];
  const pushed = ["--not", `--glob=${PULL_REFS}/*`, ...open.map((remote) => `--remotes=${remote}`)];
  const input = revisions.map((revision) => `${revision}\n`).join("");
  const log = git(root, ["log", ...format, "--ignore-missing", "--stdin", ...pushed, "--"], { input });
  return (log.match(/.+/g) ?? []).map((line) => {
    const [id = "", written, committed, author, subject = ""] = line.split("\0");
    return { id, authorship: `${written} ${author}`, isRewritten: written !== committed, subject };
  });
}

/** The ids of those `commits` that are one of the `originals`, or a copy of one. */
export function copiesAmong(commits: Unpushed[], originals: Unpushed[]): string[] {
  const authorships = new Set(originals.map(({ authorship }) => authorship));
  const named = new Set(originals.map(({ authorship, subject }) => `${authorship} ${subject}`));
  const isCopy = ({ authorship, isRewritten, subject }: Unpushed): boolean =>
    isRewritten ? authorships.has(authorship) : named.has(`${authorship} ${subject}`);
  return commits.filter(isCopy).map(({ id }) => id);
}
