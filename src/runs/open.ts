import { Checker, sourceFor } from "../checks/checker.ts";
import { returnToStart } from "../engine/files.ts";
import type { Run } from "../engine/run.ts";
import { openRepo, type Repo } from "../git/repo.ts";
import { ignoredPaths } from "../git/status.ts";
import { changedPaths } from "../git/trees.ts";
import type { Guard } from "../guard/guard.ts";
import { prepareLaunch } from "../hosts/launch.ts";
import type { RunStart, Settings } from "../journal/events.ts";
import type { Journal, NewEvent } from "../journal/journal.ts";
import type { RunState } from "../journal/state.ts";
import { RUN_VARIABLE } from "../journal/variable.ts";
import { compile } from "../patterns/compile.ts";
import { patternNamed } from "../patterns/pattern.ts";
import type { Defer } from "../platform/cleanup.ts";
import type { CheckoutSource } from "../workspace/checkouts.ts";
import { isOrphanedCopy, type PrivateCopy, removeCopy } from "../workspace/private-copy.ts";
import { knownSecrets } from "../workspace/secrets.ts";
import { copiesFolder } from "../workspace/workspace.ts";
import { newStartingPoint } from "./catch-up.ts";
import { copyOf, storeOf } from "./files.ts";
import { authorizer } from "./permission.ts";
import type { Runtime } from "./runtime.ts";
import type { StartingPoint } from "./starting-point.ts";

/** A run that this process has claimed, with its files in place and its guard up. No host has been started. */
export type OpenRun = Omit<Run, "guard" | "agent" | "execute" | "assess" | "ui" | "signal"> & {
  guard: Guard;
};

export interface Opening {
  journal: Journal;
  start: RunStart;
  settings: Settings;
  /** What to journal as the run goes on: a new run's first facts, or the person's replies. */
  events?: NewEvent[];
  /** For a new run whose copy starts with more than its baseline. */
  files?: StartingPoint;
  /** For one of several attempts: the run that they belong to, and the others. */
  owner?: { journal: Journal; siblings: RunState[] };
}

/** The one way to a run's journal, copy and guard: for a start, a resume, a follow-up and an attempt alike. */
export function openRun(repo: Repo, opening: Opening, runtime: Runtime, defer: Defer): OpenRun {
  const { journal, settings, owner } = opening;
  const { env, host, ui } = runtime;
  const isNew = !journal.state.start;
  const { catalog, authorize } = admit(opening, runtime);

  const origin = opening.start.origin === repo.root ? repo : openRepo(opening.start.origin);
  const moved = isNew ? opening.files : newStartingPoint(origin, opening, copiesOf(origin, runtime));
  const start = moved ? { ...opening.start, workspace: moved.workspace } : opening.start;
  const store = storeOf({ start, journal }, origin);
  const source = start.workspace && sourceFor(store, start, env, settings.setup);
  const copy = copyOf({ start, journal }, store, source?.dependencies.copied);

  // A run that is refused leaves nothing.
  if (isNew && copy) defer(() => journal.state.start ?? removeCopy(origin, copy.root));
  const filesEvents = copy && source ? placeFiles(copy, source, journal, moved) : [];

  // With the owner's folder, so that `once` holds across all attempts.
  const outer = { ...env, [RUN_VARIABLE]: (owner?.journal ?? journal).folder };
  const root = copy?.root ?? origin.root;
  const launch = prepareLaunch(host, root, outer, defer, start.ghAllow);
  const guard = { ...launch, env: copy && source ? copy.environment(source, launch.env) : launch.env };
  const options = { guard: launch, head: start.workspace?.head, timeoutMs: settings.turnTimeoutMs };
  const checker = source && new Checker(source, start, options);
  const secrets = checker?.secrets ?? knownSecrets(origin.root, ignoredPaths(origin.root), env);
  journal.addSecrets(secrets.map(({ value }) => value));
  journal.listener = (event) => ui.onEvent(event, journal);
  // `driven` comes before the rest, so that the time since the stop is not counted as spent.
  journal.record(
    ...(isNew ? [{ type: "started" as const, ...start }] : []),
    { ...settings, type: "driven" },
    ...filesEvents,
    ...(opening.events ?? []),
  );
  const former = opening.start.workspace?.root;
  if (former && isOrphanedCopy(former)) removeCopy(origin, former);

  return {
    journal,
    start,
    settings,
    catalog,
    store,
    copy,
    checker,
    root,
    guard,
    authorize,
    siblings: owner?.siblings,
  };
}

/** Refuses a run that has no permission, or whose host cannot start. */
export function admit({ start, settings }: Opening, runtime: Runtime): Pick<Run, "catalog" | "authorize"> {
  const catalog = compile(start.specs);
  const authorize = authorizer(runtime, catalog, settings);
  if (!start.onlyChecks) authorize(patternNamed(catalog, start.pattern));
  runtime.host.check(start.origin);
  return { catalog, authorize };
}

/** Makes the copy if it is not there, and gives the events for what has become of its files. */
function placeFiles(
  copy: PrivateCopy,
  source: CheckoutSource,
  { state }: Journal,
  point?: StartingPoint,
): NewEvent[] {
  const { workspace } = copy;
  if (copy.exists) copy.reopen(source);
  if (copy.exists && !point) {
    const returned = returnToStart(copy);
    const [stopped, now] = [state.stop?.tree ?? state.queued?.stoppedAt, copy.snapshot().tree];
    const outside = stopped ? changedPaths(source.store, stopped, now) : [];
    return [...returned, ...(outside.length > 0 ? [{ type: "edited" as const, tree: now, outside }] : [])];
  }
  const { tree = state.files.tree ?? workspace.baseline, outside, conflicts } = point ?? {};
  if (copy.exists) copy.restart(source, tree);
  else copy.create(source, tree);
  return [
    ...(state.start
      ? [{ type: "moved" as const, workspace, delivered: (point ?? state.files).delivered }]
      : []),
    ...(tree === workspace.baseline ? [] : [{ type: "edited" as const, tree, outside, conflicts }]),
  ];
}

export function copiesOf(repo: Repo, { copies, env }: Pick<Runtime, "copies" | "env">): string {
  return copies ?? copiesFolder(repo, env);
}
