import { changedFiles } from "../git/patches.ts";
import { readFile, reversed, type TreeChange, withEntries } from "../git/trees.ts";
import { CANNOT_START } from "../platform/execute.ts";
import type { Change } from "./assess.ts";
import type { CheckRunner } from "./check-runner.ts";
import { concernsAbout } from "./concerns.ts";
import { definitionTest } from "./definitions.ts";
import { DEFAULT_TESTS, pathMatcher } from "./globs.ts";
import { allSucceed, type CheckResult, type Evidence } from "./results.ts";

type Outcome = "succeeds" | "fails" | "unknown";

/** Whether the change's tests prove it, and whether it changed what the tests demand. */
export async function findTestChanges(
  { base, candidate, checks }: Change,
  runner: CheckRunner,
  { changes, before, after }: { changes: TreeChange[]; before: CheckResult[]; after: CheckResult[] },
): Promise<Pick<Evidence, "proven" | "untried" | "concerns">> {
  const { verify, language } = checks;
  const { store } = runner.checkouts.source;
  const isTest = pathMatcher(checks.tests ?? DEFAULT_TESTS);
  const defines = definitionTest(verify, (path) => readFile(store, base, path), isTest);
  const redefined = changes
    .map(({ path }) => path)
    .filter((path) => defines(path, () => readFile(store, candidate, path)));
  const concerns = concernsAbout(language, "redefined", redefined);
  if (!allSucceed(after)) return { proven: false, concerns };

  const tests = changes.filter(({ path }) => isTest(path));
  const altered = tests.filter((change) => change.before).map(({ path }) => path);
  const tryOn = async (tree: string, purpose: string): Promise<Outcome> =>
    outcomeOf(tree === base ? before : await runner.results(tree, verify, purpose));
  // A check cannot run without a new test file that it names.
  const asTheyWere = reversed(
    tests.filter((change) => change.before || !verify.some((line) => line.includes(change.path))),
  );
  const oldCode = await tryOn(withEntries(store, base, tests), "new tests on the old code");
  const oldTests =
    altered.length > 0
      ? await tryOn(withEntries(store, candidate, asTheyWere), "old tests on the new code")
      : "succeeds";

  if (oldTests === "fails") concerns.push(...concernsAbout(language, "weakened", altered));
  if (oldTests === "unknown") {
    // Lines that are only added to a test file are most likely a new case.
    const cut = changedFiles(store, base, candidate).filter(
      ({ path, removed }) => removed > 0 && altered.includes(path),
    );
    concerns.push(
      ...concernsAbout(
        language,
        "oldTestsUntried",
        cut.map(({ path }) => path),
      ),
    );
  }
  const isUnsure = oldCode === "unknown" || (oldCode === "fails" && redefined.length > 0);
  const untried = tests.length > 0 && [oldCode, oldTests].includes("unknown");
  return { proven: isUnsure ? null : oldCode === "fails", untried: untried || undefined, concerns };
}

function outcomeOf(results: readonly CheckResult[]): Outcome {
  if (results.some(({ exitCode, setupFailed }) => setupFailed || exitCode === CANNOT_START)) return "unknown";
  return allSucceed(results) ? "succeeds" : "fails";
}
