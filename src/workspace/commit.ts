import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { configText } from "../git/config.ts";
import { git, NO_REPOSITORY } from "../git/git.ts";
import { UserError } from "../platform/errors.ts";
import { namesIn } from "../platform/files.ts";
import { removeTree } from "../platform/folders.ts";
import { isInside } from "../platform/paths.ts";
import { abridge } from "../platform/text.ts";
import type { Checkouts, CleanCheckout } from "./checkouts.ts";
import { copyRelocated } from "./relocate.ts";
import { linkObjects } from "./store.ts";

// Git writes it once the pre-commit hook has passed, and then shows it to the hooks that read messages.
const PROPOSED_MESSAGE = ".git/COMMIT_EDITMSG";

export interface CommitRequest {
  tree: string;
  parent: string;
  branch: string;
  message: string;
  signoff?: boolean;
  /** A second parent. */
  merges?: string;
  /** Another message, after a hook has refused this one. Undefined gives up. */
  reword(refused: string, complaint: string): Promise<string | undefined>;
  /** Runs the commands there until one fails, where they can be interrupted and cannot push. */
  run(checkout: CleanCheckout, commands: (string | string[])[]): Promise<{ output: string } | undefined>;
}

/**
 * Commits `tree` with a plain `git commit` in a clean checkout, so that the person's hooks and signing apply,
 * and nothing that a role has set does. The commit is only in the store afterwards.
 */
export function commitTree(checkouts: Checkouts, request: CommitRequest): Promise<string> {
  const { tree, parent, branch, signoff, merges } = request;
  const { store } = checkouts.source;
  const commit = async (checkout: CleanCheckout): Promise<string> => {
    const { root, setup } = checkout;
    const hasHooks = installHooks(checkouts, root);
    const file = join(root, ".git/message");
    const command = [
      "git",
      "commit",
      "--quiet",
      "--cleanup=whitespace",
      `--file=${file}`,
      ...(signoff ? ["--signoff"] : []),
    ];
    const attempt = (message: string, flags: string[] = []): ReturnType<CommitRequest["run"]> => {
      writeFileSync(file, `${message}\n`);
      removeTree(join(root, PROPOSED_MESSAGE));
      return request.run(checkout, [[...command, ...flags]]);
    };
    const isAboutMessage = async (message: string): Promise<boolean> => {
      if (!hasHooks || !existsSync(join(root, PROPOSED_MESSAGE))) return false;
      // Signing comes after the hooks, and fails in the same way.
      const signs = checkouts.source.repositories.settings.some(({ key }) => key === "commit.gpgsign");
      return !signs || (await attempt(message, ["--no-gpg-sign"])) !== undefined;
    };

    if (merges) writeFileSync(join(root, ".git/MERGE_HEAD"), `${merges}\n`);
    let { message } = request;
    let failed =
      (hasHooks && setup.length > 0 && (await request.run(checkout, setup))) || (await attempt(message));
    while (failed && (await isAboutMessage(message))) {
      const next = await request.reword(message, failed.output);
      if (next === undefined) break;
      message = next;
      failed = await attempt(message);
    }
    if (failed)
      throw new UserError({
        code: "commit-refused",
        message: `git would not commit the work, which is kept as it is:\n${abridge(failed.output.trim(), 4000)}`,
        hint: "Fix what the hook or the signing program reports, then resume. `resume --title` changes the subject, and `resume --signoff` adds your sign-off.",
      });
    const id = git({ cwd: root, env: NO_REPOSITORY }, ["rev-parse", "HEAD"]);
    linkObjects(join(root, ".git/objects"), store.objects);
    linkObjects(join(root, ".git/lfs/objects"), join(store.repo.commonDir, "lfs/objects"));
    return id;
  };
  return checkouts.use(tree, commit, { head: { commit: parent, branch } });
}

/** Puts the person's hooks where the checkout's git looks for them, since hooks find the project from their own place. */
function installHooks({ source: { store, repositories } }: Checkouts, root: string): boolean {
  const { root: origin, commonDir } = store.repo;
  const theirs = resolve(origin, git(origin, ["rev-parse", "--git-path", "hooks"]));
  const isDefault = isInside(commonDir, theirs);
  const place = isDefault ? ".git/hooks" : isInside(origin, theirs) ? relative(origin, theirs) : theirs;
  const hasHooks = namesIn(theirs).some((name) => !name.endsWith(".sample"));
  if (hasHooks && !isAbsolute(place)) {
    // The person's own version, so that a change cannot switch off the hook that would refuse it.
    removeTree(join(root, place));
    copyRelocated(theirs, join(root, place), [origin, root]);
  }
  appendFileSync(join(root, ".git/config"), configText([{ key: "core.hooksPath", value: place }]));
  return hasHooks || repositories.settings.some(({ key }) => key.startsWith("hook."));
}
