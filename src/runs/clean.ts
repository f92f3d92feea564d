import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { touchedIgnored } from "../engine/evidence/left-out.ts";
import { Checkout } from "../git/checkout.ts";
import { checkedOutBranches, freeRefs, isOnOtherBranch, refsUnder } from "../git/prune.ts";
import type { Repo } from "../git/repo.ts";
import { runRef } from "../git/workspace.ts";
import { removeWorktree } from "../git/worktree.ts";
import { isFinished, readableRuns, type StoredRun } from "../journal/store.ts";
import { commandLine } from "../platform/shell.ts";
import { someOf } from "../platform/text.ts";
import { type DraftItem, isDraft, isInEffect } from "../queue/item.ts";
import { openQueue } from "../queue/queue.ts";
import { ignoredBackupFolder, lostIgnoredFiles, overwrittenFiles } from "./backups.ts";
import { requirePerson } from "./replies.ts";

/** Something that a finished run left behind. With a `reason` it is kept. */
export interface Leftover {
  run: string;
  kind: "worktree" | "branch" | "backup";
  name: string;
  reason?: string;
}

type Planned = Leftover & { free?(): void; refs?: { root: string; ref: string; object: string }[] };

/** Frees what finished runs left behind, and keeps whatever is unsaved, unpublished or waiting in the queue. */
export function cleanRuns(repo: Repo, env: NodeJS.ProcessEnv, dryRun: boolean): Leftover[] {
  if (!dryRun) requirePerson(env);
  const runs = readableRuns(repo, env).filter(({ start }) => existsSync(start.origin));
  const drafts = [...openQueue(repo).items.values()].filter(isDraft);
  const byId = new Map(runs.map((run) => [run.start.id, run]));
  const continued = new Set(runs.map(({ start }) => start.parent?.id));
  const lineage = (run: StoredRun | undefined): StoredRun[] =>
    run ? [run, ...lineage(byId.get(run.start.parent?.id ?? ""))] : [];
  // A follow-up has taken over all that its parents left.
  const finished = runs.filter(({ start, status }) => isFinished(status) && !continued.has(start.id));
  const branches = finished.flatMap((run) => branchOf(run) ?? []);
  const planned = finished.flatMap((run) => [
    ...ofWork(repo, run, drafts, branches),
    ...ofBackups(repo, run, lineage(run)),
  ]);

  const freed = dryRun ? [] : planned.filter(({ reason }) => !reason);
  for (const { free } of freed) free?.();
  const refs = freed.flatMap((each) => each.refs ?? []);
  for (const root of new Set(refs.map((each) => each.root)))
    freeRefs(
      root,
      refs.filter((each) => each.root === root),
    );
  return planned.map(({ run, kind, name, reason }) => ({ run, kind, name, reason }));
}

function branchOf({ start, journal }: StoredRun): string | undefined {
  return journal.state.files.committed?.branch ?? start.parent?.work?.branch ?? start.workspace.branch;
}

/** `branches` may all go in this clean, so none of them makes another's commits safe. */
function ofWork(repo: Repo, run: StoredRun, drafts: DraftItem[], branches: string[]): Planned[] {
  const { start, journal } = run;
  const { root, branch: first } = start.workspace;
  const branch = branchOf(run);
  if (!branch) return [];
  const here = new Checkout({ ...start, workspace: { root: repo.root } }, journal.folder);
  const tip = here.commitOf(`refs/heads/${branch}`);
  const own = drafts.filter(({ draft }) => draft.branch === branch);
  const isSafe =
    !tip ||
    tip === start.workspace.head ||
    isOnOtherBranch(repo.root, tip, branches) ||
    own.some((item) => isInEffect(item) && item.draft.commit === tip);
  const hasWorktree = first !== undefined && existsSync(root);
  const usedAt = checkedOutBranches(repo.root).get(branch);
  const reason =
    (own.some(({ state }) => state === "pending") ? "its draft waits in the queue" : undefined) ??
    (hasWorktree ? unsavedIn(run) : undefined) ??
    (isSafe ? undefined : "its commits are on no other branch") ??
    (usedAt && (usedAt !== root || !first) ? `it is checked out in ${usedAt}` : undefined) ??
    (hasWorktree && repo.root === root ? "you are in it" : undefined);
  const id = start.id;
  return [
    ...(hasWorktree || (first && usedAt === root)
      ? [{ run: id, kind: "worktree" as const, name: root, reason, free: () => removeWorktree(repo, root) }]
      : []),
    ...(tip
      ? [
          {
            run: id,
            kind: "branch" as const,
            name: branch,
            reason,
            free: () => here.setBranch(branch, undefined),
          },
        ]
      : []),
  ];
}

