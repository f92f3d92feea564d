import type { Evidence } from "../checks/results.ts";
import { treeOf } from "../git/trees.ts";
import type { Committed } from "../journal/events.ts";
import { DONE, type Pattern } from "../patterns/pattern.ts";
import { UserError } from "../platform/errors.ts";
import { commitWork } from "./commit.ts";
import { assessTrees, evidenceVetoes, gatherEvidence } from "./evidence.ts";
import { currentTree } from "./files.ts";
import { noteOfChecks } from "./prompts/notes.ts";
import type { Outcome, Run } from "./run.ts";
import { vetoText } from "./turns/vetoes.ts";
import type { Walk } from "./walk/state.ts";
import { walkPattern } from "./walk/walk.ts";

// A pass is about one tree. Whatever changes the files afterwards voids the verdict, and the pattern is
// walked again: that replays every other turn from the journal, and asks the judge anew.

const LAST_CHECK = "finally/verify";
const COMMIT_CHECK = "finally/commit";
const MOST_WALKS = 5;

/** Walks the pattern until it ends unresolved, or with a pass that stands for the files as they are. */
export async function walkToEnd(
  run: Run,
  pattern: Pattern,
  isLast: boolean,
): Promise<{ walk: Walk; outcome: Outcome }> {
  for (let walks = 0; ; walks++) {
    const { walk, exit, answer } = await walkPattern(run, pattern);
    const unresolved = (reason?: string): Outcome => ({ status: "unresolved", reason });
    const ending = exit.target === DONE ? await confirmPass(walk, isLast) : unresolved(exit.reason);
    if (ending !== "changed") return { walk, outcome: { answer, ...ending } };
    if (walks >= MOST_WALKS + run.journal.state.messages.length)
      return {
        walk,
        outcome: { ...unresolved("The files kept changing after the judge had passed them."), answer },
      };
  }
}

async function confirmPass(walk: Walk, isLast: boolean): Promise<Outcome | "changed"> {
  const { run } = walk;
  const { start, settings, journal, copy } = run;
  const found = currentTree(run);
  if (voidStaleVerdicts(walk, found)) return "changed";
  const reviewed = walk.mayChange ? undefined : walk.reviewed;
  // A review has done its job whatever it finds, unless the person has set terms.
  if (!walk.mayChange && !start.alwaysVerify && !(reviewed && start.prove))
    return { status: "passed", evidence: reviewed };

  const evidence = reviewed ?? (await finalEvidence(walk, found));
  const vetoes = evidenceVetoes(run, evidence, true);
  const { wasMovedBack } = journal.state.files;
  const isEmpty = (settings.pr || wasMovedBack) && evidence.concerns.some(({ code }) => code === "no-change");
  if (vetoes.length > 0 || isEmpty) {
    const [first] = vetoes;
    const reason = !first
      ? wasMovedBack
        ? "All that the team did was a rebase or a switch, and that was taken back."
        : "The team changed nothing, so there is nothing for a draft PR."
      : "command" in first
        ? `The team finished, but this verify command fails: ${first.command}`
        : `The team finished, but its pass is vetoed. ${vetoText(vetoes)}`;
    // The author's report would claim what was undone.
    return { status: "unresolved", reason, evidence, ...(isEmpty && wasMovedBack && { answer: undefined }) };
  }
  if (reviewed) return { status: "passed", evidence };
  const { tree } = evidence;
  const hasChanged = (): boolean => currentTree(run) !== tree;
  if (hasChanged() || voidStaleVerdicts(walk, tree)) return "changed";
  const commits = copy?.workspace.ending === "branch" || settings.pr || journal.state.files.requestedDraft;
  if (!tree || !isLast || !commits) return { status: "passed", evidence };

  const committed = await commitUnlessMixed(run, tree);
  if (hasChanged()) return "changed";
  return !committed || committed.tree === tree
    ? { status: "passed", evidence }
    : checkCommit(run, evidence, committed);
}

/** A verdict is void once the files differ from those that it was about, or the person has said more. */
function voidStaleVerdicts({ run: { journal }, verdicts }: Walk, tree: string | undefined): boolean {
  journal.refresh();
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
async function finalEvidence({ run, history, edits }: Walk, tree: string | undefined): Promise<Evidence> {
  const { checks } = run.journal.state;
  if (checks.current && checks.current.tree === tree) return checks.current;
  const evidence = await gatherEvidence(run, LAST_CHECK, edits);
  history.push(...noteOfChecks(LAST_CHECK, checks.byKey.get(LAST_CHECK) ?? [], evidence));
  return evidence;
}

/** A role's request for a draft must not fail work that is good for the person's files. */
async function commitUnlessMixed(run: Run, tree: string): ReturnType<typeof commitWork> {
  try {
    return await commitWork(run, tree);
  } catch (error) {
    if (run.settings.pr || !(error instanceof UserError) || error.code !== "mixed-work") throw error;
    run.journal.record({ type: "noted", text: error.message });
    return undefined;
  }
}

/** The commit lacks the person's uncommitted files, which the checks had. So it is checked by itself. */
async function checkCommit(run: Run, evidence: Evidence, { parent, tree }: Committed): Promise<Outcome> {
  const alone = await assessTrees(run, COMMIT_CHECK, treeOf(run.store, parent), tree);
  run.journal.record({ type: "weighed", key: COMMIT_CHECK, ...alone });
  const vetoes = evidenceVetoes(run, alone, true);
  if (vetoes.length === 0) return { status: "passed", evidence };
  const reason = `The work passes beside your uncommitted files, but not as a commit without them. ${vetoText(vetoes)}`;
  return { status: "unresolved", reason, evidence };
}
