import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { couldNotRun } from "../checks/results.ts";
import { CommandShell } from "../checks/shell.ts";
import { type AgentHost, PLAIN_AGENT } from "../copilot/host.ts";
import { type Agent, ModelFailure, type ModelFault } from "../engine/agent.ts";
import type { StoredRun } from "../engine/run.ts";
import { git, openRepo, ownRecordsFolder } from "../git/git.ts";
import { untrackedMatching } from "../git/status.ts";
import { treeChanges } from "../git/trees.ts";
import { guardCommands } from "../guard/guard.ts";
import { openSandbox } from "../guard/sandbox.ts";
import { type Defer, sleep, withCleanup } from "../platform/async.ts";
import { hasCode, misuse, UserError, type Warn } from "../platform/errors.ts";
import { makeTempFolder, removeTree } from "../platform/files.ts";
import { oneLine } from "../platform/text.ts";
import { planRun, type RunPlan } from "../runs/plan.ts";
import { beginRun, resumeRun } from "../runs/start.ts";
import { readableRuns, runStore } from "../runs/store.ts";
import { type Team, teamFor } from "../runs/team.ts";
import { compile } from "../teams/patterns/compile.ts";
import { patternNamed } from "../teams/patterns/pattern.ts";
import { projectFor } from "../teams/project.ts";
import { copyRelocated } from "../workspace/relocate.ts";
import { copySubmodules } from "../workspace/repository.ts";
import { writeAlternates } from "../workspace/store.ts";
import { failureText, judgeCommit, judgeWork } from "./judge.ts";
import { type EvalSetup, resultKey, type Score } from "./setup.ts";
import type { EvalTask } from "./tasks.ts";

/** One run of one candidate on one task. */
export type Trial = { key: string; task: EvalTask; name: string; team: Team; repeat: number };

// Copilot has retried the call itself by then.
const WAITS_MS = [1000, 4000];

export function withKey({ checks, settings, env }: EvalSetup, trial: Omit<Trial, "key">): Trial {
  const { project, pattern, agents, servers } = trial.team;
  const { language, models, protect } = project.config;
  const specs = pattern.patterns.map(({ spec }) => spec);
  const team = [specs, agents.map(({ data, body }) => [data, body]), [servers, language, models, protect]];
  const limits = Object.entries({ ...settings, model: settings.model ?? env.COPILOT_MODEL }).sort();
  return { ...trial, key: resultKey(trial.task, team, checks, limits, trial.repeat) };
}

/** Takes the trial from wherever it stopped to its score. A `UserError` means that it has none yet. */
export function runTrial(setup: EvalSetup, trial: Trial, say: (text: string) => void): Promise<Score> {
  const { key } = trial;
  return withCleanup(async (defer) => {
    const latest = setup.latest.get(key);
    const left = latest && "folder" in latest ? latest.folder : undefined;
    const earlier = left && runIn(setup, left);
    if (!earlier) dropTrial(setup, trial);
    say(earlier ? "going on" : "starting");
    const folder = earlier ? left : await place(setup, trial, defer);

    const run = earlier && latest?.type === "ended" ? earlier : await work(setup, trial, folder, say);
    setup.log.append({ type: "ended", key, folder });
    const score = await scoreRun(setup, trial.task, run);
    setup.log.append({ type: "scored", key, score });
    defer(() => removeTree(folder));
    return score;
  });
}

/** Forgets all of a trial, so that it starts again. */
export function dropTrial(setup: EvalSetup, { key }: Trial): void {
  const latest = setup.latest.get(key);
  if (!latest || latest.type === "dropped") return;
  // The log names the folder, and a repo that arrives as an archive brings its own log.
  if ("folder" in latest && isOurs(latest.folder)) removeTree(latest.folder);
  setup.log.append({ type: "dropped", key });
}

const PREFIX = "agent-patterns-eval-";
const isOurs = (folder: string): boolean => basename(folder).startsWith(PREFIX);
const rootIn = ({ repo }: EvalSetup, folder: string): string => join(folder, basename(repo.root));

