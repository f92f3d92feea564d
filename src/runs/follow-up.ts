import { join, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { allSucceed } from "../checks/results.ts";
import { titleOf } from "../engine/title.ts";
import { currentBranch, isAncestor } from "../git/branches.ts";
import { commitOf } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { BASELINE } from "../journal/checks-state.ts";
import type { Answer, RunStart, Settings, Stop } from "../journal/events.ts";
import { isByproduct } from "../journal/files-state.ts";
import type { NewEvent } from "../journal/journal.ts";
import type { RunState } from "../journal/state.ts";
import { claimRun, lineageOf, type StoredRun } from "../journal/store.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { slug } from "../platform/text.ts";
import { branchFor, requireFreeBranch } from "../workspace/branch.ts";
import { pinnedObjects } from "../workspace/private-copy.ts";
import { linkObjects } from "../workspace/store.ts";
import { copyPath } from "../workspace/workspace.ts";
import { wasCorrected } from "./drafts.ts";
import { drive } from "./drive.ts";
import { storeOf } from "./files.ts";
import { recordStop } from "./finish.ts";
import { copiesOf } from "./open.ts";
import { lastObjections } from "./report/summary.ts";
import { DEFAULT_SETTINGS } from "./request.ts";
import type { Runtime } from "./runtime.ts";
import { withNewRun } from "./start.ts";
import { fromCommit, fromEarlierBranch, fromEarlierWork, type StartingPoint } from "./starting-point.ts";

/** What a follow-up is for. */
export interface FollowUpPurpose {
  /** The files that it starts with. */
  point?: Takeover;
  /** What the team is told to do. */
  text?: string;
  start?: Partial<RunStart>;
}

/** Continues a finished run in a new one, with the same work, branch and draft, with fresh limits. */
export function startFollowUp(
  repo: Repo,
  parent: StoredRun,
  words: string,
  changed: Partial<Settings>,
  runtime: Runtime,
  purposeAt: (point: Takeover | undefined) => Promise<FollowUpPurpose> = async (point) => ({
    point,
    text: words,
  }),
): Promise<StoredRun> {
  const { state } = parent.journal;
  // A role's request for a draft stands, as `--pr` does.
  const pr = Boolean(state.settings?.pr || (state.files.requestedDraft && state.stop?.work));
  const settings = { ...DEFAULT_SETTINGS, ...state.settings, pr, title: undefined, ...changed };
  return withCleanup(async (defer) => {
    // So that two follow-ups never share its files.
    defer(claimRun(parent.journal.folder));
    return withNewRun(repo, runtime, async (id, journal) => {
      const topic = slug(parent.journal.redact(words)) || parent.start.pattern;
      const record = posix.join(posix.dirname(parent.start.record), `${id}-${topic}.md`);
      const root = copyPath(copiesOf(repo, runtime), repo, id);
      const {
        point,
        text,
        start: own,
      } = await purposeAt(takeOver(lineageOf(repo, parent, runtime.env), root, branchFor(id, topic)));
      // Only now, since the purpose may have added to them.
      linkObjects(storeOf(parent).objects, join(journal.folder, "objects"));
      if (parent.start.workspace)
        linkObjects(pinnedObjects(parent.start.workspace.root), pinnedObjects(root));
      const inherited = followUpStart(parent, point);
      const start = {
        ...inherited,
        ...own,
        material: [...(inherited.material ?? []), ...(own?.material ?? [])],
        id,
        record,
      };
      // What failed then may pass now, and must not excuse the change.
      const known = state.checks.byTree.get(point?.workspace.baseline ?? "")?.at(-1);
      const baseline =
        known && allSucceed(known) && isDeepStrictEqual(start.verify, parent.start.verify)
          ? known
          : undefined;
      const events: NewEvent[] = [
        ...[...state.messages, ...(text ? [{ text }] : [])].map(
          (message): NewEvent => ({ type: "said", ...message, secrets: [...state.secrets] }),
        ),
        // A rebase does not answer a correction.
        ...(point?.isRebased && wasCorrected(parent) ? [{ type: "rejected" as const }] : []),
        {
          type: "set-up",
          commands: [],
          wrote: [...state.files.byproducts].filter((path) => isByproduct(state.files, path)),
        },
        ...(baseline
          ? [{ type: "verified" as const, key: BASELINE, tree: point?.workspace.baseline, checks: baseline }]
          : []),
      ];
      // Its conflict is now the follow-up's to resolve.
      const { stop } = state;
      if (stop?.question?.kind === "conflict")
        recordStop(parent, { ...stop, status: "unresolved", hint: undefined, question: undefined });
      return drive(repo, { journal, start, settings, events, files: point }, runtime);
    });
  });
}

export type Takeover = StartingPoint & {
  work?: Stop["work"];
  /** The work is now on another base, so the earlier run's files are nothing to compare it with. */
  isRebased?: boolean;
};

/** Where the work stands, after whatever the person has done with it. `lineage` is the parent, then the runs that it continued. */
function takeOver(lineage: [StoredRun, ...StoredRun[]], root: string, branch: string): Takeover | undefined {
  const [parent] = lineage;
  const { workspace, origin, pull } = parent.start;
  if (!workspace) return undefined;
  const store = storeOf(parent);
  const work = standingWork(lineage);
  const head = commitOf(origin, "HEAD");
  const isMerged =
    work && head && !pull && currentBranch(origin) !== work.branch && isAncestor(origin, work.commit, head);
  if (work && !isMerged) requireFreeBranch(origin, work.branch);
  return isMerged
    ? fromCommit(store, root, head, branch)
    : work || workspace.ending === "branch"
      ? fromEarlierBranch(store, root, parent, workspace, work)
      : fromEarlierWork(store, root, parent, workspace, false);
}

/** The latest commit that has not been taken back. A published one stays even if its run is undone. */
function standingWork([run, ...earlier]: StoredRun[]): Stop["work"] {
  if (!run) return undefined;
  const { stop, files } = run.journal.state;
  if (stop?.work && (!files.undone || files.undone.keptCommit)) return stop.work;
  return (
    run.start.parent?.work &&
    (standingWork(earlier) ?? (earlier.length === 0 ? run.start.parent.work : undefined))
  );
}

function followUpStart({ start, journal, status }: StoredRun, point: Takeover | undefined): RunStart {
  const { workspace, tree, work } = point ?? {};
  const isDiscarded =
    journal.state.files.undone !== undefined ||
    (Boolean(journal.state.stop?.files.length) && tree === start.workspace?.baseline);
  const { stop } = journal.state;
  const objections = status === "unresolved" && lastObjections(journal.state);
  const plan = [...journal.state.turns.values()].findLast(({ answer }) => answer?.tasks)?.answer?.tasks;
  const earlier = [
    ...(plan ? [{ from: `run ${start.id}: its tasks`, text: JSON.stringify(plan) }] : []),
    {
      from: `run ${start.id}: what was done`,
      text: [
        `${status}. ${stop?.reason ?? ""}`.trim(),
        stop?.answer,
        stop?.files.map(({ path }) => path).join("\n"),
      ]
        .filter(Boolean)
        .join("\n\n"),
    },
    ...(objections
      ? [
          {
            from: `run ${start.id}: the last objections, by ${objections.role}`,
            text: objections.text,
            veto: objections.veto,
            kind: objections.isVerdict ? ("findings" as const) : undefined,
          },
        ]
      : []),
  ];
  return {
    ...start,
    plan: false,
    onlyChecks: undefined,
    isSession: undefined,
    attempts: undefined,
    workspace,
    // The person may have committed the change under review since.
    reviewBase: start.reviewBase ?? (workspace ? undefined : start.head),
    // The objections to a run before this one have been answered.
    material: [...(start.material ?? []).filter(({ kind }) => kind !== "findings"), ...earlier],
    subject: work ? titleOf(journal) : start.subject,
    parent: {
      id: start.id,
      passed: status === "passed" || (point?.isRebased === true && wasJudged(start, journal.state)),
      tree: point?.isRebased ? undefined : tree,
      work,
      isDiscarded,
      answers: standingAnswers(start, journal.state),
    },
  };
}

/** A judge has passed the change, although it then met a conflict, or a try at moving it to another base failed. */
function wasJudged({ onlyChecks, parent }: RunStart, { stop, files }: RunState): boolean {
  const hasOnlyMoved = onlyChecks || (files.wasMovedBack && stop?.tree === parent?.tree);
  return stop?.question?.kind === "conflict" || Boolean(hasOnlyMoved && parent?.passed);
}

/** The routing and the design that led to an author's work. A list of tasks does not stand, since those have been done. */
function standingAnswers(start: RunStart, { turns }: RunState): Record<string, Answer> {
  const all = [...turns.values()];
  const opening = all.slice(
    0,
    Math.max(
      0,
      all.findIndex(({ acts, answer }) => acts || answer?.tasks),
    ),
  );
  const entries = opening.flatMap(({ key, answer, told }) => {
    // A revised design takes the place of the first, and a person's choice that of an unsure router.
    const place = key.replace(/\/(again|revised)#\d+/g, "");
    return answer ? [[place, answer.choice === "unsure" ? { ...answer, choice: told } : answer]] : [];
  });
  return { ...start.parent?.answers, ...Object.fromEntries(entries) };
}
