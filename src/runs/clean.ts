import { existsSync } from "node:fs";
import { join } from "node:path";
import { leftOutOf } from "../engine/files.ts";
import { branchesWith, checkedOutBranches } from "../git/branches.ts";
import { commitOf } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { hasWorkTree } from "../git/repo.ts";
import { untrackedMatching } from "../git/status.ts";
import { changedPaths } from "../git/trees.ts";
import { removeWorktree, whyKeepWorktree } from "../git/worktrees.ts";
import type { Stop } from "../journal/events.ts";
import { journalPath, runFolder } from "../journal/folders.ts";
import type { StoredRun } from "../journal/store.ts";
import { isDriven, isFinished, isInProgress, readableRuns } from "../journal/store.ts";
import { namesIn } from "../platform/files.ts";
import { removeTree } from "../platform/folders.ts";
import { someOf } from "../platform/text.ts";
import type { DraftItem } from "../queue/item.ts";
import { isDraft, isInEffect } from "../queue/item.ts";
import { openQueue } from "../queue/queue.ts";
import { moveBranch } from "../workspace/branch.ts";
import { isOrphanedCopy, removeCopy } from "../workspace/private-copy.ts";
import { copiesFolder, isCopyOf, ownerMark } from "../workspace/workspace.ts";
import { copyOf, spanOf, storeOf } from "./files.ts";
import { requirePerson } from "./replies.ts";
/** Something that a run left behind. With a `reason` it is kept. */
export interface Leftover {
  run: string;
  kind: "worktree" | "branch";
  name: string;
  reason?: string;
}

type Planned = Leftover & { free(): void };

/** Frees the copies and branches whose work is safe elsewhere or has been discarded, and keeps the rest. */
export function cleanRuns(repo: Repo, env: NodeJS.ProcessEnv, dryRun: boolean): Leftover[] {
  if (!dryRun) requirePerson(env);
  const runs = readableRuns(repo, env);
  const drafts = [...openQueue(repo).items.values()].filter(isDraft);
  const continued = new Set(
    runs.flatMap(({ start, journal }) =>
      journal.state.files.undone || journal.state.isDiscarded ? [] : (start.parent?.id ?? []),
    ),
  );
  // A follow-up has taken over its parent's work.
  const latest = runs.filter(({ start }) => !continued.has(start.id));
  const branches = latest.flatMap((run) => workOf(run)?.branch ?? []);
  const planned = [
    ...runs.flatMap((run) => ofCopy(repo, run, continued.has(run.start.id))),
    ...latest
      .filter(({ status }) => isFinished(status))
      .flatMap((run) => ofBranch(repo, run, drafts, branches)),
    ...strayCopies(repo, env),
  ].filter(
    ({ kind, name }, index, all) =>
      all.findIndex((each) => each.kind === kind && each.name === name) === index,
  );
  for (const { reason, free } of planned) if (!reason && !dryRun) free();
  return planned.map(({ run, kind, name, reason }) => ({ run, kind, name, reason }));
}

function workOf({ start, journal }: StoredRun): Stop["work"] {
  return journal.state.stop?.work ?? start.parent?.work;
}

function ofCopy(repo: Repo, run: StoredRun, isContinued: boolean): Planned[] {
  const root = run.start.workspace?.root;
  if (!root || !existsSync(root)) return [];
  const leftover = { run: run.start.id, kind: "worktree" as const, name: root };
  if (isCopyOf(repo, root) || isOrphanedCopy(root))
    return [{ ...leftover, reason: unsavedIn(run, isContinued), free: () => removeCopy(repo, root) }];
  // An earlier release made linked worktrees.
  if (run.start.workspace?.ending !== "branch" || !hasWorkTree(repo, root)) return [];
  const reason = isFinished(run.status) ? whyKeepWorktree(repo, root) : "its run has not finished";
  return [{ ...leftover, reason, free: () => removeWorktree(repo, root) }];
}

function unsavedIn(run: StoredRun, isContinued: boolean): string | undefined {
  const { start, journal, status } = run;
  const { files, stop } = journal.state;
  if (isInProgress(status) || (!isFinished(status) && !files.undone)) return "its run has not finished";
  const store = storeOf(run);
  const copy = copyOf(run, store, untrackedMatching(start.origin, start.copy ?? []));
  if (!copy?.exists || !files.tree || isContinued) return undefined;
  const now = copy.snapshot();
  const leftOut = files.undone ? [] : Object.values(leftOutOf(run, copy, now)).flat();
  const unsaved = [...(stop ? changedPaths(store, files.tree, now.tree) : []), ...leftOut];
  if (unsaved.length > 0) return `only it has the changes to: ${someOf(unsaved)}`;
  const span = spanOf(run, store);
  const isDelivered = span?.from === span?.to || files.delivered === files.tree || files.undone || stop?.work;
  return isDelivered ? undefined : `only it has the run's work. See: agent-patterns runs diff ${start.id}`;
}

/** `branches` may all go in this clean, so none of them makes another's commits safe. */
function ofBranch(repo: Repo, run: StoredRun, drafts: DraftItem[], branches: string[]): Planned[] {
  const branch = workOf(run)?.branch;
  const tip = branch && commitOf(repo.root, `refs/heads/${branch}`);
  if (!branch || !tip) return [];
  const own = drafts.filter(({ draft }) => draft.branch === branch);
  const isSafe =
    branchesWith(repo.root, tip).some((other) => !branches.includes(other)) ||
    own.some((item) => isInEffect(item) && item.draft.commit === tip);
  const usedAt = checkedOutBranches(repo.root).get(branch);
  const reason =
    (own.some(({ state }) => state === "pending") ? "its draft waits in the queue" : undefined) ??
    (isSafe ? undefined : "its commits are on no other branch") ??
    (usedAt && `it is checked out in ${usedAt}`);
  return [
    {
      run: run.start.id,
      kind: "branch",
      name: branch,
      reason,
      free: () => moveBranch(storeOf(run), branch, tip, undefined),
    },
  ];
}

/** Copies that no journal names: the run was killed before it had one, or its folder has been deleted. */
function strayCopies(repo: Repo, env: NodeJS.ProcessEnv): Planned[] {
  const [copies, mark] = [copiesFolder(repo, env), ownerMark(repo)];
  return namesIn(copies).flatMap((name) => {
    const id = /^\d+-\d+-\w+/.exec(name)?.[0] ?? "";
    const folder = runFolder(repo, id);
    if (!name.endsWith(mark) || existsSync(journalPath(folder)) || isDriven(folder)) return [];
    return [
      { run: id, kind: "worktree", name: join(copies, name), free: () => removeTree(join(copies, name)) },
    ];
  });
}