function runIn(setup: EvalSetup, folder: string): StoredRun | undefined {
  const root = rootIn(setup, folder);
  if (!isOurs(folder) || !existsSync(join(root, ".git/agent-patterns/runs"))) return undefined;
  return readableRuns(openRepo(root))[0];
}

/** Makes the team's checkout, and sets it up. The run copies what that installs. */
async function place(setup: EvalSetup, trial: Trial, defer: Defer): Promise<string> {
  const folder = makeTempFolder(PREFIX);
  const root = rootIn(setup, folder);
  setup.log.append({ type: "placed", key: trial.key, folder });
  // With no run in it, there is nothing to come back for.
  defer(() => runIn(setup, folder) ?? removeTree(folder));
  createSealedCheckout(setup, root, trial.task.base);
  if (setup.checks.setup.length === 0) return folder;
  const limits = { timeoutMs: setup.settings.turnTimeoutMs, signal: setup.ui.signal };
  const guard = guardCommands(root, setup.env, defer);
  const sandbox = openSandbox(guard, { repo: setup.repo, ...setup.resolved.config }, setup.settings.sandbox);
  const confinement = sandbox?.confine({ name: "checks", root });
  const shell = new CommandShell({ root, env: guard.env, confinement }, limits);
  defer(() => shell.close());
  const failed = await shell.runUntilFailure(setup.checks.setup);
  if (failed) throw new UserError("not-scored", `The set-up failed: ${failureText(failed)}`);
  return folder;
}

/** Drives the team until it stops by its own doing. Nobody answers its questions. */
async function work(setup: EvalSetup, trial: Trial, folder: string, say: Warn): Promise<StoredRun> {
  const { signal } = setup.ui;
  let hadOutage = false;
  // A stopped run keeps an error's words but not its kind, so that is seen on its way out of the host.
  const noteOutage = (error: unknown): never => {
    hadOutage ||= isOutage(error);
    throw error;
  };
  const start: AgentHost["start"] = (guard, hostSetup) => {
    const { agent, close } = setup.host.start(guard, hostSetup);
    const own = trial.name === PLAIN_COPILOT ? withoutTeam(agent, trial.task.request) : agent;
    return { close, agent: (...args) => own(...args).catch(noteOutage) };
  };
  const ui = { signal, onEvent() {}, onActivity() {}, note() {}, warn: say };
  // Its copies go when the trial's folder does.
  const runtime = { env: setup.env, host: { ...setup.host, start }, ui, copies: join(folder, ".copies") };
  let run = runIn(setup, folder);
  for (let tries = 0; ; tries++) {
    hadOutage = false;
    run = await (run
      ? resumeRun(run, { settings: {} }, runtime)
      : beginRun(requestFor(setup, trial, rootIn(setup, folder)), runtime));
    signal.throwIfAborted();
    if (run.status !== "failed" || !hadOutage) return run;
    const reason = oneLine(run.journal.redact(run.journal.state.stop?.reason ?? ""));
    const wait = WAITS_MS[tries];
    if (wait === undefined) throw new UserError("not-scored", reason);
    say(`trying again. ${reason}`);
    await sleep(wait, signal);
  }
}

function requestFor({ resolved, settings }: EvalSetup, { task, name, team }: Trial, root: string): RunPlan {
  const repo = openRepo(root);
  const config = { ...team.project.config, records: ownRecordsFolder(repo) };
  const project = { ...team.project, repo, config };
  const checks = name === PLAIN_COPILOT ? { ...resolved.config, verify: [], protect: [] } : resolved.config;
  const plan = planRun({ team: { ...team, project }, text: task.request, checks, verify: checks.verify });
  // The personal config must not sway a score, and a wait inside the run would count as the team's time.
  return { ...plan, personal: undefined, settings: { ...settings, waitsForProvider: false } };
}

async function scoreRun(setup: EvalSetup, task: EvalTask, run: StoredRun): Promise<Score> {
  const [{ start, status }, { stop, usage, elapsedMs }, store] = [run, run.state, runStore(run)];
  const changes =
    start.workspace && stop?.tree ? treeChanges(store, start.workspace.baseline, stop.tree) : [];
  const failure = await judgeWork(setup, task, { objects: store.objects, changes });
  // The team may have broken the set-up, or the package registry may be down. The task's own commit tells which.
  if (failure && couldNotRun(failure) && (await judgeCommit(setup, task.commit)))
    throw new UserError("not-scored", `The hidden tests cannot run: ${failureText(failure)}`);
  return { status, resolved: !failure, ...usage, elapsedMs };
}

