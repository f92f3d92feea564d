import { definitionTest } from "../../evidence/definitions.ts";
import { DEFAULT_TESTS, pathMatcher } from "../../evidence/globs.ts";
import { isDependency } from "../../git/ignored.ts";
import { reversed, type TreeChange } from "../../git/trees.ts";
import { BASELINE } from "../../journal/checks-state.ts";
import type { Concern, Evidence } from "../../journal/events.ts";
import { CANNOT_START } from "../../platform/execute.ts";
import type { Run } from "../run.ts";
import { concern } from "./concerns.ts";
import { checkFresh, type FreshResult, fairly } from "./fresh.ts";

type Findings = Pick<Evidence, "proven" | "untried" | "concerns">;

/** Whether the team's tests prove its change, and whether it changed what the tests demand. */
export async function weighTests(
  run: Run,
  tree: string,
  changes: TreeChange[],
  isGreen: boolean,
): Promise<Findings> {
  const { start, checkout, journal } = run;
  const baseline = checkout.workspace.baseline ?? tree;
  const isTest = pathMatcher(start.tests ?? DEFAULT_TESTS);
  const defines = definitionTest(start.verify, (path) => checkout.read(baseline, path), isTest);
  const redefined = changes
    .map(({ path }) => path)
    .filter((path) => defines(path, () => checkout.read(tree, path)));
  const concerns: Concern[] = redefined.length > 0 ? [concern(run, "redefined", redefined)] : [];
  if (!isGreen) return { proven: false, concerns };

  const tests = changes.filter(({ path }) => isTest(path));
  const hasCode = tests.length < changes.length;
  // With the tests untouched, or no code changed, a mixed cell is one of the two that have been run.
  const onOldCode = async (): Promise<FreshResult> => {
    if (!hasCode) return "succeeds";
    if (tests.length === 0 && !(baselineResult(run) === "fails" && hasInstalled(run)))
      return baselineResult(run);
    return fairly(
      run,
      await checkFresh(run, "new tests on the old code", checkout.treeWith(baseline, tests)),
      tree,
    );
  };
  const altered = tests.filter(({ before }) => before).map(({ path }) => path);
  const onOldTests = async (): Promise<FreshResult> => {
    if (altered.length === 0) return "succeeds";
    if (!hasCode && baselineResult(run) !== "unknown") return baselineResult(run);
    // A check cannot run without a new test file that it names.
    const asTheyWere = reversed(
      tests.filter(({ path, before }) => before || !start.verify.some((line) => line.includes(path))),
    );
    return fairly(
      run,
      await checkFresh(run, "old tests on the new code", checkout.treeWith(tree, asTheyWere)),
      tree,
    );
  };
  const [oldCode, oldTests] = [await onOldCode(), await onOldTests()];
  if (oldTests === "fails") concerns.push(concern(run, "weakened", altered));
  const cut = oldTests === "unknown" ? withRemovedLines(run, tree, altered) : [];
  if (cut.length > 0) concerns.push(concern(run, "oldTestsUntried", cut));
  // With another check, or one that comes and goes, a failure on the old code proves nothing.
  const isUnsure =
    oldCode === "unknown" ||
    (oldCode === "fails" && (redefined.length > 0 || journal.state.checks.flaky.size > 0));
  const untried = tests.length > 0 && [oldCode, oldTests].includes("unknown");
  return { proven: isUnsure ? null : oldCode === "fails", untried: untried || undefined, concerns };
}

/** Then the baseline may have failed for want of a package, and not because of the old code. */
function hasInstalled({ journal }: Run): boolean {
  const { ignored, ignoredByproducts } = journal.state.files;
  return [...ignored].some((path) => isDependency(path) && !ignoredByproducts.has(path));
}

/** Lines that are only added to a test file are most likely a new case. */
function withRemovedLines({ checkout }: Run, tree: string, paths: string[]): string[] {
  const stats = checkout.stats(checkout.workspace.baseline ?? tree, tree);
  return stats.flatMap(({ path, removed }) => (removed > 0 && paths.includes(path) ? path : []));
}

function baselineResult({ journal }: Run): FreshResult {
  const codes = journal.state.checks.byKey.get(BASELINE)?.map(({ exitCode }) => exitCode);
  if (!codes || codes.includes(CANNOT_START)) return "unknown";
  return codes.some(Boolean) ? "fails" : "succeeds";
}
