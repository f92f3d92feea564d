import { existsSync } from "node:fs";
import { join } from "node:path";
import { blockersAbout, concern, concernsAbout } from "../checks/findings.ts";
import { type CheckResult, type Evidence, noEvidence } from "../checks/results.ts";
import { CommandShell } from "../checks/shell.ts";
import type { Purpose, TrialLog } from "../checks/trials/trial.ts";
import { reasonsAgainst } from "../checks/verdict/verdict.ts";
import { hasConflictMarkers, readFile, treeChanges } from "../git/trees.ts";
import { toArray, unique, without } from "../platform/collections.ts";
import { UserError } from "../platform/errors.ts";
import { failingPart } from "../platform/excerpt.ts";
import { CANNOT_START } from "../platform/execute.ts";
import { formatList } from "../platform/text.ts";
import { CheckoutNeeds } from "../workspace/dependencies.ts";
import type { PrivateCopy } from "../workspace/private-copy.ts";
import type { Veto } from "./journal/events.ts";
import type { Journal, NewEvent } from "./journal/journal.ts";
import { BASELINE } from "./journal/state.ts";
import type { CheckUi, Run, StoredRun } from "./run.ts";

// Ties the checker to a run: it journals every result, and adds what only a run can know.

type Assessor = StoredRun & Pick<Run, "settings" | "checker"> & { signal: AbortSignal; ui: CheckUi };

type Judged = StoredRun & Pick<Run, "settings" | "store">;

/** Runs the checks before any role can change a file. A red baseline is allowed. */
export async function runBaseline(run: Run): Promise<void> {
  const { journal, start, copy, checker, ui } = run;
  if (!copy || !checker || start.verify.length === 0 || journal.state.checks.byKey.has(BASELINE)) return;
  const { baseline: tree } = copy.workspace;
  const checks = await checker.baseline(tree, trialLog(run, BASELINE));
  keepDeciding(journal, BASELINE, tree, checks);
  for (const { command } of checks.filter(({ exitCode }) => exitCode === CANNOT_START))
    ui.warn(`This check cannot start, perhaps because its runner is not installed: ${command}`);
}

/** Finds out what can be known about the copy's files, and journals it under `key`. */
export async function gatherEvidence(run: Run, key: string, teamEdits: boolean): Promise<Evidence> {
  const { journal, start, copy } = run;
  const { language, parent } = start;
  const evidence = await run.assess(run, key);
  if (copy) {
    const leftOut = leftOutFiles(run, copy);
    // After a pass, a follow-up must add something of its own.
    const isUnchanged = evidence.tree === ((parent?.passed && parent.tree) || copy.workspace.baseline);
    evidence.concerns.push(
      ...LEFT_OUT.flatMap((kind) => concernsAbout(language, kind, leftOut[kind])),
      // A command may have made these in passing, so they are worth a look and not a round.
      ...concernsAbout(language, "ignored", leftOut.generated).map((each) => ({ ...each, isAdvisory: true })),
      ...(teamEdits && start.verify.length === 0 ? [concern(language, "noChecks")] : []),
      ...(teamEdits && isUnchanged ? [concern(language, "noChange")] : []),
    );
    evidence.blockers.push(...blockersAbout(language, "hookRefused", toArray(journal.state.checks.refusal)));
  }
  journal.record({ type: "weighed", key, ...evidence });
  refuseUnstartable(evidence, journal.state.checks.byKey.get(key) ?? []);
  return evidence;
}

/** As `assessTrees`, and the evidence is journaled. */
export async function judgeTrees(run: Assessor, key: string, base: string, tree: string): Promise<Evidence> {
  const evidence = await assessTrees(run, key, base, tree);
  run.journal.record({ type: "weighed", key, ...evidence });
  return evidence;
}

export async function assessCopy(run: Run, key: string): Promise<Evidence> {
  const [base, candidate] = [run.copy?.workspace.baseline, currentTree(run)];
  return base && candidate ? assessTrees(run, key, base, candidate) : noEvidence();
}

export async function assessTrees(run: Assessor, key: string, base: string, tree: string): Promise<Evidence> {
  const { journal, start, settings, checker } = run;
  if (!checker) throw new Error("A run with no copy has no trees to compare.");
  const policy = { ...settings, language: start.language };
  const { evidence, results } = await checker.assess(base, tree, policy, trialLog(run, key));
  journal.addSecrets(checker.secrets);
  keepDeciding(journal, key, tree, results);
  return evidence;
}

/** Roles are shown the results that decided, which may be those of an earlier turn or of a second try. */
function keepDeciding(journal: Journal, key: string, tree: string, checks: CheckResult[]): void {
  const known = journal.state.checks.byKey.get(key);
  if (checks.length > 0 && JSON.stringify(known) !== JSON.stringify(checks))
    journal.record({ type: "verified", key, tree, checks, reused: true, isRevised: known && true });
}

function trialLog({ journal, ui, signal }: Assessor, key: string): TrialLog {
  const keyOf = (purpose: Purpose): string =>
    purpose === "base" ? BASELINE : purpose === "candidate" ? key : purpose;
  return {
    signal,
    runsOn: (tree) => journal.state.checks.byTree.get(tree) ?? [],
    onCommand: (purpose, command) => ui.onActivity(keyOf(purpose), command),
    onResult({ purpose, isCached, ...result }) {
      const probe = keyOf(purpose) === purpose || undefined;
      journal.record({ type: "verified", key: keyOf(purpose), probe, isCached, ...result });
    },
  };
}

