import { setMaxListeners } from "node:events";
import type { Evidence } from "../checks/results.ts";
import { resolveTree } from "../git/trees.ts";
import { hasCode, UserError } from "../platform/errors.ts";
import { canAct, DONE, type Pattern, patternNamed, type Role } from "../teams/patterns/pattern.ts";
import { CommitRefused } from "../workspace/commit.ts";
import { commitWork } from "./commit.ts";
import { resolvePendingEffects } from "./effects.ts";
import * as facts from "./evidence.ts";
import type { NewEvent } from "./journal/journal.ts";
import { noteOfChecks } from "./prompts/notes.ts";
import { type Outcome, type Run, withinRunTime } from "./run.ts";
import { vetoText } from "./turns/reply.ts";
import { answerTurn } from "./turns/turn.ts";
import { MAX_AT_ONCE, Walk } from "./walk/state.ts";
import { walkPattern } from "./walk/walk.ts";

// The person has to hear of these, whoever was speaking.
const STOPS = ["budget", "interrupted", "waiting", "in-doubt", "disk-full"];

/** Drives the run to its outcome. Any other stop is thrown, and driving again goes on from there. */
export function runEngine(given: Run): Promise<Outcome> {
  return withinRunTime(given, async (signal) => {
    setMaxListeners(2 * MAX_AT_ONCE, signal);
    const run = { ...given, signal };
    const pattern = patternNamed(run.catalog, run.start.pattern);
    if (run.start.onlyChecks) return wrapUp(run, await recheck(run));
    // Otherwise it waits for a team that needs it: a router may choose one that only reads.
    if (run.start.commitsUnresolved) await facts.setUpCopy(run);
    return wrapUp(run, await walkToOutcome(run, pattern));
  });
}

async function walkToOutcome(run: Run, pattern: Pattern): Promise<Outcome> {
  try {
    if (pattern.finally) {
      const [walk, outcome] = await walkToEnd(run, pattern, false);
      await takeFinalTurn(walk, pattern.finally, outcome);
      if (outcome.status !== "passed") return outcome;
    }
    // After a final role too, since the files may have changed while it spoke.
    return (await walkToEnd(run, pattern, true))[1];
  } catch (error) {
    if (error instanceof facts.OldFailuresRemain) return unresolved(error.message, error.evidence);
    throw error;
  }
}

async function takeFinalTurn(walk: Walk, role: Role, outcome: Outcome): Promise<void> {
  const key = `finally/${role.name}`;
  const place = { key, entry: key, role: role.name, agent: role.agent, step: "finally", round: 1 };
  try {
    await answerTurn(walk, { place, role, notes: walk.history, outcome, evidence: outcome.evidence });
  } catch (error) {
    // A failed Scribe turn must not fail the run.
    if (canAct(role)) throw error;
    noteFailure(walk.run, error, `The record has no account by ${role.name}. `);
  }
}

function noteFailure({ journal }: Run, error: unknown, opening = ""): void {
  if (!(error instanceof UserError) || STOPS.includes(error.code)) throw error;
  journal.record({ type: "noted", text: opening + error.message });
}

/** Under `--worktree` unresolved work is committed too, so that its branch shows it. A secret never is. */
async function wrapUp(run: Run, outcome: Outcome): Promise<Outcome> {
  await resolvePendingEffects(run);
  const { start, copy, checker } = run;
  const candidate = outcome.status === "unresolved" && start.commitsUnresolved && facts.currentTree(run);
  if (!candidate || !copy || !checker) return outcome;
  const secrets = await checker.findSecrets(copy.workspace.baseline, candidate, start.language);
  if (secrets.length === 0) await commitWork(run, candidate).catch((error) => noteFailure(run, error));
  return outcome;
}

// A pass is about one tree. Whatever changes the files afterwards voids the verdict, and the pattern is
// walked again: that replays every other turn from the journal, and asks the judge anew.

const LAST_CHECK = "finally/verify";
const COMMIT_CHECK = "finally/commit";
const MAX_WALKS = 5;

/** Walks the pattern until it ends unresolved, or with a pass that stands for the files as they are. */
async function walkToEnd(run: Run, pattern: Pattern, isLast: boolean): Promise<[Walk, Outcome]> {
  for (let walks = 0; ; walks++) {
    const walk = new Walk(run);
    const { answer, ...exit } = await walkPattern(walk, pattern);
    const ending = exit.target === DONE ? await confirmPass(walk, isLast) : unresolved(exit.reason);
    if (ending !== "changed") return [walk, { answer, ...ending }];
    if (walks >= MAX_WALKS + run.state.messages.length)
      return [walk, { ...unresolved("The files kept changing after the judge had passed them."), answer }];
  }
}

