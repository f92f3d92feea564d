import { dirname, resolve } from "node:path";
import { execaSync } from "execa";
import which from "which";
import { isOlder } from "../../src/platform/text.ts";

/** A program that scripts/test-tools.sh installs where it can. A test that needs it is skipped without it. */
export const optionalTool = (name) =>
  which.sync(name, { path: resolve(".tools/bin"), nothrow: true }) ?? which.sync(name, { nothrow: true });

/** The folder of a git that knows reftable, 2.45 or later. Most tests keep the system's, which may be older. */
export function newGitFolder() {
  const gits = [which.sync("git"), which.sync("git", { path: resolve(".tools/git/bin"), nothrow: true })];
  const isNew = (git) => !isOlder(/\d+\.\d+\.\d+/.exec(execaSync(git, ["--version"]).stdout)[0], "2.45");
  const found = gits.filter(Boolean).find(isNew);
  return found && dirname(found);
}
