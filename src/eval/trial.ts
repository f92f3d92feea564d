import { existsSync, mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, sep } from "node:path";
import { setTimeout } from "node:timers/promises";
import { openRepo } from "../git/repo.ts";
import { treeChanges } from "../git/trees.ts";
import { readableRuns, type StoredRun } from "../journal/store.ts";
import { patternsUnder } from "../patterns/pattern.ts";
import { type Defer, withCleanup } from "../platform/cleanup.ts";
import { UserError } from "../platform/errors.ts";
import { oneLine } from "../platform/text.ts";
import type { RunRequest } from "../runs/request.ts";
import { resumeRun } from "../runs/resume.ts";
import type { Runtime } from "../runs/runtime.ts";
import { startRun } from "../runs/start.ts";
import { createSealedCheckout, guardCommands, removeCheckout, shellIn } from "./checkouts.ts";
import { type Entrant, PLAIN_COPILOT, withoutTeam } from "./entrants.ts";
import { failureText, judgeCommit, judgeWork } from "./judge.ts";
import type { Score } from "./log.ts";
import { reportingOutages } from "./outages.ts";
import { keyOf, type Rig } from "./rig.ts";
import type { EvalTask } from "./tasks.ts";

/** One run of one entrant on one task. */
export interface Trial {
  key: string;
  task: EvalTask;
  entrant: Entrant;
  repeat: number;
}

// Copilot has retried the call itself by then.
const WAITS_MS = [1000, 4000];

export function trialOf(
  { checks, settings, env }: Rig,
  task: EvalTask,
  entrant: Entrant,
  repeat: number,
): Trial {
  const { project, pattern, agents, servers } = entrant.team;
  const { language, models, protect } = project.config;
  const team = [
    patternsUnder(project.catalog, pattern).map(({ spec }) => spec),
    agents.map(({ data, body }) => [data, body]),
    [servers, language, models, protect],
  ];
  const limits = Object.entries({ ...settings, model: settings.model ?? env.COPILOT_MODEL }).sort();
  return { key: keyOf(task, team, checks, limits, repeat), task, entrant, repeat };
}

/** Takes the trial from wherever it stopped to its score. A `UserError` means that it has none yet. */
export function runTrial(rig: Rig, trial: Trial, say: (text: string) => void): Promise<Score> {
  const { key } = trial;
  return withCleanup(async (defer) => {
    const latest = rig.log.latest(key);
    const left = latest && "folder" in latest ? latest.folder : undefined;
    const earlier = left === undefined ? undefined : runIn(rig, left);
    if (!earlier) dropTrial(rig, trial);
    say(earlier ? "going on" : "starting");
    const folder = earlier && left ? left : await place(rig, trial, defer);

    const run =
      earlier && latest?.type === "ended"
        ? earlier
        : await work(rig, trial, rootIn(rig, folder), earlier, say);
    rig.log.record({ type: "ended", key, folder });
    const score = await scoreOf(rig, trial.task, run);
    rig.log.record({ type: "scored", key, score });
    defer(() => removeCheckout(folder));
    return score;
  });
}

/** Forgets all of a trial, so that it starts again. */
export function dropTrial({ log }: Rig, { key }: Trial): void {
  const latest = log.latest(key);
  if (!latest || latest.type === "dropped") return;
  // The log names the folder, and a repo that arrives as an archive brings its own log.
  if ("folder" in latest && isOurs(latest.folder)) removeCheckout(latest.folder);
  log.record({ type: "dropped", key });
}

const PREFIX = "agent-patterns-eval-";

function isOurs(folder: string): boolean {
  return basename(folder).startsWith(PREFIX);
}

function rootIn({ repo }: Rig, folder: string): string {
  return join(folder, basename(repo.root));
}

function runIn(rig: Rig, folder: string): StoredRun | undefined {
  const root = rootIn(rig, folder);
  if (!isOurs(folder) || !existsSync(join(root, ".git/agent-patterns/runs"))) return undefined;
  return readableRuns(openRepo(root), rig.env)[0];
}

