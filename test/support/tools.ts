import { delimiter, dirname, resolve } from "node:path";
import { execaSync } from "execa";
import which from "which";
import { probeSandbox } from "../../src/platform/confine.ts";
import { isOlder } from "../../src/platform/text.ts";

/** A test that needs a missing tool is skipped on a developer's machine. In CI it must not be. */
function requireInCi(found, name) {
  if (!found && process.env.CI) throw new Error(`${name} is missing. Run \`npm run test:tools\`.`);
  return found;
}

/** A program that scripts/test-tools.sh installs where it can. */
export function optionalTool(name) {
  const path = [resolve(".tools/bin"), process.env.PATH].join(delimiter);
  return requireInCi(which.sync(name, { path, nothrow: true }), name);
}

/** The folder of a git that knows reftable, 2.45 or later. Most tests keep the system's, which may be older. */
export function newGitFolder() {
  const gits = [which.sync("git"), which.sync("git", { path: resolve(".tools/git/bin"), nothrow: true })];
  const isNew = (git) => !isOlder(/\d+\.\d+\.\d+/.exec(execaSync(git, ["--version"]).stdout)[0], "2.45");
  const found = gits.filter(Boolean).find(isNew);
  return requireInCi(found && dirname(found), "git 2.45");
}

/** Whether bubblewrap is installed, and the kernel lets it start. */
export function canConfine() {
  return process.platform === "linux" && optionalTool("bwrap") && !probeSandbox(process.env);
}
