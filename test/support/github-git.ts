// The stand-in's git side. gh reads the repository's name from a remote's URL, so the URL must look real; git
// reaches the bare repositories through a script that stands in for ssh.
import { existsSync } from "node:fs";
import { join } from "node:path";

export const REPO = "acme/app";

export const urlOf = (repo) => `git@github.localhost:${repo}.git`;

/** The bare repository of `owner/name`. */
export const bareOf = (box, repo) => (repo === REPO ? box.remote : join(box.folder, "forks", `${repo}.git`));

export function linkToGitHub(box, clone) {
  const ssh = join(box.folder, "github-ssh");
  if (!existsSync(ssh)) {
    const script = [
      "#!/bin/sh",
      'eval "set -- $2"',
      `if [ "$2" = ${REPO}.git ]; then exec git "\${1#git-}" '${box.remote}'; fi`,
      `exec git "\${1#git-}" '${box.folder}/forks/'"$2"`,
    ];
    box.write(ssh, `${script.join("\n")}\n`, 0o755);
  }
  box.git("-C", clone, "config", "core.sshCommand", `'${ssh}'`);
  box.git("-C", clone, "config", "ssh.variant", "simple");
  box.git("-C", clone, "remote", "set-url", "origin", urlOf(REPO));
  box.git("-C", clone, "remote", "set-url", "--push", "origin", box.remote);
}

export function tipOf(box, repo, branch) {
  const bare = bareOf(box, repo);
  return existsSync(bare)
    ? box.git("--git-dir", bare, "for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`)
    : "";
}

/** Commits `files` on the branch as somebody else would, outside the box's clone. A new branch starts at `from`. */
export function commitAt(box, repo, branch, files, from = "main") {
  const bare = bareOf(box, repo);
  if (!existsSync(bare)) box.git("clone", "-q", "--bare", box.remote, bare);
  const clone = join(box.folder, "elsewhere");
  const git = (...args) => box.git("-C", clone, ...args);
  box.git("init", "-q", clone);
  git("fetch", "-q", bare, tipOf(box, repo, branch) ? branch : from);
  git("checkout", "-q", "--detach", "FETCH_HEAD");
  for (const [path, text] of Object.entries(files)) box.write(join(clone, path), text);
  git("add", "-A");
  git(
    "commit",
    "-q",
    "--author=Other <other@example.invalid>",
    "-m",
    `Change ${Object.keys(files).join(", ")}`,
  );
  git("push", "-q", bare, `HEAD:refs/heads/${branch}`);
  return git("rev-parse", "HEAD");
}
