import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { openRepo, ownRecordsFolder } from "../git/repo.ts";
import { treeChanges } from "../git/trees.ts";
import { guardCommands } from "../guard/guard.ts";
import { readableRuns, type StoredRun } from "../journal/store.ts";
import { patternsUnder } from "../patterns/pattern.ts";
import { type Defer, withCleanup } from "../platform/cleanup.ts";
import { UserError } from "../platform/errors.ts";
import { removeTree } from "../platform/folders.ts";
import { makeTempFolder } from "../platform/temp.ts";
import { oneLine } from "../platform/text.ts";
import { storeOf } from "../runs/files.ts";
import type { RunPlan } from "../runs/plan.ts";
import { resumeRun } from "../runs/resume.ts";
import type { Runtime } from "../runs/runtime.ts";
import { beginRun } from "../runs/start.ts";
import { type Candidate, PLAIN_COPILOT, withoutTeam } from "./candidates.ts";
import { createSealedCheckout, shellIn } from "./checkouts.ts";
import { failureText, judgeCommit, judgeWork } from "./judge.ts";
import type { Score } from "./log.ts";
import { reportingOutages } from "./outages.ts";
import { type EvalSetup, keyOf } from "./setup.ts";
import type { EvalTask } from "./tasks.ts";

/** One run of one candidate on one task. */
export interface Trial {
  key: string;
  task: EvalTask;
  candidate: Candidate;
  repeat: number;
}

// Copilot has retried the call itself by then.
const WAITS_MS = [1000, 4000];

export function trialOf(
  { checks, settings, env }: EvalSetup,
  task: EvalTask,
  candidate: Candidate,
  repeat: number,
): Trial {
  const { project, pattern, agents, servers } = candidate.team;
  const { language, models, protect } = project.config;
  const team = [
    patternsUnder(project.catalog, pattern).map(({ spec }) => spec),
    agents.map(({ data, body }) => [data, body]),
    [servers, language, models, protect],
  ];
  const limits = Object.entries({ ...settings, model: settings.model ?? env.COPILOT_MODEL }).sort();
  return { key: keyOf(task, team, checks, limits, repeat), task, candidate, repeat };
}

/** Takes the trial from wherever it stopped to its score. A `UserError` means that it has none yet. */
export function runTrial(setup: EvalSetup, trial: Trial, say: (text: string) => void): Promise<Score> {
  const { key } = trial;
  return withCleanup(async (defer) => {
    const latest = setup.log.latest(key);
    const left = latest && "folder" in latest ? latest.folder : undefined;
    const earlier = left === undefined ? undefined : runIn(setup, left);
    if (!earlier) dropTrial(setup, trial);
    say(earlier ? "going on" : "starting");
    const folder = earlier && left ? left : await place(setup, trial, defer);

    const run =
      earlier && latest?.type === "ended"
        ? earlier
        : await work(setup, trial, rootIn(setup, folder), earlier, say);
    setup.log.record({ type: "ended", key, folder });
    const score = await scoreOf(setup, trial.task, run);
    setup.log.record({ type: "scored", key, score });
    defer(() => removeTree(folder));
    return score;
  });
}

/** Forgets all of a trial, so that it starts again. */
export function dropTrial({ log }: EvalSetup, { key }: Trial): void {
  const latest = log.latest(key);
  if (!latest || latest.type === "dropped") return;
  // The log names the folder, and a repo that arrives as an archive brings its own log.
  if ("folder" in latest && isOurs(latest.folder)) removeTree(latest.folder);
  log.record({ type: "dropped", key });
}

const PREFIX = "agent-patterns-eval-";

function isOurs(folder: string): boolean {
  return basename(folder).startsWith(PREFIX);
}

function rootIn({ repo }: EvalSetup, folder: string): string {
  return join(folder, basename(repo.root));
}

function runIn(setup: EvalSetup, folder: string): StoredRun | undefined {
  const root = rootIn(setup, folder);
  if (!isOurs(folder) || !existsSync(join(root, ".git/agent-patterns/runs"))) return undefined;
  return readableRuns(openRepo(root), setup.env)[0];
}

