import type { TrialLog } from "../checks/checker.ts";
import { concern, concernsAbout } from "../checks/findings.ts";
import { type CheckResult, type Evidence, noEvidence } from "../checks/results.ts";
import type { Purpose } from "../checks/trials/trial.ts";
import { reasonsAgainst } from "../checks/verdict.ts";
import { hasConflictMarkers } from "../git/merge.ts";
import { readFile } from "../git/trees.ts";
import { BASELINE } from "../journal/checks-state.ts";
import type { Veto } from "../journal/events.ts";
import type { Journal } from "../journal/journal.ts";
import { UserError } from "../platform/errors.ts";
import { failingPart } from "../platform/excerpt.ts";
import { CANNOT_START } from "../platform/execute.ts";
import { someOf } from "../platform/text.ts";
import { currentTree, leftOutOf } from "./files.ts";
import type { Run } from "./run.ts";
import type { RunUi } from "./ui.ts";

// Ties the checker to a run: it journals every result, and adds what only a run can know.

type Assessor = Pick<Run, "journal" | "start" | "settings" | "checker" | "signal"> & {
  ui: Pick<RunUi, "onActivity">;
};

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
    const leftOut = leftOutOf(run, copy, copy.snapshot());
    // After a pass, a follow-up must add something of its own.
    const isUnchanged = evidence.tree === ((parent?.passed && parent.tree) || copy.workspace.baseline);
    evidence.concerns.push(
      ...(["nested", "unreadable", "ignored"] as const).flatMap((kind) =>
        concernsAbout(language, kind, leftOut[kind]),
      ),
      // A command may have made these in passing, so they are worth a look and not a round.
      ...concernsAbout(language, "ignored", leftOut.generated).map((each) => ({ ...each, isAdvisory: true })),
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
  const { journal, start, settings, checker } = run;
  if (!checker) throw new Error("A run with no copy has no trees to compare.");
  const policy = { ...settings, language: start.language };
  const { evidence, results } = await checker.assess(base, candidate, policy, trialLog(run, key));
  journal.addSecrets(checker.secrets.map(({ value }) => value));
  keepDeciding(journal, key, candidate, results);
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
    onResult: ({ purpose, ...result }) =>
      journal.record({
        type: "verified",
        key: keyOf(purpose),
        probe: keyOf(purpose) === purpose || undefined,
        ...result,
      }),
  };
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
  const reasons = reasonsAgainst(evidence, {
    prove: start.prove,
    commits: settings.pr,
    isPart: !isWholeWork,
  });
  const unmerged = [...journal.state.files.conflicts].filter(
    (path) => evidence.tree && hasConflictMarkers(readFile(run.store, evidence.tree, path) ?? ""),
  );
  return [
    ...reasons.map(({ command, reason }): Veto => (command ? { command } : { reason })),
    ...(unmerged.length > 0 ? [{ reason: `<<<<<<< ${someOf(unmerged)}` }] : []),
  ];
}
