import { commitWork } from "./commit.ts";
import { evidenceVetoes, gatherEvidence, runBaseline } from "./evidence.ts";
import { currentTree } from "./files.ts";
import type { Outcome, Run } from "./run.ts";
import { vetoText } from "./turns/vetoes.ts";

const KEY = "rebase";
const MOST_TRIES = 3;

/** After a rebase with no conflict, the judge's verdict on the change stands, and the checks have to pass anew. */
export async function recheck(run: Run): Promise<Outcome> {
  const { start, copy } = run;
  await runBaseline(run);
  for (let tries = 1; ; tries++) {
    const evidence = await gatherEvidence(run, KEY, true);
    const vetoes = evidenceVetoes(run, evidence, true);
    const unresolved = (reason: string): Outcome => ({ status: "unresolved", reason, evidence });
    if (vetoes.length > 0)
      return unresolved(`The work does not pass on the current base. ${vetoText(vetoes)}`);
    if (!start.parent?.passed)
      return unresolved("The work is on the current base, but no judge has passed it.");
    if (evidence.tree && copy?.workspace.ending === "branch") await commitWork(run, evidence.tree);
    if (currentTree(run) === evidence.tree) return { status: "passed", evidence };
    if (tries === MOST_TRIES) return unresolved("A commit hook kept changing the files.");
  }
}