async function confirmPass(walk: Walk, isLast: boolean): Promise<Outcome | "changed"> {
  const { run } = walk;
  const { start, settings, journal, copy } = run;
  const found = facts.currentTree(run);
  if (voidStaleVerdicts(walk, found)) return "changed";
  const reviewed = walk.mayChange ? undefined : walk.reviewed;
  // A review has done its job whatever it finds, unless the person has set terms.
  if (!walk.mayChange && !start.alwaysVerify && !(reviewed && start.prove))
    return { status: "passed", evidence: reviewed };

  const known = journal.state.checks.current;
  const evidence = reviewed ?? (await finalEvidence(walk, found));
  const vetoes = facts.evidenceVetoes(run, evidence, true);
  const { wasMovedBack } = journal.state.files;
  const isEmpty = (settings.pr || wasMovedBack) && evidence.concerns.some(({ code }) => code === "no-change");
  const [veto] = vetoes;
  if (veto && "command" in veto)
    return unresolved(`The team finished, but this verify command fails: ${veto.command}`, evidence);
  // The author's report would claim what was undone.
  const report = isEmpty && wasMovedBack && { answer: undefined };
  const undone = "All that the team did was a rebase or a switch, and that was taken back.";
  const refusal = veto ? `The team finished, but its pass is vetoed. ${vetoText(vetoes)}` : report && undone;
  if (refusal) return { ...unresolved(refusal, evidence), ...report };
  // As when the person has agreed that there is no bug. The team's answer is then the result.
  const isAgreed =
    !start.parent?.work && (journal.state.messages.length > 0 || journal.state.lastTurn(({ told }) => told));
  if (isEmpty && isAgreed) return { status: "passed", evidence };
  if (isEmpty) return unresolved("The team changed nothing, so there is nothing for a draft PR.", evidence);
  if (reviewed) return { status: "passed", evidence };
  const { tree } = evidence;
  const hasChanged = (): boolean => facts.currentTree(run) !== tree;
  // The evidence may be new, and its checks take time.
  if ((evidence !== known && hasChanged()) || voidStaleVerdicts(walk, tree)) return "changed";
  const commits = copy?.workspace.ending === "branch" || settings.pr || journal.state.files.requestedDraft;
  if (!tree || !isLast || !commits) return { status: "passed", evidence };

  const committed = await commitWork(run, tree).catch((error) => {
    if (error instanceof CommitRefused && sendBack(walk, tree, error)) return "changed" as const;
    // A role's request for a draft must not fail work that is good for the person's files.
    if (settings.pr || !hasCode(error, "mixed-work")) throw error;
    return void journal.record({ type: "noted", text: error.message });
  });
  if (committed === "changed") return committed;
  if (committed && committed.tree !== committed.from && hasChanged()) return "changed";
  if (!committed || committed.tree === tree) return { status: "passed", evidence };
  // The commit lacks the person's uncommitted files, which the checks had. So it is checked by itself.
  const parent = resolveTree(run.store, committed.parent);
  const alone = await facts.judgeTrees(run, COMMIT_CHECK, parent, committed.tree);
  const against = vetoText(facts.evidenceVetoes(run, alone, true));
  const reason = `The work passes beside your uncommitted files, but not as a commit without them. ${against}`;
  return against ? unresolved(reason, evidence) : { status: "passed", evidence };
}

/** What a pre-commit hook finds is the author's to fix. Once it has refused the same files twice, it is the person's. */
function sendBack({ run: { journal }, verdicts }: Walk, tree: string, refusal: CommitRefused): boolean {
  if (!refusal.isAboutFiles || verdicts.length === 0 || journal.state.checks.refusedTrees.has(tree))
    return false;
  const voided = verdicts.map(({ entry: key }): NewEvent => ({ type: "voided", key, because: "files" }));
  journal.record({ type: "refused", tree, text: refusal.complaint || "exit 1" }, ...voided);
  return true;
}

function unresolved(reason?: string, evidence?: Evidence): Outcome {
  return { status: "unresolved", reason, ...(evidence && { evidence }) };
}

/** A verdict is void once the files differ from those that it was about, or the person has said more. */
function voidStaleVerdicts({ run: { journal }, verdicts }: Walk, tree: string | undefined): boolean {
  journal.refresh();
  const stale = verdicts.flatMap(({ entry: key, keys }): NewEvent[] => {
    const turns = keys.map((each) => journal.state.turns.get(each));
    if (turns.some((turn) => turn?.tree !== tree)) return [{ type: "voided", key, because: "files" }];
    const isUnheard = turns.every((turn) => (turn?.heard ?? 0) < journal.state.messages.length);
    return isUnheard ? [{ type: "voided", key, because: "person" }] : [];
  });
  journal.record(...stale);
  return stale.length > 0;
}

/** Failing tests veto a pass even where the pattern has no judge after its last change. */
async function finalEvidence({ run, history, edits }: Walk, tree: string | undefined): Promise<Evidence> {
  const { checks } = run.state;
  if (checks.current && checks.current.tree === tree) return checks.current;
  const evidence = await facts.gatherEvidence(run, LAST_CHECK, edits);
  history.push(...noteOfChecks(LAST_CHECK, checks.byKey.get(LAST_CHECK) ?? [], evidence));
  return evidence;
}

/** After a rebase with no conflict, the judge's verdict on the change stands, and the checks have to pass anew. */
async function recheck(run: Run): Promise<Outcome> {
  const { start, copy } = run;
  await facts.runBaseline(run);
  for (let tries = 1; ; tries++) {
    const evidence = await facts.gatherEvidence(run, "rebase", true);
    const vetoes = facts.evidenceVetoes(run, evidence, true);
    if (vetoes.length > 0)
      return unresolved(`The work does not pass on the current base. ${vetoText(vetoes)}`, evidence);
    if (!start.parent?.passed)
      return unresolved("The work is on the current base, but no judge has passed it.", evidence);
    if (evidence.tree && copy?.workspace.ending === "branch") await commitWork(run, evidence.tree);
    if (facts.currentTree(run) === evidence.tree) return { status: "passed", evidence };
    if (tries === MAX_WALKS) return unresolved("A commit hook kept changing the files.", evidence);
  }
}
