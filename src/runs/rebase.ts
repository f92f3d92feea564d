// `runs rebase` is a follow-up whose files start on a newer base. So it has a branch, a draft and an undo as
// any follow-up has, and the team speaks only if there is a conflict.

import { resolveChecks } from "../checks/resolve.ts";
import type { Settings } from "../engine/journal/events.ts";
import { diffView } from "../engine/prompts/diff.ts";
import type { StoredRun } from "../engine/run.ts";
import { branchesWith, currentTip, isAncestor, resolveBase } from "../git/branches.ts";
import { filePatches } from "../git/patches.ts";
import { requirePerson } from "../guard/variables.ts";
import { unique } from "../platform/collections.ts";
import { misuse, UserError } from "../platform/errors.ts";
import { fill } from "../platform/templates.ts";
import { isInEffect } from "../review/queue.ts";
import { ontoBase, type StartingPoint } from "./carry.ts";
import { runDrafts } from "./drafts.ts";
import { driveFollowUp, withFollowUp } from "./follow-up.ts";
import type { Runtime } from "./runtime.ts";
import { hasEnded, isInProgress, refuseDiscarded, runLineage, runStore } from "./store.ts";
import { requireTrust } from "./trust.ts";

type Rebase = { base?: string; settings: Partial<Settings> };

/** Gives the new run, or else why there was nothing to move. */
export async function rebaseRun(run: StoredRun, how: Rebase, runtime: Runtime): Promise<StoredRun | string> {
  const { base, settings } = how;
  requirePerson();
  refuseUnfit(run);
  const { repo, start, state } = run;
  if (start.isSession) return "That team worked in your own files.";
  const [lineage, store] = [runLineage(run), runStore(run)];
  return withFollowUp(run, "rebase", runtime, async (next) => {
    const { point: old } = next;
    if (!old || old.tree === old.workspace.baseline) return "The run has no work that its base lacks.";
    let point = old;
    if (old.workspace.ending === "files") {
      const hint = "This one follows your files as they are.";
      if (base) throw misuse("--base is for a run that ended on a branch.", hint);
      if (old.tree === state.stop?.tree && !old.conflicts?.length)
        return "The run's work is already on your files as they are.";
    } else {
      const target = base === undefined ? undefined : resolveBase(repo.root, base);
      const { warn } = runtime.ui;
      const onto = target ? { name: base, ...target } : currentTip(repo.root, warn, findBaseName(lineage));
      if (!onto) throw misuse("The branch that this run started from is gone.", "Name another with --base.");
      const { head = "" } = old.workspace;
      // The person may have moved the branch themselves, and then the evidence is still about the old files.
      const isBehind = !isAncestor(repo.root, onto.commit, head);
      if (!isBehind && head === start.workspace?.head && !state.files.undone)
        return `The run is already on the latest ${onto.name}.`;
      Object.assign(next.start, await checksAt(run, isBehind ? onto.commit : head, runtime));
      next.start.base = target?.branch ?? start.base;
      const moved = isBehind && ontoBase(store, old, onto.commit);
      if (moved) next.start.rebased = isPushed(lineage, old) ? { merges: true } : { commit: moved.commit };
      point = moved || old;
    }
    const { conflicts = [] } = point;
    if (conflicts.length === 0 && point.tree === point.workspace.baseline)
      return "The base already has all of the run's work.";
    // A conflict over a file that is gone, or is binary, leaves no marker to read the team's side from.
    const all =
      point !== old && conflicts.length > 0 ? filePatches(store, old.workspace.baseline, old.tree) : [];
    const patches = all.filter(({ path }) => conflicts.includes(path));
    const from = "the team's change to the files in conflict";
    if (patches.length > 0) next.start.material = [{ from, text: diffView(patches).text }];
    const text = conflicts.length > 0 ? fill(`${start.language}/rebase.md`, {}).trim() : undefined;
    next.start.onlyChecks = !text || undefined;
    return driveFollowUp(run, { ...next, point, text, settings, isRebased: true }, runtime);
  });
}

/** The run's checks, with whatever the new base has changed about them. Those that the person gave stay. */
async function checksAt({ repo, start }: StoredRun, commit: string, runtime: Runtime): Promise<object> {
  const verify = start.alwaysVerify ? start.verify : [];
  const old = resolveChecks(repo, { at: start.workspace?.head, verify });
  const now = resolveChecks(repo, { at: commit, verify });
  const added = now.supplied.filter(({ text }) => !old.supplied.some((each) => each.text === text));
  await requireTrust(repo, added, runtime);
  const moved = (["verify", "setup", "protect", "allowSecrets", "copy"] as const).map((key) => {
    const [before = [], after = [], own = []] = [old.config[key], now.config[key], start[key]];
    const kept = own.filter((each) => !before.includes(each) || after.includes(each));
    return [key, unique([...kept, ...after.filter((each) => !before.includes(each))])];
  });
  return Object.fromEntries(moved);
}

function refuseUnfit(run: StoredRun): void {
  const { start, status } = run;
  refuseDiscarded(run);
  const rewrites =
    "A run on a pull request is not rebased, since that would rewrite the pull request's branch.";
  if (start.pull)
    throw misuse(rewrites, `To work on it as it is now, start a new run with --on-pr ${start.pull.number}.`);
  const hint = isInProgress(status) ? "Let it finish." : `Finish it first: agent-patterns resume ${start.id}`;
  const message = `Only a finished run can be rebased, and this one is ${status}.`;
  if (!hasEnded(run)) throw new UserError("not-finished", message, hint);
}

/** The branch that the work began on, or else the one that its draft targets. Undefined is the default one. */
function findBaseName(lineage: StoredRun[]): string | undefined {
  const [latest, first] = [lineage[0]?.start, lineage.at(-1)?.start];
  const began = /^refs\/heads\/(.+)/.exec(first?.workspace?.headRef ?? "")?.[1];
  return latest?.base === first?.base ? (began ?? latest?.base) : latest?.base;
}

/** Nothing is ever forced, so commits that a remote has must stay as they are. */
function isPushed(lineage: StoredRun[], { work }: StartingPoint): boolean {
  const isOnRemote = (root: string, commit?: string): unknown =>
    commit && branchesWith(root, commit).some((ref) => ref.startsWith("refs/remotes/"));
  const isOut = (run: StoredRun): boolean =>
    [work, run.state.stop?.work].some((each) => isOnRemote(run.repo.root, each?.commit));
  return lineage.some((run) => runDrafts(run).some(isInEffect) || isOut(run));
}
