import { existsSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { commitOf, git } from "../git.ts";
import { setEntries, treeChanges, treeOf } from "../trees.ts";
import { runRef } from "../workspace.ts";
import {
  branchesOf,
  copyStateFiles,
  type GitState,
  headOf,
  OWN_IDENTITY,
  type ReflogEntry,
  reflogOf,
  STATE_FILES,
  savedFiles,
} from "./state.ts";
import { commitUnder } from "./switches.ts";
import { type RoleCommand, signatureOf } from "./trace.ts";

export interface Restored {
  /** What was put back, such as `main` or `the stash`. */
  what: string[];
  /** Refs that hold what the role had committed or stashed. */
  kept: string[];
  /** An entry of the person's had left the stash. */
  lostStash?: boolean;
  /** The role left the run's files on another commit than the one that it found. */
  switched?: { from: string; to: string };
}

const MERGES = ["merge", "rebase", "cherry-pick", "revert", "am", "pull"];
const INDEX_WRITERS = [
  ...MERGES,
  ..."add rm mv commit checkout switch restore reset stash apply update-index read-tree".split(" "),
];

interface Restoring extends Restored {
  root: string;
  id: string;
  before: GitState;
  commands: RoleCommand[];
}

/** Takes back what a role did to the person's branches, stash, HEAD and index. Files on disk stay, and so does all that the person did. */
export function restoreGitState(
  before: GitState,
  commands: RoleCommand[],
  folder: string,
  id: string,
): Restored {
  const job: Restoring = { root: before.workTrees[0]?.root ?? "", id, before, commands, what: [], kept: [] };
  // Moving a branch adds to the reflog of HEAD, so that is read first.
  const heads = before.workTrees.map(({ root }) => ({
    ...headOf(root),
    log: since(job, reflogOf(root, "HEAD")),
  }));
  restoreBranches(job);
  if (commands.some(({ name }) => ["stash", "update-ref", "reflog"].includes(name))) restoreStash(job);
  for (const [index, workTree] of before.workTrees.entries()) {
    const now = heads[index];
    if (!now || !commands.some(({ root }) => root === workTree.root)) continue;
    restoreHead(job, workTree, now);
    if (index === 0) job.switched = switchOf(job, workTree, now);
    const ran = (names: string[]): boolean =>
      commands.some(({ root, name }) => root === workTree.root && names.includes(name));
    const saved = savedFiles(folder, index);
    const isPersonMerging = !ran(MERGES) && hasBegunMerge(workTree.gitDir, saved);
    if (ran(INDEX_WRITERS) && !isPersonMerging) restoreIndex(workTree, saved);
  }
  return job;
}

function restoreBranches(job: Restoring): void {
  const { root, before, commands } = job;
  const now = branchesOf(root);
  const unborn = before.workTrees.flatMap(({ ref, commit }) => (ref && !commit ? ref : []));
  for (const ref of [...Object.keys(before.branches), ...unborn]) {
    const [was, is] = [before.branches[ref], now[ref]];
    if (is === was) continue;
    const log = is ? since(job, reflogOf(root, ref)) : [];
    const name = ref.replace("refs/heads/", "");
    const byRole = log[0]
      ? isRoles(job, log[0])
      : commands.some(
          ({ name: command, args }) =>
            command === "reflog" ||
            args.some(
              (word) => [name, ref, "-m", "-M"].includes(word) && ["branch", "update-ref"].includes(command),
            ),
        );
    if (!byRole) continue;
    if (is) keep(job, is);
    const wanted = log.find((entry) => !isRoles(job, entry))?.commit ?? was;
    git(root, [
      ...OWN_IDENTITY,
      "update-ref",
      "-m",
      "agent-patterns: put back",
      ...(wanted ? [ref, wanted] : ["-d", ref]),
    ]);
    job.what.push(name);
  }
}

function restoreStash(job: Restoring): void {
  const { root, before } = job;
  const now = reflogOf(root, "refs/stash");
  const added = now.filter(({ commit }) => !before.stash.some((entry) => entry.commit === commit));
  const wanted = [...added.filter((entry) => !isRoles(job, entry)), ...before.stash];
  job.lostStash = before.stash.some(({ commit }) => !now.some((entry) => entry.commit === commit));
  if (wanted.map(({ commit }) => commit).join() === now.map(({ commit }) => commit).join()) return;
  for (const entry of added) if (isRoles(job, entry)) keep(job, entry.commit);
  git(root, ["update-ref", "-d", "refs/stash"]);
  for (const { commit, subject } of wanted.toReversed())
    git(root, [...OWN_IDENTITY, "update-ref", "--create-reflog", "-m", subject, "refs/stash", commit]);
  job.what.push("the stash");
}

function restoreHead(
  job: Restoring,
  was: GitState["workTrees"][number],
  now: { ref?: string; commit?: string; log: ReflogEntry[] },
): void {
  const { root } = was;
  const persons = now.log.filter((entry) => !isRoles(job, entry));
  const switchedTo = persons
    .map(({ subject }) => /^checkout: moving from \S+ to (\S+)$/.exec(subject)?.[1])
    .find(Boolean);
  const ref = switchedTo ? commitOf(root, `refs/heads/${switchedTo}`) && `refs/heads/${switchedTo}` : was.ref;
  const commit = persons[0]?.commit ?? was.commit;
  if (ref ? ref === now.ref : !now.ref && commit === now.commit) return;
  if (!now.ref && now.commit) keep(job, now.commit);
  if (ref) git(root, ["symbolic-ref", "HEAD", ref]);
  else if (commit) git(root, [...OWN_IDENTITY, "update-ref", "--no-deref", "HEAD", commit]);
  job.what.push("HEAD");
}

function switchOf(
  job: Restoring,
  { root, commit: from }: GitState["workTrees"][number],
  now: { commit?: string; log: ReflogEntry[] },
): Restored["switched"] {
  const moves = now.log.filter(({ subject }) => /^(checkout|reset|pull|merge|rebase)/.test(subject));
  if (!from || !now.commit || moves.length === 0 || !moves.every((entry) => isRoles(job, entry)))
    return undefined;
  const to = commitUnder(root, job.before, now.commit);
  return to && to !== from ? { from, to } : undefined;
}

function hasBegunMerge(gitDir: string, saved: string): boolean {
  return STATE_FILES.some(
    (name) => name !== "index" && existsSync(join(gitDir, name)) && !existsSync(join(saved, name)),
  );
}

function restoreIndex({ root, gitDir, commit }: GitState["workTrees"][number], saved: string): void {
  const head = commitOf(root, "HEAD");
  if (head === commit) return copyStateFiles(saved, gitDir);
  // The person has committed or switched meanwhile. The old index would show that as undone.
  copyStateFiles(saved, gitDir, ["index"]);
  setEntries(root, treeChanges(root, treeOf(root, commit), treeOf(root, head)));
}

function keep({ root, id, kept }: Restoring, commit: string): void {
  const ref = runRef("kept", id, commit.slice(0, 10));
  git(root, ["update-ref", ref, commit]);
  kept.push(ref);
}

/** The entries that the turn added. A role may have backdated its own. */
function since(job: Restoring, log: ReflogEntry[]): ReflogEntry[] {
  const { at, logged } = job.before;
  const end = log.findIndex(
    (entry) => (entry.at < at && !isRoles(job, entry)) || logged.some((old) => isDeepStrictEqual(old, entry)),
  );
  return end === -1 ? log : log.slice(0, end);
}

function isRoles({ id }: Restoring, { committer }: ReflogEntry): boolean {
  return committer.includes(signatureOf(id));
}
