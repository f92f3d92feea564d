// The one way to a run's copy, guard and host: for a start, a resume, a follow-up and an attempt alike.

import { setImmediate } from "node:timers/promises";
import { Checker, sourceFor } from "../checks/checker.ts";
import { type AgentHost, startAgents } from "../copilot/host.ts";
import { assessCopy, returnToStart } from "../engine/evidence.ts";
import type { Settings } from "../engine/journal/events.ts";
import { type NewEvent, RUN_VARIABLE } from "../engine/journal/journal.ts";
import type { RunState } from "../engine/journal/state.ts";
import { materialFolder } from "../engine/prompts/notes.ts";
import type { Run, StoredRun } from "../engine/run.ts";
import { stopRepetition } from "../engine/turns/repetition.ts";
import { changedPaths } from "../git/trees.ts";
import { installGuard } from "../guard/guard.ts";
import { openSandbox } from "../guard/sandbox.ts";
import { noteLaunch } from "../guard/variables.ts";
import { type Defer, withCleanup } from "../platform/async.ts";
import { compact, mapValues } from "../platform/collections.ts";
import { executor } from "../platform/execute.ts";
import { compile } from "../teams/patterns/compile.ts";
import { patternNamed } from "../teams/patterns/pattern.ts";
import type { CheckoutSource } from "../workspace/checkouts.ts";
import type { PrivateCopy } from "../workspace/private-copy.ts";
import { knownSecrets } from "../workspace/secrets.ts";
import { copiesFolder, isOrphanedCopy, removeCopy } from "../workspace/workspace.ts";
import { resumePoint, type StartingPoint } from "./carry.ts";
import { agentsWithShell, confineRoles, reachOf, refusingNewPrograms, withShell } from "./confine.ts";
import { type Ending, errorToEnding } from "./finish.ts";
import type { Runtime } from "./runtime.ts";
import { openCopy, runStore } from "./store.ts";
import { authorizer } from "./trust.ts";

/** A run that this process has claimed, and is about to drive. */
export interface Opening extends StoredRun {
  settings: Settings;
  /** What to journal as the run goes on: a new run's first facts, or the person's replies. */
  events?: NewEvent[];
  /** For a new run whose copy starts with more than its baseline. */
  point?: StartingPoint;
  /** For one of several attempts: the run that they belong to, and the others. */
  group?: { folder: string; siblings: RunState[] };
}

/** Its files are in place and its guard is up. No host has been started. */
export type OpenRun = Omit<Run, "agent">;

export function openRun(opening: Opening, runtime: Runtime, defer: Defer): OpenRun {
  const { repo, journal, state, settings, group, events = [] } = opening;
  const { env, ui, copies = copiesFolder(repo) } = runtime;
  const isNew = !state.start;
  const admitted = admit(opening, runtime);
  const point = isNew ? opening.point : resumePoint(opening, copies);
  const start = point ? { ...opening.start, workspace: point.workspace } : opening.start;
  const run = { repo, journal, state, start, settings, status: "running" } as const;
  const store = runStore(run);
  const source = start.workspace && sourceFor(store, start, env, settings.setup);
  const copy = source && openCopy(run, store, source.dependencies.copied);
  // A run that is refused leaves nothing.
  if (isNew && copy) defer(() => state.start ?? removeCopy(repo, copy.root));
  const filesEvents = copy ? placeFiles(copy, source, { ...opening, point }) : [];

  const root = copy?.root ?? start.origin;
  // The copy may be of a commit with other settings.
  runtime.host.check(root);
  // The group's folder, so that `once` holds across all attempts.
  const effects = (group ?? journal).folder;
  const launch = installGuard(root, { ...env, [RUN_VARIABLE]: effects }, start.ghAllow);
  defer(launch.dispose);
  const sandbox = openSandbox(launch, { repo, ...start }, settings.sandbox);
  const guard = { ...launch, env: copy ? copy.environment(source, launch.env) : launch.env };
  const confinement = sandbox && confineRoles(sandbox, guard, { store, copy, effects }, defer);
  const shells = agentsWithShell({ ...run, ...admitted, copy, sandbox }, runtime.host);
  const { head, baseline } = start.workspace ?? {};
  const base = { head, ownTree: start.isForeign || start.parent ? undefined : baseline };
  const options = { ...base, guard: launch, sandbox, timeoutMs: settings.turnTimeoutMs };
  const checker = source && new Checker(source, start, options);
  if (checker) defer(checker.checkouts.discard);
  journal.addSecrets(checker?.secrets ?? knownSecrets(start.origin));
  // The person has already watched an attempt's events, which are copied as `past`.
  journal.listener = (event) => event.past || ui.onEvent(event, journal);
  // `driven` comes before the rest, so that the time since the stop is not counted as spent.
  const started = isNew ? [{ ...start, type: "started" as const }] : [];
  const driven: NewEvent = { ...settings, type: "driven", sandboxed: Boolean(sandbox) };
  journal.record(...started, driven, ...filesEvents, ...events);
  const former = opening.start.workspace?.root;
  if (former && isOrphanedCopy(former)) removeCopy(repo, former);
  const services = { execute: executor(guard.env, confinement), assess: assessCopy, ui, signal: ui.signal };
  const limits = { guard, sandbox, confinement, shells, siblings: group?.siblings };
  return { ...run, ...admitted, ...services, ...limits, store, copy, checker, root };
}

