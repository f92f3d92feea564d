import { posix } from "node:path";
import { titleOf } from "../engine/title.ts";
import { newerBase } from "../git/base.ts";
import { snapshotWorkTree, useWorkTree } from "../git/in-place.ts";
import type { Repo } from "../git/repo.ts";
import { hasFiles, treeOf } from "../git/trees.ts";
import { runRef } from "../git/workspace.ts";
import { prepareLaunch } from "../hosts/launch.ts";
import { BASELINE } from "../journal/checks-state.ts";
import type { Answer, RunStart, Settings } from "../journal/events.ts";
import { newRunId, runFolder } from "../journal/folders.ts";
import { type NewEvent, openJournal } from "../journal/journal.ts";
import type { RunState } from "../journal/state.ts";
import { claimRun, type StoredRun } from "../journal/store.ts";
import { RUN_VARIABLE } from "../journal/variable.ts";
import { compile } from "../patterns/compile.ts";
import { patternNamed } from "../patterns/pattern.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { UserError } from "../platform/errors.ts";
import { slug } from "../platform/text.ts";
import { authorizer } from "./authorize.ts";
import { backUpWorkTree } from "./backups.ts";
import { drive } from "./drive.ts";
import { reopenFiles } from "./reopen.ts";
import { lastObjections } from "./report/summary.ts";
import { DEFAULT_SETTINGS } from "./request.ts";
import type { Runtime } from "./runtime.ts";

/** Continues a finished run in a new one, on the same files, branch and draft, with fresh limits. */
export function startFollowUp(
  repo: Repo,
  parent: StoredRun,
  text: string,
  changed: Partial<Settings>,
  runtime: Runtime,
): Promise<StoredRun> {
  const { env, host, ui } = runtime;
  const { state } = parent.journal;
  const { root, branch, baseline } = parent.start.workspace;
  const catalog = compile(parent.start.specs);
  const settings = { ...DEFAULT_SETTINGS, ...state.settings, title: undefined, ...changed };
  return withCleanup(async (defer) => {
    // So that two follow-ups never share its files.
    defer(claimRun(parent.journal.folder));
    const authorize = authorizer(
      runtime,
      { catalog, settings, sharedRoot: branch ? undefined : root },
      defer,
    );
    authorize(patternNamed(catalog, parent.start.pattern));

    const id = newRunId();
    const folder = runFolder(repo, id);
    const start = followUpStart(parent, id, slug(parent.journal.redact(text)));
    const events: NewEvent[] = [];
    if (baseline && !branch && state.files.ours.size === 0) {
      // With no work to carry on, the files as they are now are the start.
      const persons = snapshotWorkTree(root, folder, start.record);
      start.workspace = useWorkTree(root, persons);
      if (start.parent) start.parent.tree = persons.tree;
      events.push(...backUpWorkTree(root, folder, runRef("before", id), persons));
    } else {
      requireFiles(parent, folder);
      const seen = reopenFiles({ ...parent.start, id }, { ...parent.journal, folder });
      const hasMoved = moveToNewBase(start, seen);
      // The checks were run on the old base.
      events.push(...carriedOver(state).filter(({ type }) => !hasMoved || type !== "verified"), ...seen);
    }

    const guard = prepareLaunch(host, root, { ...env, [RUN_VARIABLE]: folder }, defer, start.ghAllow);
    defer(claimRun(folder));
    const journal = openJournal(folder, env);
    journal.listener = (event) => ui.onEvent(event, journal);
    const messages = [...state.messages, { text }].map((message): NewEvent => ({ type: "said", ...message }));
    journal.record(
      { type: "started", ...start },
      { ...settings, type: "driven", secrets: [...state.secrets] },
      ...messages,
      ...events,
    );
    return drive({ journal, start, settings, catalog, guard, authorize }, runtime);
  });
}

function requireFiles({ start, journal }: StoredRun, folder: string): void {
  const { root, branch, baseline } = start.workspace;
  const trees = [baseline, journal.state.files.tree].filter((tree) => tree !== undefined);
  if (trees.length === 0 || hasFiles(start.origin, trees)) return;
  // What `runs clean` has freed comes back, as far as it is still on disk.
  if (!branch) snapshotWorkTree(root, folder, start.record);
  if (hasFiles(start.origin, trees)) return;
  throw new UserError({
    code: "no-files",
    message: "Git no longer has this run's files.",
    hint: "Start a new run.",
  });
}

/** If the person has rebased the worktree or merged into it, what came from upstream is not the team's work. */
function moveToNewBase(start: RunStart, seen: NewEvent[]): boolean {
  const { root, branch, head } = start.workspace;
  const base = branch && head && newerBase(root, head, start.base);
  if (!base || !start.parent) return false;
  start.workspace = { ...start.workspace, head: base, baseline: treeOf(root, base) };
  start.parent.tree = seen.findLast((event) => event.type === "edited")?.tree ?? start.parent.tree;
  return true;
}

function followUpStart({ start, journal, status }: StoredRun, id: string, topic: string): RunStart {
  const { stop, files } = journal.state;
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
      ? [{ from: `run ${start.id}: the last objections, by ${objections.role}`, text: objections.text }]
      : []),
  ];
  const work = (files.isUndone ? undefined : stop?.work) ?? start.parent?.work;
  return {
    ...start,
    id,
    plan: false,
    attempts: undefined,
    record: posix.join(posix.dirname(start.record), `${id}-${topic || start.pattern}.md`),
    workspace: {
      ...start.workspace,
      branch: start.workspace.branch && (files.committed?.branch ?? start.workspace.branch),
    },
    material: [...(start.material ?? []), ...earlier],
    subject: work ? titleOf(journal) : start.subject,
    parent: {
      id: start.id,
      passed: status === "passed",
      tree: files.tree,
      work,
      answers: standingAnswers(start, journal.state),
    },
  };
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

function carriedOver({ files, checks }: RunState): NewEvent[] {
  const { tree, ours, theirs, outside, ignored } = files;
  const baseline = checks.byKey.get(BASELINE);
  if (!tree) return [];
  return [
    {
      type: "edited",
      tree,
      ours: [...ours],
      theirs: [...theirs],
      outside: [...outside],
      ignored: [...ignored],
    },
    { type: "byproducts", files: [...files.byproducts.values()], ignored: [...files.ignoredByproducts] },
    { type: "set-up", commands: [...checks.setUp] },
    ...(baseline ? [{ type: "verified" as const, key: BASELINE, checks: baseline, reused: true }] : []),
    ...files.backups.map((backup): NewEvent => ({ ...backup, type: "backed-up" })),
  ];
}
