import { existsSync } from "node:fs";
import { join } from "node:path";
import { askGit, commitOf, git } from "./git.ts";

/** Gives a new checkout the submodules that `origin` has checked out, from there and with no network. */
export function copySubmodules(origin: string, root: string): void {
  if (!existsSync(join(root, ".gitmodules"))) return;
  const listed = git(root, ["ls-files", "--stage", "-z"]);
  for (const [, commit = "", path = ""] of listed.matchAll(/(?:^|\0)160000 (\w+) \d\t([^\0]+)/g)) {
    const [from, to] = [join(origin, path), join(root, path)];
    if (!existsSync(join(from, ".git"))) continue;
    git(root, ["clone", "--quiet", "--no-checkout", "--origin=origin", "--", from, to]);
    // The copy knows the real remote, and so can tell which commits are published.
    git(to, [
      "fetch",
      "--quiet",
      "--prune",
      "--no-recurse-submodules",
      "--",
      from,
      "+refs/remotes/*:refs/remotes/*",
    ]);
    const url = askGit(from, ["config", "remote.origin.url"]);
    git(to, url ? ["remote", "set-url", "--", "origin", url] : ["remote", "remove", "origin"]);
    // The person may never have fetched the commit that the tree names.
    git(to, ["checkout", "--quiet", "--detach", commitOf(to, commit) ?? "HEAD"]);
    copySubmodules(from, to);
  }
}