/** Among the names of patterns, this one means Copilot with no team. */
export const PLAIN_COPILOT = "copilot";

export function candidateNamed({ repo, ui }: EvalSetup, name: string): Team {
  if (name === PLAIN_COPILOT) {
    // As a pattern of one turn, it gets the guard, the budgets, the journal and the token count of any run.
    const roles = { work: { tools: ["edit", "execute"] } };
    const catalog = compile([{ name, description: name, roles, steps: { work: null } }]);
    const found = projectFor(repo, "solo");
    const project = { ...found, config: { ...found.config, protect: undefined }, catalog };
    return { project, pattern: patternNamed(catalog, name), agents: [], servers: {} };
  }
  const team = teamFor(repo, name, ui.warn);
  if (team.pattern.needsCopy) return team;
  throw misuse(`${name} changes no file, so it cannot resolve a task.`, "Leave it out of --patterns.");
}

/** Gives Copilot's own agent the bare request, in place of a role and its prompt. */
function withoutTeam(agent: Agent, request: string): Agent {
  // Copilot would run a prompt that starts with a slash as a command.
  const prompt = request.replace(/^\//, "> /");
  return async (asked, signal) => {
    const continuing = asked.continuing && { ...asked.continuing, prompt };
    const turn = await agent({ ...asked, agent: PLAIN_AGENT, prompt, continuing }, signal);
    // It was told of no format, so its words must not be read as a role's reply.
    return { ...turn, text: "Copilot ended its turn." };
  };
}

// These come of how the team works, and would happen again.
const OF_THE_TEAM: ModelFault[] = ["context", "cut-off"];

/** Whether the provider or Copilot failed, which says nothing about a team. */
export function isOutage(error: unknown): boolean {
  if (error instanceof ModelFailure) return !OF_THE_TEAM.includes(error.fault);
  return hasCode(error, "copilot-failed");
}

/** A repository that holds the one commit `base`, and nothing that leads to a later one. */
function createSealedCheckout({ repo, checks }: EvalSetup, root: string, base: string): void {
  mkdirSync(root, { recursive: true });
  git(root, ["init", "--quiet", "--template=", `--object-format=${base.length > 40 ? "sha256" : "sha1"}`]);
  writeAlternates(join(root, ".git/objects"), [join(repo.commonDir, "objects")]);
  git(root, ["update-ref", "HEAD", base]);
  git(root, ["-c", `lfs.storage=${join(repo.commonDir, "lfs")}`, "read-tree", "-u", "--reset", base]);
  copySubmodules(repo.root, root);
  writeFileSync(join(root, ".git/shallow"), `${base}\n`);
  // Copies what that commit needs out of the borrowed store.
  git(root, ["-c", "pack.window=0", "repack", "-a", "-d", "-n", "--quiet"]);
  removeTree(join(root, ".git/objects/info/alternates"));
  dropSubmoduleHistories(root);
  const paths = untrackedMatching(repo.root, checks.copy).filter((path) => !existsSync(join(root, path)));
  for (const path of paths) copyRelocated(join(repo.root, path), join(root, path), [repo.root, root]);
}

function dropSubmoduleHistories(root: string): void {
  const listed = git(root, ["ls-files", "--stage", "-z"]);
  for (const [, path = ""] of listed.matchAll(/(?:^|\0)160000 \w+ \d\t([^\0]+)/g)) {
    if (!existsSync(join(root, path, ".git"))) continue;
    dropSubmoduleHistories(join(root, path));
    const [folder, old] = [join(root, path), join(root, ".git/submodule")];
    renameSync(join(folder, ".git"), old);
    git(folder, ["init", "--quiet", "--template="]);
    git(folder, ["fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", old, "HEAD"]);
    git(folder, ["reset", "--quiet", "FETCH_HEAD"]);
    removeTree(old);
  }
}
