// `runs rebase` is a follow-up whose files start on a newer base. So it has a branch, a draft and an undo as
// any follow-up has, and the team speaks only if there is a conflict.

import { type CheckConfig, type ResolvedChecks, resolveChecks } from "../checks/resolve.ts";
import { diffView } from "../engine/prompts/diff-view.ts";
import { resolveBase } from "../git/base.ts";
import { branchesWith, isAncestor } from "../git/branches.ts";
import { currentTipOf } from "../git/current-base.ts";
import { mergeTrees } from "../git/merge.ts";
import { filePatches } from "../git/patches.ts";
import type { Repo } from "../git/repo.ts";
import { treeOf } from "../git/trees.ts";
import type { RunStart, Settings } from "../journal/events.ts";
import {
  followUpsOf,
  isFinished,
  isInProgress,
  lineageOf,
  refuseDiscarded,
  type StoredRun,
} from "../journal/store.ts";
import { misuse, UserError } from "../platform/errors.ts";
import { fill } from "../platform/templates.ts";
import { draftsOfLaunch } from "../queue/drafts/propose.ts";
import { isInEffect } from "../queue/item.ts";
import { openQueue } from "../queue/queue.ts";
import { replayCommits } from "../workspace/replay.ts";
import type { Store } from "../workspace/store.ts";
import { storeOf } from "./files.ts";
import { type FollowUpPurpose, startFollowUp, type Takeover } from "./follow-up.ts";
import { requirePerson } from "./replies.ts";
import type { Runtime } from "./runtime.ts";
import { fromCommit } from "./starting-point.ts";
import { requireTrust } from "./trust.ts";

/** There is nothing to move. It is thrown before the follow-up exists, which then leaves nothing. */
class UpToDate extends Error {}

export interface Rebase {
  run: StoredRun;
  /** Why no rebase was needed. `run` is then the one that was there. */
  unmoved?: string;
}

export async function rebaseRun(
  repo: Repo,
  named: StoredRun,
  { base, settings, trust }: { base?: string; settings: Partial<Settings>; trust: boolean },
  runtime: Runtime,
): Promise<Rebase> {
  const { env, ui } = runtime;
  requirePerson(env);
  const [run = named] = followUpsOf(repo, named, env);
  refuseUnfit(run);
  if (run.start.isSession) return { run, unmoved: "That team worked in your own files." };
  const lineage = lineageOf(repo, run, env);
  const store = storeOf(run);

  const purposeAt = async (point: Takeover | undefined): Promise<FollowUpPurpose> => {
    if (!point || point.tree === point.workspace.baseline)
      throw new UpToDate("The run has no work that its base lacks.");
    if (point.workspace.ending === "files") {
      if (base)
        throw misuse(
          "--base is for a run that ended on a branch.",
          "This one follows your files as they are.",
        );
      if (point.tree === run.journal.state.stop?.tree && !point.conflicts?.length)
        throw new UpToDate("The run's work is already on your files as they are.");
      return purposeOf(run, store, point, {});
    }
    const target = base === undefined ? undefined : resolveBase(repo.root, base);
    const onto = target
      ? { name: base, commit: target.commit }
      : currentTipOf(repo.root, baseNameOf(lineage), ui.warn);
    if (!onto) throw misuse("The branch that this run started from is gone.", "Name another with --base.");
    const { head = "" } = point.workspace;
    // The person may have moved the branch themselves, and then the evidence is still about the old files.
    const isMoved = !isAncestor(repo.root, onto.commit, head);
    if (!isMoved && head === run.start.workspace?.head && !run.journal.state.files.undone)
      throw new UpToDate(`The run is already on the latest ${onto.name}.`);
    const checks = await checksAt(repo, run.start, isMoved ? onto.commit : head, trust, runtime);
    const start = { ...checks, base: target?.branch ?? run.start.base };
    if (!isMoved) return purposeOf(run, store, point, start);
    const { rebased, ...moved } = moveOnto(store, point, onto.commit, isPushed(repo, lineage, point));
    return purposeOf(run, store, moved, { ...start, rebased }, point);
  };
  try {
    return { run: await startFollowUp(repo, run, "rebase", settings, runtime, purposeAt) };
  } catch (error) {
    if (error instanceof UpToDate) return { run, unmoved: error.message };
    throw error;
  }
}

