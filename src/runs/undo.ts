import { Checkout } from "../git/checkout.ts";
import { lockWorkTree } from "../git/in-place.ts";
import type { Repo } from "../git/repo.ts";
import { hasFiles, reversed, type TreeChange } from "../git/trees.ts";
import { isWork } from "../journal/files-state.ts";
import { claimRun, followUpsOf, lineageOf, type StoredRun } from "../journal/store.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { UserError } from "../platform/errors.ts";
import { someOf } from "../platform/text.ts";
import { draftsOfLaunch } from "../queue/drafts/propose.ts";
import { isInEffect } from "../queue/item.ts";
import { openQueue } from "../queue/queue.ts";
import { queueWork } from "./drafts.ts";
import { reopenFiles } from "./reopen.ts";
import { requirePerson } from "./replies.ts";

export interface Undone {
  files: string[];
  /** New files that may be the person's. */
  left?: string[];
  /** The pull request that still holds the work. */
  published?: string;
}

/** The two trees between which a run made its own changes, and which paths those are. */
export function spanOf({
  start,
  journal,
}: StoredRun): { from: string; to: string; changes: TreeChange[] } | undefined {
  const { files, stop } = journal.state;
  const [from, to] = [files.first ?? start.workspace.baseline, stop?.tree ?? files.tree];
  if (!from || !to) return undefined;
  if (!hasFiles(start.origin, [from, to])) {
    throw new UserError({
      code: "no-files",
      message: "Git no longer has this run's files.",
      hint: `Its record lists them: ${start.record}`,
    });
  }
  const checkout = new Checkout({ ...start, workspace: { root: start.origin } }, journal.folder);
  return {
    from,
    to,
    changes: checkout.changes(from, to).filter(({ path }) => isWork(files, path)),
  };
}

/** Takes a run's changes back, all of them or none. It refuses to overwrite a later edit. */
export function undoRun(repo: Repo, run: StoredRun, env: NodeJS.ProcessEnv): Promise<Undone> {
  const { start, journal } = run;
  requirePerson(env);
  return withCleanup(async (defer) => {
    defer(claimRun(journal.folder));
    if (!start.workspace.baseline) return { files: [] };
    const standing = followUpsOf(repo, run, env).find((each) => !each.journal.state.files.undone);
    if (standing) throw continued(standing.start.id);
    if (!start.workspace.branch) defer(lockWorkTree(start.workspace.root));
    // A run that was killed has not journaled its last changes, and a worktree may be gone.
    const seen = reopenFiles(start, journal);
    const killed = journal.state.stop ? [] : seen.flatMap((event) => (event.type === "edited" ? event : []));
    const { files, stop } = journal.state;
    const checkout = new Checkout(start, journal.folder, files.byproducts);
    const now = checkout.snapshot()?.tree ?? "";
    const { from = now, changes = [] } = spanOf(run) ?? {};
    const unjournaled = new Set(killed.flatMap(({ ours }) => ours));
    const differing = new Map(checkout.changes(from, now).map((change) => [change.path, change]));
    const changed = [
      ...changes.filter(({ path }) => differing.has(path) && !unjournaled.has(path)),
      ...[...differing.values()].filter(({ path }) => unjournaled.has(path)),
    ];
    const mayBePersons = (path: string): boolean => files.touched.has(path) && !files.theirs.has(path);
    const left = changed.filter(({ path, before }) => !before && mayBePersons(path));
    const wanted = changed.filter((change) => !left.includes(change));
    const later = wanted.filter(
      ({ path, after }) => differing.get(path)?.after !== after || files.touched.has(path),
    );
    if (later.length > 0) throw laterEdits(later, start.id);

    const queue = openQueue(repo);
    const drafts = draftsOfLaunch(queue, journal.folder);
    const published = drafts.find(isInEffect)?.note;
    checkout.write(reversed(wanted), now);
    const { committed } = files;
    const isAtTip = committed && checkout.commitOf(`refs/heads/${committed.branch}`) === committed.commit;
    if (isAtTip && !published) {
      const keepsBranch = start.workspace.branch || start.parent?.work;
      checkout.setBranch(committed.branch, keepsBranch ? committed.parent : undefined);
      checkout.standOn(committed.branch);
    }
    if (!files.undone) journal.record({ type: "undone", keptCommit: !isAtTip || published !== undefined });
    for (const item of drafts)
      if (item.state === "pending") queue.settle(item, "dismissed", "Its run was undone.");
    const [, parent] = lineageOf(repo, run, env);
    if (parent && draftsOfLaunch(queue, parent.journal.folder).at(-1)?.state === "replaced")
      queueWork(repo, parent);
    const tree = checkout.treeWith(files.tree ?? stop?.tree ?? now, reversed(wanted));
    if (wanted.length > 0)
      journal.record(...seen.filter(({ type }) => type === "set-up"), {
        type: "edited",
        tree,
        ours: [],
        theirs: [],
      });
    return { files: wanted.map(({ path }) => path), left: left.map(({ path }) => path), published };
  });
}

function continued(followUp: string): UserError {
  return new UserError({
    code: "later-edits",
    message: "Nothing was undone, since a follow-up has built on this run.",
    hint: `Undo that first: agent-patterns runs undo ${followUp}`,
  });
}

function laterEdits(changes: TreeChange[], id: string): UserError {
  return new UserError({
    code: "later-edits",
    message: `Nothing was undone. These also hold edits that are not the run's: ${someOf(
      changes.map(({ path }) => path),
      20,
    )}`,
    hint: `See its changes with \`agent-patterns runs diff ${id}\`, and undo them by hand.`,
  });
}
