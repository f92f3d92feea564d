import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { checkedOutBranches } from "../git/branches.ts";
import { configText, readGitConfig, setting } from "../git/config.ts";
import { git, NO_REPOSITORY } from "../git/git.ts";
import { type Confinement, confined } from "../platform/confine.ts";
import { UserError } from "../platform/errors.ts";
import { makePrivateFolder, namesIn, removeTree } from "../platform/files.ts";
import { isInside } from "../platform/paths.ts";
import { findProgram, writeLauncher } from "../platform/shell.ts";
import type { Env } from "../platform/system.ts";
import { abridge } from "../platform/text.ts";
import type { Checkouts, CleanCheckout } from "./checkouts.ts";
import { copyRelocated } from "./relocate.ts";
import { headCommit } from "./repository.ts";
import { linkObjects, type Store } from "./store.ts";

// Git writes it once the pre-commit hook has passed, and then shows it to the hooks that read messages.
const PROPOSED_MESSAGE = ".git/COMMIT_EDITMSG";

type Place = { root: string; env: Env; confinement?: Confinement };

export interface CommitRequest {
  tree: string;
  parent: string;
  branch: string;
  /** `reword` gives another, after a hook has refused one. Undefined gives up. */
  message: { text: string; reword(refused: string, complaint: string): Promise<string | undefined> };
  signoff?: boolean;
  /** A second parent. */
  merges?: string;
  /** Runs the commands there until one fails, where they can be interrupted and cannot push. */
  run(place: Place, commands: (string | string[])[]): Promise<{ output: string } | undefined>;
}

/** `isAboutFiles` says that the pre-commit hook refused, and not a hook for the message or the signing program. */
export class CommitRefused extends UserError {
  constructor(
    readonly complaint: string,
    readonly isAboutFiles: boolean,
  ) {
    const hint =
      "Fix what the hook or the signing program reports, then resume. `resume --title` changes the subject, and `resume --signoff` adds your sign-off.";
    super("commit-refused", `git would not commit the work, which is kept as it is:\n${complaint}`, hint);
  }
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
    const [hooks, hasHooks] = installHooks(store, root);
    const confinement = checkout.confine("set-up");
    // Git stays outside the sandbox, for signing. The hooks go inside, since they run the team's code.
    const launchers = confinement && confineHooks(resolve(root, hooks), checkout, confinement);
    const wrappers = launchers ? ["-c", `core.hooksPath=${launchers}`] : [];
    const outside = { root, env: confinement?.env ?? checkout.env };
    const [file, files] = [join(root, ".git/message"), { cwd: root, env: NO_REPOSITORY }];
    const command = ["git", ...wrappers, "commit", "--quiet", "--cleanup=whitespace", `--file=${file}`];
    if (signoff) command.push("--signoff");
    const attempt = (message: string, flags: string[] = []): ReturnType<CommitRequest["run"]> => {
      for (const path of [file, join(root, PROPOSED_MESSAGE)]) removeTree(path);
      writeFileSync(file, `${message}\n`);
      return request.run(outside, [[...command, ...flags]]);
    };
    const isAboutMessage = async (message: string): Promise<boolean> => {
      if (!hasHooks || !existsSync(join(root, PROPOSED_MESSAGE))) return false;
      // Signing comes after the hooks, and fails in the same way.
      const signs = setting(store.repo.root, "commit.gpgsign");
      return !signs || (await attempt(message, ["--no-gpg-sign"])) !== undefined;
    };