/** Makes the team's checkout, and sets it up. The run copies what that installs. */
async function place(setup: EvalSetup, trial: Trial, defer: Defer): Promise<string> {
  const folder = makeTempFolder(PREFIX);
  const root = rootIn(setup, folder);
  setup.log.record({ type: "placed", key: trial.key, folder });
  // With no run in it, there is nothing to come back for.
  defer(() => runIn(setup, folder) ?? removeTree(folder));
  createSealedCheckout(setup, root, trial.task.base);
  if (setup.checks.setup.length === 0) return folder;
  const failed = await shellIn(setup, guardCommands(root, setup.env, defer), root).runUntilFailure(
    setup.checks.setup,
  );
  if (failed) throw notScored(`The set-up failed: ${failureText(failed)}`);
  return folder;
}

/** Drives the team until it stops by its own doing. Nobody answers its questions. */
async function work(
  setup: EvalSetup,
  trial: Trial,
  root: string,
  earlier: StoredRun | undefined,
  say: (text: string) => void,
): Promise<StoredRun> {
  const { signal } = setup.ui;
  const { task, candidate } = trial;
  let hadOutage = false;
  const host = candidate.name === PLAIN_COPILOT ? withoutTeam(setup.host, task.request) : setup.host;
  const runtime: Runtime = {
    env: setup.env,
    // They go when the trial's folder does.
    copies: join(dirname(root), ".copies"),
    host: reportingOutages(host, () => {
      hadOutage = true;
    }),
    ui: { signal, onEvent() {}, onActivity() {}, note() {}, warn: say },
  };

  let run = earlier;
  for (let tries = 0; ; tries++) {
    hadOutage = false;
    run = await (run
      ? resumeRun(openRepo(root), run, { settings: {} }, runtime)
      : beginRun(requestFor(setup, trial, root), runtime));
    signal.throwIfAborted();
    if (run.status !== "failed" || !hadOutage) return run;
    const reason = oneLine(run.journal.redact(run.journal.state.stop?.reason ?? ""));
    const wait = WAITS_MS[tries];
    if (wait === undefined) throw notScored(reason);
    say(`trying again. ${reason}`);
    await setTimeout(wait, undefined, { signal }).catch(() => signal.throwIfAborted());
  }
}

function requestFor({ resolved, settings }: EvalSetup, { task, candidate }: Trial, root: string): RunPlan {
  const { project } = candidate.team;
  const repo = openRepo(root);
  const config = {
    ...project.config,
    records: ownRecordsFolder(repo),
  };
  const checks =
    candidate.name === PLAIN_COPILOT ? { ...resolved.config, verify: [], protect: [] } : resolved.config;
  return {
    team: { ...candidate.team, project: { ...project, config, repo } },
    text: task.request,
    source: {},
    // A wait inside the run would count as the team's time.
    settings: { ...settings, waitsForProvider: false },
    verify: checks.verify,
    checks,
    supplied: [],
    notices: [],
    protect: [],
    prove: false,
    plan: false,
    worktree: false,
    trust: true,
  };
}

async function scoreOf(
  setup: EvalSetup,
  task: EvalTask,
  { start, journal, status }: StoredRun,
): Promise<Score> {
  const { stop, usage, elapsedMs } = journal.state;
  const store = storeOf({ start, journal });
  const changes =
    start.workspace && stop?.tree ? treeChanges(store, start.workspace.baseline, stop.tree) : [];
  const { result, failure } = await judgeWork(setup, task, { objects: store.objects, changes });
  // The team may have broken the set-up, or the package registry may be down. The task's own commit tells which.
  if (result === "cannot-run" && failure && (await judgeCommit(setup, task.commit)).result !== "succeeds")
    throw notScored(`The hidden tests cannot run: ${failureText(failure)}`);
  return { status, resolved: result === "succeeds", cachedTokens: 0, ...usage, elapsedMs };
}

function notScored(message: string): UserError {
  return new UserError({ code: "not-scored", message, hint: "" });
}