/** Makes the team's checkout, and sets it up. What the set-up leaves running lasts as long as the trial. */
async function place(rig: Rig, trial: Trial, defer: Defer): Promise<string> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), PREFIX)));
  const root = rootIn(rig, folder);
  rig.log.record({ type: "placed", key: trial.key, folder });
  // With no run in it, there is nothing to come back for.
  defer(() => runIn(rig, folder) ?? removeCheckout(folder));
  createSealedCheckout(rig, root, trial.task.base);
  if (rig.checks.setup.length === 0) return folder;
  const failed = await shellIn(rig, guardCommands(rig, root, defer), root).runUntilFailure(rig.checks.setup);
  if (failed) throw notScored(`The set-up failed: ${failureText(failed)}`);
  return folder;
}

/** Drives the team until it stops by its own doing. Nobody answers its questions. */
async function work(
  rig: Rig,
  trial: Trial,
  root: string,
  earlier: StoredRun | undefined,
  say: (text: string) => void,
): Promise<StoredRun> {
  const { signal } = rig.ui;
  const { task, entrant } = trial;
  let hadOutage = false;
  const host = entrant.name === PLAIN_COPILOT ? withoutTeam(rig.host, task.request) : rig.host;
  const runtime: Runtime = {
    env: rig.env,
    host: reportingOutages(host, () => {
      hadOutage = true;
    }),
    ui: { signal, onEvent() {}, onActivity() {}, note() {}, warn: say },
  };

  let run = earlier;
  for (let tries = 0; ; tries++) {
    hadOutage = false;
    run = await (run
      ? resumeRun(run, { settings: {} }, runtime)
      : startRun(requestFor(rig, trial, root), runtime));
    signal.throwIfAborted();
    if (run.status !== "failed" || !hadOutage) return run;
    const reason = oneLine(run.journal.redact(run.journal.state.stop?.reason ?? ""));
    const wait = WAITS_MS[tries];
    if (wait === undefined) throw notScored(reason);
    say(`trying again. ${reason}`);
    await setTimeout(wait, undefined, { signal }).catch(() => signal.throwIfAborted());
  }
}

function requestFor({ checks, settings }: Rig, { task, entrant }: Trial, root: string): RunRequest {
  const { project } = entrant.team;
  const repo = openRepo(root);
  const records = join(repo.stateDir, "records").replaceAll(sep, "/");
  // The checks go in as flags do, since a config's would be noted as trusted anew for every checkout.
  const config = { ...project.config, records, verify: undefined, setup: undefined };
  return {
    team: { ...entrant.team, project: { ...project, config, repo } },
    text: task.request,
    source: {},
    settings: { ...settings, setup: checks.setup },
    verify: entrant.name === PLAIN_COPILOT ? [] : checks.verify,
    protect: [],
    prove: false,
    plan: false,
    worktree: false,
    dir: root,
    trust: true,
  };
}

async function scoreOf(rig: Rig, task: EvalTask, { start, journal, status }: StoredRun): Promise<Score> {
  const { stop, usage, elapsedMs } = journal.state;
  const { root, baseline } = start.workspace;
  const changes = baseline && stop?.tree ? treeChanges(root, baseline, stop.tree) : [];
  const { result, failure } = await judgeWork(rig, task, { root, changes });
  // The team may have broken the set-up, or the package registry may be down. The task's own commit tells which.
  if (result === "cannot-run" && failure && (await judgeCommit(rig, task.commit)).result !== "succeeds")
    throw notScored(`The hidden tests cannot run: ${failureText(failure)}`);
  return { status, resolved: result === "succeeds", cachedTokens: 0, ...usage, elapsedMs };
}

function notScored(message: string): UserError {
  return new UserError({ code: "not-scored", message, hint: "" });
}