/** More rounds would not help: the check could not start before the team's work either. */
function refuseUnstartable({ checks }: Evidence, results: readonly CheckResult[]): void {
  const stuck = results[checks.findIndex(({ before, after }) => before === CANNOT_START && after === before)];
  if (!stuck) return;
  const message = `This check cannot start: ${stuck.command}\n${failingPart(stuck.output, 1000)}`;
  const hint =
    'Its runner seems to be missing. Install it and resume, or resume with --setup "<command>". For later runs, put the install command under `setup` in the config.';
  throw new UserError("cannot-check", message.trim(), hint);
}

/** What in the evidence forbids a pass. One task of a plan is not held to what only the whole work must meet. */
export function evidenceVetoes(run: Judged, evidence: Evidence, isWholeWork: boolean): Veto[] {
  const { start, settings, journal } = run;
  const [{ prove }, strict] = [start, start.strict && isWholeWork];
  const terms = { prove, strict, commits: settings.pr, isPart: !isWholeWork };
  const reasons = reasonsAgainst(evidence, terms);
  const read = (path: string): string => (evidence.tree && readFile(run.store, evidence.tree, path)) ?? "";
  const unmerged = [...journal.state.files.conflicts].filter((path) => hasConflictMarkers(read(path)));
  return [
    ...reasons.map(({ command, reason }): Veto => (command ? { command } : { reason })),
    ...(unmerged.length > 0 ? [{ reason: `<<<<<<< ${formatList(unmerged)}` }] : []),
  ];
}

/** Ends the walk. More rounds would only pay for failures that are not the team's. */
export class OldFailuresRemain extends Error {
  constructor(readonly evidence: Evidence) {
    super(evidence.blockers.map(({ message }) => message).join(" "));
  }
}

/** Work that has nothing against it but old failures is sent back once, in case those were its job. */
export function stopIfSentBack({ state }: Run, entry: string, evidence: Evidence): void {
  const earlier = [...state.turns.values()].filter((it) => it.entry !== entry && !it.task && it.answer);
  const wasSentBack = earlier.some((turn) => hasOnlyOldFailures(state.checks.evidence.get(turn.entry)));
  if (wasSentBack && hasOnlyOldFailures(evidence)) throw new OldFailuresRemain(evidence);
}

function hasOnlyOldFailures(evidence: Evidence | undefined): boolean {
  return unique(evidence?.blockers.map(({ code }) => code) ?? []).join() === "old-failures";
}

/** The copy's files as they are, which are journaled if they have changed. Undefined for a run with no copy. */
export function currentTree({ copy, journal }: Pick<Run, "copy" | "journal">): string | undefined {
  const tree = copy?.snapshot().tree;
  if (tree && tree !== journal.state.files.tree) journal.record({ type: "edited", tree });
  return tree;
}

/** Takes back a switch, a reset or a pull in the copy, and gives the events that say so. Edits stay. */
export function returnToStart(copy: PrivateCopy | undefined): NewEvent[] {
  const conflicts = copy?.returnToStart();
  if (!copy || !conflicts) return [];
  const text =
    "Git was used to move the private copy to another commit. That was taken back, and only the edits were kept. To move the work onto the current base, use `agent-patterns runs rebase`.";
  return [
    { type: "edited", tree: copy.snapshot().tree, conflicts, movedBack: true },
    { type: "noted", text },
  ];
}

const LEFT_OUT = ["nested", "unreadable", "ignored"] as const;
type LeftOut = (typeof LEFT_OUT)[number] | "generated";

/** Work in the copy that no commit can carry. An edit tool wrote the `ignored` files, and a command the `generated`. */
export function leftOutFiles({ state }: StoredRun, copy: PrivateCopy): Record<LeftOut, string[]> {
  const written = [...state.files.written];
  const snapshot = copy.latest ?? copy.snapshot();
  const { ignored, nested, unreadable } = snapshot;
  const isIgnored = (path: string): boolean =>
    ignored.some((entry) => entry === path || (entry.endsWith("/") && path.startsWith(entry)));
  const edited = written.filter((path) => isIgnored(path) && existsSync(join(copy.root, path)));
  return { nested, unreadable, ignored: edited, generated: without(copy.ignoredWork(snapshot), written) };
}

export const SETUP = "setup";

/** Makes the copy able to run the project. What that writes is no part of the work. */
export async function setUpCopy(run: Run): Promise<void> {
  const { journal, copy, checker, guard, ui } = run;
  if (!copy || !checker) return;
  const { store, dependencies } = checker.checkouts.source;
  const commands = without(new CheckoutNeeds(dependencies, copy.root).setup(), [...run.state.checks.setUp]);
  if (commands.length === 0) return;

  const before = currentTree(run) ?? "";
  // What it leaves running, such as a database, lasts as long as the run does.
  const place = { root: copy.root, env: guard.env, confinement: run.confinement };
  const onStart = (line: string): void => ui.onActivity(SETUP, line);
  const shell = new CommandShell(place, { ...checker.limits, signal: run.signal }, onStart);
  const failed = await shell.runUntilFailure(commands).finally(() => {
    const { tree, ignored } = copy.snapshot();
    const added = treeChanges(store, before, tree).flatMap(({ path, before }) => (before ? [] : path));
    const wrote = [...ignored, ...added];
    if (wrote.length > 0) journal.record({ type: "set-up", commands: [], wrote });
    copy.restore(before);
  });
  if (!failed) return journal.record({ type: "set-up", commands });
  const message = `The set-up failed with exit code ${failed.exitCode}: ${failed.command}\n${failingPart(failed.output, 4000)}`;
  const hint = "Fix the cause and resume, or change `setup` in the config and start a new run.";
  throw new UserError("setup-failed", message.trim(), hint);
}
