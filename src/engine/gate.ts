import type { Evidence } from "../journal/events.ts";
import { DONE, type Pattern } from "../patterns/pattern.ts";
import { UserError } from "../platform/errors.ts";
import { commitWork } from "./commit.ts";
import { concern } from "./evidence/concerns.ts";
import { evidenceVetoes, gatherEvidence } from "./evidence/evidence.ts";
import { checkFresh, fairly } from "./evidence/fresh.ts";
import { noteOfChecks } from "./prompts/notes.ts";
import type { Outcome, Run } from "./run.ts";
import { vetoText } from "./turns/vetoes.ts";
import type { Walk } from "./walk/state.ts";
import { walkPattern } from "./walk/walk.ts";

// A pass is about one tree. Whatever changes the files afterwards voids the verdict, and the pattern is
// walked again: that replays every other turn from the journal, and asks the judge anew.

const LAST_CHECK = "finally/verify";
const MOST_WALKS = 5;

/** Walks the pattern until it ends unresolved, or with a pass that stands for the files as they are. */
export async function walkToEnd(
  run: Run,
  pattern: Pattern,
  commits: boolean,
): Promise<{ walk: Walk; outcome: Outcome }> {
  for (let walks = 0; ; walks++) {
    const { walk, exit, answer } = await walkPattern(run, pattern);
    const unresolved = (reason?: string): Outcome => ({ status: "unresolved", reason });
    const ending = exit.target === DONE ? await confirmPass(walk, commits) : unresolved(exit.reason);
    if (ending !== "changed") return { walk, outcome: { ...ending, answer } };
    if (walks >= MOST_WALKS + run.journal.state.messages.length)
      return {
        walk,
        outcome: { ...unresolved("The files kept changing after the judge had passed them."), answer },
      };
  }
}

async function confirmPass(walk: Walk, commits: boolean): Promise<Outcome | "changed"> {
  const { run } = walk;
  const { start, settings, changes } = run;
  if (voidStaleVerdicts(walk)) return "changed";
  if (!walk.mayChange && !start.alwaysVerify) return { status: "passed" };

  const evidence = await finalEvidence(walk);
  const vetoes = evidenceVetoes(run, evidence, true);
  const isEmpty = settings.pr && evidence.concerns.some(({ code }) => code === "no-change");
  if (vetoes.length > 0 || isEmpty) {
    const [first] = vetoes;
    const reason = !first
      ? "The team changed nothing, so there is nothing for a draft PR."
      : "command" in first
        ? `The team finished, but this verify command fails: ${first.command}`
        : `The team finished, but its pass is vetoed. ${vetoText(vetoes)}`;
    return { status: "unresolved", reason, evidence };
  }
  const { tree } = evidence;
  const hasChanged = (): boolean => changes.look()?.tree !== tree;
  if (voidStaleVerdicts(walk) || hasChanged()) return "changed";
  if (!tree || !commits) return { status: "passed", evidence };

  const committed = await commitUnlessMixed(run, tree);
  if (hasChanged()) return "changed";
  if (!committed || committed.tree === tree) return { status: "passed", evidence };
  return checkCommit(run, evidence, tree, committed.tree);
}

/** A verdict is void once the files differ from those that it was about, or the person has said more. */
function voidStaleVerdicts({ run, verdicts }: Walk): boolean {
  const { journal, changes } = run;
  journal.refresh();
  const tree = verdicts.length > 0 ? changes.look()?.tree : undefined;
  const stale = verdicts.flatMap(({ entry, keys }) => {
    const turns = keys.map((key) => journal.state.turns.get(key));
    if (turns.some((turn) => turn?.tree !== tree)) return { key: entry, because: "files" as const };
    return turns.every((turn) => (turn?.heard ?? 0) < journal.state.messages.length)
      ? { key: entry, because: "person" as const }
      : [];
  });
  journal.record(...stale.map((each) => ({ type: "voided" as const, ...each })));
  return stale.length > 0;
}

/** Failing tests veto a pass even where the pattern has no judge after its last change. */
async function finalEvidence({ run, history, edits }: Walk): Promise<Evidence> {
  const tree = run.changes.look()?.tree;
  const { checks } = run.journal.state;
  if (checks.current && checks.current.tree === tree) return checks.current;
  const evidence = await gatherEvidence(run, LAST_CHECK, edits);
  history.push(...noteOfChecks(LAST_CHECK, checks.byKey.get(LAST_CHECK) ?? []));
  return evidence;
}

/** With no draft to make, work that holds something of the person's just stays uncommitted in its worktree. */
export async function commitUnlessMixed(run: Run, tree: string): ReturnType<typeof commitWork> {
  try {
    return await commitWork(run, tree);
  } catch (error) {
    if (run.settings.pr || !(error instanceof UserError) || error.code !== "mixed-work") throw error;
    run.journal.record({ type: "noted", text: error.message });
    return undefined;
  }
}

/** The commit lacks the person's own uncommitted files, which the checks had. So it is checked by itself. */
async function checkCommit(run: Run, evidence: Evidence, checked: string, tree: string): Promise<Outcome> {
  if (evidence.checks.length === 0) return { status: "passed", evidence: { ...evidence, tree } };
  const result = await fairly(run, await checkFresh(run, "the commit by itself", tree), checked);
  if (result === "succeeds") return { status: "passed", evidence: { ...evidence, tree } };
  const missing = run.checkout.changes(tree, checked).map(({ path }) => path);
  const added = concern(run, result === "fails" ? "needsPersons" : "draftUntried", missing);
  const status = result === "fails" ? "unresolved" : "passed";
  return {
    status,
    reason: result === "fails" ? added.message : undefined,
    evidence: { ...evidence, concerns: [...evidence.concerns, added] },
  };
}
