import { assess } from "../evidence/assess.ts";
import { CheckRunner, type Purpose } from "../evidence/check-runner.ts";
import { concern, concernsAbout } from "../evidence/concerns.ts";
import { type CheckResult, type Evidence, noEvidence } from "../evidence/results.ts";
import { hasConflictMarkers } from "../git/merge.ts";
import { readFile } from "../git/trees.ts";
import { BASELINE } from "../journal/checks-state.ts";
import type { Veto } from "../journal/events.ts";
import { UserError } from "../platform/errors.ts";
import { failingPart } from "../platform/excerpt.ts";
import { CANNOT_START } from "../platform/execute.ts";
import { someOf } from "../platform/text.ts";
import type { Checkouts } from "../workspace/checkouts.ts";
import { limitsOf } from "./budget.ts";
import { currentTree, leftOutOf } from "./files.ts";
import type { Run } from "./run.ts";
import type { RunUi } from "./ui.ts";

// Ties evidence to a run: it journals every result, and adds what only a run can know.

type Assessor = Pick<Run, "journal" | "start" | "settings" | "checkouts" | "secrets" | "signal"> & {
  ui: Pick<RunUi, "onActivity">;
};

/** Runs the checks before any role can change a file. A red baseline is allowed. */
export async function runBaseline(run: Run): Promise<void> {
  const { journal, start, copy, checkouts, ui } = run;
  if (!copy || !checkouts || start.verify.length === 0 || journal.state.checks.byKey.has(BASELINE)) return;
  const { baseline: tree } = copy.workspace;
  const checks = await runnerFor(run, checkouts, BASELINE).results({
    tree,
    commands: start.verify,
    purpose: "base",
  });
  if (!journal.state.checks.byKey.has(BASELINE))
    journal.record({ type: "verified", key: BASELINE, tree, checks, reused: true });
  for (const { command } of checks.filter(({ exitCode }) => exitCode === CANNOT_START))
    ui.warn(`This check cannot start, perhaps because its runner is not installed: ${command}`);
}

/** Finds out what can be known about the copy's files, and journals it under `key`. */
export async function gatherEvidence(run: Run, key: string, teamEdits: boolean): Promise<Evidence> {
  const { journal, start, copy } = run;
  const { language, parent } = start;
  const evidence = await run.assess(run, key);
  if (copy) {
    const leftOut = leftOutOf(run, copy.root, copy.snapshot());
    // After a pass, a follow-up must add something of its own.
    const isUnchanged = evidence.tree === ((parent?.passed && parent.tree) || copy.workspace.baseline);
    evidence.concerns.push(
      ...(["nested", "unreadable", "ignored"] as const).flatMap((kind) =>
        concernsAbout(language, kind, leftOut[kind]),
      ),
      ...(teamEdits && start.verify.length === 0 ? [concern(language, "noChecks")] : []),
      ...(teamEdits && isUnchanged ? [concern(language, "noChange")] : []),
    );
  }
  journal.record({ type: "weighed", key, ...evidence });
  refuseUnstartable(evidence, journal.state.checks.byKey.get(key) ?? []);
  return evidence;
}

/** The evidence for the change that a review is about. A resumed review keeps it. */
export async function reviewEvidence(
  run: Run,
  key: string,
  base: string,
  candidate: string,
): Promise<Evidence> {
  const known = run.journal.state.checks.evidence.get(key);
  if (known) return known;
  const evidence = await assessTrees(run, key, base, candidate);
  run.journal.record({ type: "weighed", key, ...evidence });
  return evidence;
}

export async function assessCopy(run: Run, key: string): Promise<Evidence> {
  const [base, candidate] = [run.copy?.workspace.baseline, currentTree(run)];
  return base && candidate ? assessTrees(run, key, base, candidate) : noEvidence();
}

export async function assessTrees(
  run: Assessor,
  key: string,
  base: string,
  candidate: string,
): Promise<Evidence> {
  const { journal, start, checkouts, secrets } = run;
  if (!checkouts) throw new Error("A run with no copy has no trees to compare.");
  const { byTree, byKey } = journal.state.checks;
  const { verify, tests, protect, language } = start;
  const { allowFailing, allowTestChanges } = run.settings;
  const checks = { verify, tests, protect, secrets, language, allowFailing, allowTestChanges };
  const evidence = await assess({ base, candidate, checks }, runnerFor(run, checkouts, key));
  const results = byTree.get(candidate)?.at(-1);
  if (results && byKey.get(key) !== results)
    journal.record({ type: "verified", key, tree: candidate, checks: results, reused: true });
  return evidence;
}

function runnerFor(run: Assessor, checkouts: Checkouts, key: string): CheckRunner {
  const { journal, ui } = run;
  const keyOf = (purpose: Purpose): string =>
    purpose === "base" ? BASELINE : purpose === "candidate" ? key : purpose;
  return new CheckRunner(checkouts, limitsOf(run), {
    runsOn: (tree) => journal.state.checks.byTree.get(tree) ?? [],
    onCommand: (purpose, command) => ui.onActivity(keyOf(purpose), command),
    onResult: ({ purpose, ...result }) =>
      journal.record({
        type: "verified",
        key: keyOf(purpose),
        probe: keyOf(purpose) === purpose || undefined,
        ...result,
      }),
  });
}

/** More rounds would not help: the check could not start before the team's work either. */
function refuseUnstartable({ checks }: Evidence, results: readonly CheckResult[]): void {
  const stuck = results.find(
    (_, index) => checks[index]?.before === CANNOT_START && checks[index].after === CANNOT_START,
  );
  if (!stuck) return;
  throw new UserError({
    code: "cannot-check",
    message: `This check cannot start: ${stuck.command}\n${failingPart(stuck.output, 1000)}`.trim(),
    hint: 'Its runner seems to be missing. Install it and resume, or resume with --setup "<command>". For later runs, put the install command under `setup` in the config.',
  });
}

/** What in the evidence forbids a pass. One task of a plan is not held to what only the whole work must meet. */
export function evidenceVetoes(
  run: Pick<Run, "start" | "settings" | "journal" | "store">,
  evidence: Evidence,
  isWholeWork: boolean,
): Veto[] {
  const { start, settings, journal } = run;
  // A later task may be the one that fixes an old failure.
  const failing = evidence.blockers
    .filter(({ code }) => isWholeWork || code !== "old-failures")
    .map(({ command, message }): Veto => (command ? { command } : { reason: message }));
  const stopping = evidence.concerns.filter(
    ({ code }) => code === "secret" || (code === "left-out" && settings.pr),
  );
  const isUnproven =
    start.prove && isWholeWork && evidence.tree && failing.length === 0 && evidence.proven !== true;
  const unmerged = [...journal.state.files.conflicts].filter(
    (path) => evidence.tree && hasConflictMarkers(readFile(run.store, evidence.tree, path) ?? ""),
  );
  const reasons = [
    ...(evidence.protected.length > 0 ? [`protect: ${someOf(evidence.protected)}`] : []),
    ...stopping.map(({ code, message }) => `${code}: ${message}`),
    ...(unmerged.length > 0 ? [`<<<<<<< ${someOf(unmerged)}`] : []),
    ...(isUnproven ? [`--prove: proven = ${evidence.proven}`] : []),
  ];
  return [...failing, ...reasons.map((reason) => ({ reason }))];
}
