import { Checker, sourceFor } from "../checks/checker.ts";
import { concern } from "../checks/findings.ts";
import type { Evidence } from "../checks/results.ts";
import { assessTrees, evidenceVetoes } from "../engine/evidence.ts";
import type { RunUi } from "../engine/ui.ts";
import { changedPaths } from "../git/trees.ts";
import { guardCommands } from "../guard/guard.ts";
import type { Veto } from "../journal/events.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { DEFAULT_SETTINGS } from "../runs/request.ts";
import { type Session, treeOfSession } from "./session.ts";

export interface Weighed {
  evidence: Evidence;
  /** The key under which the journal has the results of its checks. */
  key: string;
}

export function evidenceKey(base: string, tree: string): string {
  return `${base.slice(0, 10)}..${tree.slice(0, 10)}`;
}

/** The evidence for a change in the session. It is gathered once for each pair of trees. */
export function findingsOf(
  session: Session,
  base: string,
  tree: string,
  ui: Pick<RunUi, "signal" | "onActivity">,
  env: NodeJS.ProcessEnv,
): Promise<Weighed> {
  const { journal, start, store, isTrusted } = session;
  const key = evidenceKey(base, tree);
  return withCleanup(async (defer) => {
    const known = journal.state.checks.evidence.get(key);
    if (known) return { evidence: known, key };

    const verify = isTrusted ? start.verify : [];
    const guard = guardCommands(start.origin, env, defer);
    const checks = { ...start, verify };
    const options = { guard, head: start.head, timeoutMs: DEFAULT_SETTINGS.turnTimeoutMs };
    const checker = new Checker(sourceFor(store, checks, env), checks, options);
    journal.addSecrets(checker.secrets.map(({ value }) => value));
    const run = { journal, start: checks, settings: DEFAULT_SETTINGS, checker, signal: ui.signal, ui };
    const evidence = await assessTrees(run, key, base, tree);
    if (verify.length === 0) evidence.concerns.push(concern(start.language, "noChecks"));
    journal.record({ type: "weighed", key, ...evidence });
    return { evidence, key };
  });
}

/** The team's change so far, with its evidence. Undefined if no file has changed. */
export async function findingsOfWork(
  session: Session,
  ui: Pick<RunUi, "signal" | "onActivity">,
  env: NodeJS.ProcessEnv,
): Promise<(Weighed & { base: string; tree: string }) | undefined> {
  const base = session.start.workspace?.baseline;
  const tree = base && treeOfSession(session);
  if (!base || !tree || tree === base) return undefined;
  const findings = await findingsOf(session, base, tree, ui, env);
  // The checks have just shown which new files are only their output.
  const { byproducts } = session.journal.state.files;
  const holdsOutput = changedPaths(session.store, base, tree).some((path) => byproducts.has(path));
  return holdsOutput && treeOfSession(session) !== tree
    ? findingsOfWork(session, ui, env)
    : { ...findings, base, tree };
}

export function vetoesOf({ start, journal, store }: Session, evidence: Evidence): Veto[] {
  return evidenceVetoes({ start, journal, store, settings: DEFAULT_SETTINGS }, evidence, true);
}
