import { pathMatcher } from "../../evidence/globs.ts";
import { allSucceed, BASELINE } from "../../journal/checks-state.ts";
import type { Evidence, Veto } from "../../journal/events.ts";
import { isWork } from "../../journal/files-state.ts";
import { someOf } from "../../platform/text.ts";
import type { Run } from "../run.ts";
import { runChecks } from "./checks.ts";
import { concern } from "./concerns.ts";
import { findLeftOut, touchedIgnored } from "./left-out.ts";
import { weighTests } from "./tests.ts";

/** Finds out what can be known about the files as they are, and journals it under `key`. */
export async function gatherEvidence(run: Run, key: string, teamEdits: boolean): Promise<Evidence> {
  const { journal, start, changes: tracker } = run;
  const results = await runChecks(run, key);
  const { byKey, flaky } = journal.state.checks;
  const baseline = byKey.get(BASELINE);
  const checks = results.map(({ command, exitCode }, index) => ({
    command,
    before: baseline?.[index]?.exitCode ?? null,
    after: exitCode,
  }));
  const now = tracker.look();
  const evidence: Evidence = { tree: now?.tree, checks, proven: null, concerns: [], protected: [] };

  if (now) {
    const changes = tracker.ofTeam(now.tree);
    const isGreen = allSucceed(results);
    const imported = [...journal.state.files.imported].filter((path) => differs(run, now.tree, path));
    const paths = [
      ...new Set([...changes.map(({ path }) => path), ...imported, ...touchedIgnored(run, now)]),
    ];
    evidence.protected = paths.filter(pathMatcher(start.protect ?? []));
    if (checks.length > 0) Object.assign(evidence, await weighTests(run, now.tree, changes, isGreen));
    evidence.concerns.push(...(await findLeftOut(run, now, isGreen)));
    // After a pass, a follow-up must add something of its own.
    const added = start.parent?.passed
      ? tracker.ofTeam(now.tree, start.parent.tree).filter(({ path }) => isWork(journal.state.files, path))
      : changes;
    if (teamEdits && checks.length === 0) evidence.concerns.push(concern(run, "noChecks"));
    if (teamEdits && added.length === 0) evidence.concerns.push(concern(run, "noChange"));
    if (flaky.size > 0) evidence.concerns.push(concern(run, "flaky", [...flaky]));
  }
  journal.record({ type: "weighed", key, ...evidence });
  return evidence;
}

function differs({ checkout }: Run, tree: string, path: string): boolean {
  return checkout.read(tree, path) !== checkout.read(checkout.workspace.baseline ?? tree, path);
}

/** What in the evidence forbids a pass. One task of a plan is not held to what only the whole work must meet. */
export function evidenceVetoes({ start, settings }: Run, evidence: Evidence, isWholeWork: boolean): Veto[] {
  const failing = evidence.checks.filter(({ after }) => after !== 0).map(({ command }) => ({ command }));
  const leftOut = evidence.concerns.filter(({ code }) => code === "left-out" && settings.pr);
  const isUnproven =
    start.prove && isWholeWork && evidence.tree && failing.length === 0 && evidence.proven !== true;
  const reasons = [
    ...(evidence.protected.length > 0 ? [`protect: ${someOf(evidence.protected)}`] : []),
    ...leftOut.map(({ message }) => `left-out: ${message}`),
    ...(isUnproven ? [`--prove: proven = ${evidence.proven}`] : []),
  ];
  return [...failing, ...reasons.map((reason) => ({ reason }))];
}
