import { remotesOf } from "../../git/branches.ts";
import { git, runGit } from "../../git/git.ts";
import { UserError } from "../../platform/errors.ts";

export interface RemoteState {
  defaultBranch?: string;
  tip?: string;
}

/** What a push would meet. `remote` is a remote's name or a URL. */
export function lookAt(root: string, remote: string, branch: string): RemoteState {
  const url = remotesOf(root).includes(remote) ? git(root, ["remote", "get-url", "--push", remote]) : remote;
  const listed = git(root, ["ls-remote", "--symref", "--", url, "HEAD", "refs/heads/*"]);
  if (listed === "") {
    throw new UserError({
      code: "empty-remote",
      message: `${remote} is empty, so ${branch} would become its default branch.`,
      hint: "Push the default branch yourself first.",
    });
  }
  const rows = listed.split("\n").map((line) => line.split("\t"));
  return {
    defaultBranch: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listed)?.[1],
    tip: rows.find(([, ref]) => ref === `refs/heads/${branch}`)?.[0],
  };
}

/** Pushes that commit to that branch, and nothing else. `id` is the draft's. */
export function push(
  root: string,
  remote: string,
  { id, branch, commit }: Record<"id" | "branch" | "commit", string>,
): void {
  const nothingElse = ["--no-follow-tags", "--recurse-submodules=no"];
  const { ok, stderr } = runGit(root, [
    "push",
    ...nothingElse,
    "--",
    remote,
    `${commit}:refs/heads/${branch}`,
  ]);
  if (ok) return;
  throw new UserError({
    code: "push-failed",
    message: `${branch} could not be pushed to ${remote}:\n${stderr.replace(/^hint:.*\n?/gm, "").trim()}`,
    hint: `Nothing is ever forced. If the remote branch has other commits, merge them and run ${requeueCommand(id)}.`,
  });
}

export function requeueCommand(id: string): string {
  return `\`agent-patterns review requeue ${id}\``;
}
