import type { Evidence } from "../checks/results.ts";
import type { Outcome, Run } from "./run.ts";

/** Ends the walk. More rounds would only pay for failures that are not the team's. */
export class OldFailuresRemain extends Error {
  readonly outcome: Outcome;

  constructor(evidence: Evidence) {
    super(evidence.blockers.map(({ message }) => message).join(" "));
    this.outcome = { status: "unresolved", reason: this.message, evidence };
  }
}

/** Work that has nothing against it but old failures is sent back once, in case those were its job. */
export function stopIfSentBack({ journal }: Run, entry: string, evidence: Evidence): void {
  const { checks, turns } = journal.state;
  const wasSentBack = [...turns.values()].some(
    (turn) =>
      turn.entry !== entry &&
      !turn.task &&
      turn.answer &&
      hasOnlyOldFailures(checks.evidence.get(turn.entry)),
  );
  if (wasSentBack && hasOnlyOldFailures(evidence)) throw new OldFailuresRemain(evidence);
}

function hasOnlyOldFailures(evidence: Evidence | undefined): boolean {
  return (
    Boolean(evidence?.blockers.length) &&
    evidence?.blockers.every(({ code }) => code === "old-failures") === true
  );
}