    if (merges) writeFileSync(join(root, ".git/MERGE_HEAD"), `${merges}\n`);
    let message = request.message.text;
    const stuck =
      hasHooks && setup.length > 0 ? await request.run({ ...checkout, confinement }, setup) : undefined;
    let failed = stuck ?? (await attempt(message));
    const isAboutFiles = (): boolean => !stuck && hasHooks && !existsSync(join(root, PROPOSED_MESSAGE));
    // A hook that fixes files, as those of pre-commit do, fails so that the person stages them.
    if (failed && isAboutFiles() && git(files, ["diff", "--name-only"])) {
      git(files, ["add", "--update"]);
      failed = await attempt(message);
    }
    while (failed && (await isAboutMessage(message))) {
      const next = await request.message.reword(message, failed.output);
      if (next === undefined) break;
      message = next;
      failed = await attempt(message);
    }
    if (failed) throw new CommitRefused(abridge(failed.output.trim(), 4000), isAboutFiles());
    const id = headCommit(root);
    if (!id) throw new CommitRefused("A hook left the checkout on no commit.", false);
    linkObjects(join(root, ".git/objects"), store.objects);
    linkObjects(join(root, ".git/lfs/objects"), join(store.repo.commonDir, "lfs/objects"));
    return id;
  };
  return checkouts.use(tree, commit, { head: { commit: parent, branch } });
}

/** Puts the person's hooks where the checkout's git looks for them, since hooks find the project from their own place. */
function installHooks(store: Store, root: string): [place: string, hasHooks: boolean] {
  const { root: origin, commonDir } = store.repo;
  const chosen = setting(origin, "core.hookspath") && git(origin, ["rev-parse", "--git-path", "hooks"]);
  const theirs = resolve(origin, chosen || join(commonDir, "hooks"));
  const isDefault = isInside(commonDir, theirs);
  const place = isDefault ? ".git/hooks" : isInside(origin, theirs) ? relative(origin, theirs) : theirs;
  const hasHooks = namesIn(theirs).some((name) => !name.endsWith(".sample"));
  if (hasHooks && !isAbsolute(place)) {
    // The person's own version, so that a change cannot switch off the hook that would refuse it.
    removeTree(join(root, place));
    copyRelocated(theirs, join(root, place), [origin, root]);
  }
  appendFileSync(join(root, ".git/config"), configText([{ key: "core.hooksPath", value: place }]));
  return [place, hasHooks || readGitConfig(origin).some(({ key }) => key.startsWith("hook."))];
}

/** Gives a folder of hooks, each of which starts its namesake in the sandbox. No command there can write to it. */
function confineHooks(hooks: string, { root, env }: CleanCheckout, confinement: Confinement): string {
  const folder = join(root, "../../hooks");
  removeTree(folder);
  makePrivateFolder(folder);
  for (const name of namesIn(hooks).filter((each) => findProgram(join(hooks, each)))) {
    const command = ["env", "-u", "GIT_CONFIG_PARAMETERS", join(hooks, name)];
    writeLauncher(join(folder, name), confined(confinement, env, command));
  }
  return folder;
}

/**
 * The one place where a run changes a ref of the person's. It moves `branch` from `from`, which is undefined
 * for a new one, to `to`, which is undefined to delete it. Only the objects that `to` needs are added.
 */
export function moveBranch(store: Store, branch: string, from?: string, to?: string): void {
  const { root, commonDir } = store.repo;
  const ref = `refs/heads/${branch}`;
  if (from) requireFreeBranch(root, branch);
  if (!to) return void git(root, ["update-ref", "-d", ref, from ?? ""]);
  const missing = git(store, ["rev-list", "--objects", "--missing=allow-any", to, "--not", "--all"]);
  if (missing)
    git(store, ["pack-objects", "--quiet", join(commonDir, "objects/pack/pack")], { input: `${missing}\n` });
  git(root, ["update-ref", "-m", "agent-patterns", ref, to, from ?? ""]);
}

/** A branch must not move under a work tree: its index would undo the move. */
export function requireFreeBranch(root: string, branch: string): void {
  const usedAt = checkedOutBranches(root).get(branch);
  if (usedAt === undefined || !existsSync(usedAt)) return;
  const hint = "Switch to another branch there, then try again.";
  throw new UserError("other-branch", `The run's branch, ${branch}, is checked out in ${usedAt}.`, hint);
}