/** The run's checks, with whatever the new base has changed about them. Those that the person gave stay. */
async function checksAt(
  repo: Repo,
  start: RunStart,
  commit: string,
  trust: boolean,
  runtime: Runtime,
): Promise<Partial<CheckConfig>> {
  const choose = (at?: string): ResolvedChecks =>
    resolveChecks(repo, { at, verify: start.alwaysVerify ? start.verify : [] }, runtime.env);
  const [old, now] = [choose(start.workspace?.head), choose(commit)];
  await requireTrust(
    repo,
    now.supplied.filter(({ text }) => !old.supplied.some((each) => each.text === text)),
    trust,
    runtime,
  );
  const moved = (key: "verify" | "setup" | "protect" | "allowSecrets" | "copy"): [string, string[]] => {
    const [before = [], after = [], own = []] = [old.config[key], now.config[key], start[key]];
    const kept = own.filter((each) => !before.includes(each) || after.includes(each));
    return [key, [...new Set([...kept, ...after.filter((each) => !before.includes(each))])]];
  };
  return Object.fromEntries((["verify", "setup", "protect", "allowSecrets", "copy"] as const).map(moved));
}

function refuseUnfit(run: StoredRun): void {
  const { start, status, journal } = run;
  refuseDiscarded(run);
  if (start.pull)
    throw misuse(
      "A run on a pull request is not rebased, since that would rewrite the pull request's branch.",
      `To work on it as it is now, start a new run with --on-pr ${start.pull.number}.`,
    );
  if (isFinished(status) || journal.state.stop?.question?.kind === "conflict") return;
  throw new UserError({
    code: "not-finished",
    message: `Only a finished run can be rebased, and this one is ${status}.`,
    hint: isInProgress(status) ? "Let it finish." : `Finish it first: agent-patterns resume ${start.id}`,
  });
}

/** The branch that the work began on, or else the one that its draft targets. Undefined is the default one. */
function baseNameOf(lineage: StoredRun[]): string | undefined {
  const [latest, first] = [lineage[0]?.start, lineage.at(-1)?.start];
  const began = /^refs\/heads\/(.+)/.exec(first?.workspace?.headRef ?? "")?.[1];
  return latest?.base === first?.base ? (began ?? latest?.base) : latest?.base;
}

/** Nothing is ever forced, so commits that a remote has must stay as they are. */
function isPushed(repo: Repo, lineage: StoredRun[], { work }: Takeover): boolean {
  const queue = openQueue(repo);
  const commits = [work, ...lineage.map(({ journal }) => journal.state.stop?.work)].flatMap(
    (each) => each?.commit ?? [],
  );
  return (
    lineage.some(({ journal }) => draftsOfLaunch(queue, journal.folder).some(isInEffect)) ||
    commits.some((commit) => branchesWith(repo.root, commit).some((ref) => ref.startsWith("refs/remotes/")))
  );
}

function moveOnto(
  store: Store,
  point: Takeover,
  onto: string,
  merges: boolean,
): Takeover & { rebased: { commit?: string; merges?: boolean } } {
  const { work, tree, workspace } = point;
  const { root, head = "", branch = "", baseline } = workspace;
  const isOnHead = work && isAncestor(store.repo.root, head, work.commit);
  const commit = isOnHead ? replayCommits(store, head, work.commit, onto) : undefined;
  const merged =
    commit && work
      ? mergeTrees(store, treeOf(store, commit), treeOf(store, work.commit), tree)
      : mergeTrees(store, treeOf(store, onto), baseline, tree);
  return {
    ...point,
    ...fromCommit(store, root, onto, branch),
    tree: merged.tree,
    conflicts: [...(point.conflicts ?? []), ...merged.conflicts],
    rebased: merges ? { merges } : { commit },
  };
}

/** `before` is where the work stood on its old base. */
function purposeOf(
  run: StoredRun,
  store: Store,
  moved: Takeover,
  start: FollowUpPurpose["start"],
  before?: Takeover,
): FollowUpPurpose {
  const { conflicts = [], tree, workspace } = moved;
  const point = { ...moved, isRebased: true };
  if (conflicts.length === 0) {
    if (tree === workspace.baseline) throw new UpToDate("The base already has all of the run's work.");
    return { point, start: { ...start, onlyChecks: true } };
  }
  // A conflict over a file that is gone, or is binary, leaves no marker to read the team's side from.
  const patches = before
    ? filePatches(store, before.workspace.baseline, before.tree).filter(({ path }) =>
        conflicts.includes(path),
      )
    : [];
  const material =
    patches.length > 0
      ? [{ from: "the team's change to the files in conflict", text: diffView(patches).text }]
      : [];
  return { point, text: fill(`${run.start.language}/rebase.md`, {}).trim(), start: { ...start, material } };
}