/** Refuses a run that has no permission, or whose host cannot start. */
export function admit({ start, settings }: Opening, runtime: Runtime): Pick<Run, "catalog" | "authorize"> {
  const catalog = compile(start.specs);
  const authorize = authorizer(runtime, settings);
  if (!start.onlyChecks) authorize(patternNamed(catalog, start.pattern));
  runtime.host.check(start.origin);
  return { catalog, authorize };
}

/** Makes the copy if it is not there, and gives the events for what has become of its files. */
function placeFiles(copy: PrivateCopy, source: CheckoutSource, { state, point }: Opening): NewEvent[] {
  const { workspace } = copy;
  if (copy.exists) copy.reopen(source);
  if (copy.exists && !point) {
    const returned = returnToStart(copy);
    const [stopped, tree] = [state.stop?.tree ?? state.queued?.stoppedAt, copy.snapshot().tree];
    const outside = stopped ? changedPaths(source.store, stopped, tree) : [];
    return outside.length > 0 ? [...returned, { type: "edited", tree, outside }] : returned;
  }
  const { tree = state.files.tree ?? workspace.baseline, outside, conflicts } = point ?? {};
  if (copy.exists) copy.restart(source, tree);
  else copy.create(source, tree);
  return compact<NewEvent>([
    state.start && { type: "moved", workspace, delivered: (point ?? state.files).delivered },
    tree !== workspace.baseline && { type: "edited", tree, outside, conflicts },
  ]);
}

/** Gives `work` the run with its host started. When this returns, no process of the run is left. */
export function withHost(run: OpenRun, host: AgentHost, work: (it: Run) => Promise<Ending>): Promise<Ending> {
  const { journal, start, settings, guard, confinement, root: cwd, signal } = run;
  const { language, servers } = start;
  const agents = mapValues(start.agents, ({ file }, name) =>
    run.shells.has(name) ? withShell(name, file, language) : file,
  );
  return withCleanup((defer) => {
    noteLaunch(guard);
    const folders = { cwd, readable: materialFolder(guard), stateFolder: journal.folder };
    const setup = { ...settings, ...folders, reach: reachOf(run), confinement, language, servers, agents };
    const agent = startAgents(host, guard, setup, defer);
    return work({ ...run, agent: stopRepetition(refusingNewPrograms(run, agent)) });
  }).catch(async (error: unknown) => {
    // Ctrl-C also ends a program that we wait for, and we hear of its failure first.
    await setImmediate();
    return errorToEnding(signal.aborted ? signal.reason : error);
  });
}