function unsavedIn({ start, journal }: StoredRun): string | undefined {
  const { files } = journal.state;
  const checkout = new Checkout(start, journal.folder, files.byproducts);
  const now = checkout.snapshot();
  const head = checkout.commitOf("HEAD");
  if (!now || !head) return undefined;
  const paths = [
    ...checkout.changes(checkout.treeOf(head), now.tree).map(({ path }) => path),
    ...Object.keys(now.nested),
    ...now.unreadable,
    ...(journal.state.stop?.evidence?.concerns.some(({ code }) => code === "left-out")
      ? touchedIgnored({ journal, start }, now)
      : []),
  ];
  if (paths.length > 0) return `it has uncommitted changes: ${someOf(paths)}`;
  return isOnOtherBranch(checkout.root, head) ? undefined : "its HEAD is on no branch";
}

function ofBackups(repo: Repo, latest: StoredRun, runs: StoredRun[]): Planned[] {
  const { start, journal } = latest;
  const { stop, files } = journal.state;
  const refsOf = (root: string, ...kinds: Parameters<typeof runRef>[0][]): NonNullable<Planned["refs"]> =>
    refsUnder(
      root,
      runs.flatMap((run) =>
        kinds.flatMap((kind) => [runRef(kind, run.start.id), runRef(kind, `${run.start.id}-*`, "*")]),
      ),
    ).map((each) => ({ root, ...each }));
  const drop = (root: string, ref: string): string =>
    commandLine(["git", ...(root === repo.root ? [] : ["-C", root]), "update-ref", "-d", ref]);
  // A follow-up that started afresh has not taken over the backups of those before it.
  const overwritten = runs
    .filter((run) => run === latest || !run.start.workspace.branch)
    .flatMap((run) => overwrittenFiles(run.start, run.journal));
  const isOwn = (root: string): boolean => root === start.origin || root === start.workspace.root;
  const nested = new Set(
    files.backups.map(({ root }) => root).filter((root) => !isOwn(root) && existsSync(join(root, ".git"))),
  );

  const backups = [repo.root, ...nested]
    .flatMap((root) => refsOf(root, "before", "resumed"))
    .map((each): Planned => {
      const isOfRoot = (root: string): boolean => (nested.has(each.root) ? root === each.root : isOwn(root));
      // A run of the first release journaled no backups, and its files tell instead.
      const paths =
        files.backups.length > 0
          ? overwritten
              .filter(({ backup }) => backup.ref === each.ref && isOfRoot(backup.root))
              .flatMap((found) => found.paths)
          : legacyOverwritten(latest);
      const reason =
        paths.length > 0
          ? `it has your earlier ${someOf([...new Set(paths)])}. To drop it: ${drop(each.root, each.ref)}`
          : undefined;
      return { run: start.id, kind: "backup", name: each.ref, reason, refs: [each] };
    });
  const kept = refsOf(repo.root, "kept").map((each): Planned => {
    const reason = isOnOtherBranch(repo.root, each.object)
      ? undefined
      : `a role's commit is on no branch. To drop it: ${drop(each.root, each.ref)}`;
    return { run: start.id, kind: "backup", name: each.ref, reason, refs: [each] };
  });
  const snapshots = refsOf(repo.root, "held", "undone");
  const folders = runs
    .filter((run) => existsSync(ignoredBackupFolder(run.journal.folder)))
    .map(({ start: { id }, journal: own }): Planned => {
      const lost = lostIgnoredFiles(start, { ...journal, folder: own.folder });
      const name = ignoredBackupFolder(own.folder);
      return {
        run: id,
        kind: "backup",
        name,
        reason: lost.length > 0 ? `it has your earlier ${someOf(lost)}` : undefined,
        free: () => rmSync(name, { recursive: true }),
      };
    });
  return [
    ...backups,
    ...kept,
    ...folders,
    ...(snapshots.length > 0 && stop
      ? [{ run: start.id, kind: "backup" as const, name: runRef("held", start.id), refs: snapshots }]
      : []),
  ];
}

function legacyOverwritten({ start, journal }: StoredRun): string[] {
  const { head, baseline } = start.workspace;
  const checkout = new Checkout({ ...start, workspace: { root: start.origin } }, journal.folder);
  const uncommitted = baseline ? checkout.changes(checkout.treeOf(head), baseline) : [];
  return uncommitted.map(({ path }) => path).filter((path) => journal.state.files.ours.has(path));
}
