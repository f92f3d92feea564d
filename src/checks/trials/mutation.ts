// Tries mutants of a change, to see whether its tests notice them.

import type { Change } from "../change/change.ts";
import type { Mutant } from "../change/mutants.ts";
import { allSucceed, type CheckResult, couldNotRun, type Evidence, hasNames } from "../results.ts";
import { hasPassed, type TalliedTest, tallyTests } from "../verdict/tally.ts";

/** Runs the files of these tests on a tree. With no test, it runs the whole checks. */
type RunTests = (tree: string, purpose: string, tests: TalliedTest[]) => Promise<CheckResult[]>;

/** `missed` is a fault that the proving tests missed, if they noticed none. `left` counts those that had no time. */
export type Mutation = Pick<Evidence, "mutants"> & { missed?: Mutant; left?: number };

const [MAX_FOR_PROOF, MAX_ATTEMPTS, BUDGET_MS] = [8, 16, 5 * 60_000];
const CRASH =
  /\b(Type|Reference|Range|Attribute|Name|UnboundLocal|Index|Key|Recursion)Error\b|[pP]anic( value)?:\s|NullPointerException/;
// Go's tests report a failure in words of their own, after the place.
const FAILED_ASSERTION =
  /Assertion(Error|Failed|: )|ComparisonFailure|^E +(assert|Failed)|\bexpect\(|^assert[.(]|assertion .*failed|^ *\w+_test\.go:\d+: (?!.*[pP]anic( value)?:\s)/ms;
const LACKS_NAME = /is not (a function|a constructor|defined)|has no attribute|NameError|ImportError/;

/** A mutant is `caught` by an assertion, has `crashed` a test, or has made one fail in a way that could be either. */
type Fate = "caught" | "failed" | "crashed" | "survived" | "unbuilt";

const FAILURES: Fate[] = ["caught", "failed", "crashed"];

export class Mutator {
  readonly #fates = new Map<Mutant, Fate>();

  constructor(
    private change: Change,
    private mutants: Mutant[],
    private run: RunTests,
  ) {}

  /**
   * Stops at the first that the `proving` tests catch. A test that asserts nothing crashes too. So a crash is no catch
   * where the new tests show no assertion, or failed on the old code only for lack of a name.
   */
  async tryForProof(proving: TalliedTest[], oldCode: CheckResult[], mayAssert: boolean): Promise<Mutation> {
    const outputs = proving.map(({ name }) => tallyTests(oldCode).get(name)?.output);
    const wasMissing = outputs.every((output) => output === undefined || LACKS_NAME.test(output));
    const isBare = !mayAssert && proving.length > 0;
    const catches: Fate[] = isBare ? ["caught"] : wasMissing ? ["caught", "failed"] : FAILURES;
    for (const mutant of this.mutants.slice(0, MAX_ATTEMPTS)) {
      const fate = await this.#try(mutant, proving, proving);
      // Other tests may catch those that have survived so far.
      if (catches.includes(fate)) return { mutants: this.#result([]) };
      if (this.#with("survived", ...FAILURES).length === MAX_FOR_PROOF) break;
    }
    const missed = this.#with("survived")[0] ?? (isBare ? this.#with(...FAILURES)[0] : undefined);
    // If the plainest one did not build, the rest may be beside the point, and the failure on the old code stands.
    const isMoot = catches === FAILURES && this.#with("unbuilt")[0] === this.mutants[0];
    return { mutants: this.#result(), missed: isMoot ? undefined : missed };
  }

  /** The `near` selections go first, since they are quick. Only what `all` the tests miss has survived. */
  async tryAll(near: TalliedTest[][], all: TalliedTest[]): Promise<Mutation> {
    const deadline = Date.now() + BUDGET_MS;
    for (const [index, mutant] of this.mutants.entries()) {
      if (Date.now() > deadline) return { mutants: this.#result(), left: this.mutants.length - index };
      const lives = (): boolean => (this.#fates.get(mutant) ?? "survived") === "survived";
      for (const tests of near) if (tests.length > 0 && lives()) await this.#try(mutant, tests, tests);
      if (lives()) await this.#try(mutant, [], all);
    }
    return { mutants: this.#result() };
  }

  #result(listed = this.#with("survived")): Evidence["mutants"] {
    const survived = listed.map(({ file, line, was, became }) => ({ file, line, was, became }));
    const caught = this.#with(...FAILURES).length;
    return { tried: caught + this.#with("survived").length, caught, survived };
  }

  #with(...fates: Fate[]): Mutant[] {
    return [...this.#fates].flatMap(([mutant, fate]) => (fates.includes(fate) ? mutant : []));
  }

  async #try(mutant: Mutant, selected: TalliedTest[], judges: TalliedTest[]): Promise<Fate> {
    const name = `mutant ${this.mutants.indexOf(mutant) + 1} of ${this.mutants.length}, ${mutant.file}:${mutant.line}`;
    const purpose = selected.length > 0 ? name : `all tests on ${name}`;
    const fate = fateIn(await this.run(this.change.treeWith(mutant), purpose, selected), judges);
    this.#fates.set(mutant, fate);
    return fate;
  }
}

/** A mutant that loops is stopped at a bound. With no names, a failing build cannot be told from a failing test. */
function fateIn(results: CheckResult[], judges: TalliedTest[]): Fate {
  if (results.some(couldNotRun)) return "unbuilt";
  if (results.some(({ stoppedBy }) => stoppedBy)) return "failed";
  if (judges.length === 0)
    return results.some((each) => each.exitCode !== 0 && !hasNames(each)) ? "caught" : "survived";
  const now = judges.map(({ name }) => tallyTests(results).get(name));
  const failures = now.flatMap((test) =>
    test?.failed && (test.title || !test.output.includes("SyntaxError")) ? test.output : [],
  );
  if (failures.some((output) => FAILED_ASSERTION.test(output))) return "caught";
  // Go prints a subtest's panic after that test's own output.
  const hasPanicked = results.some(({ output }) => /^panic: /m.test(output));
  if (failures.length > 0)
    return hasPanicked || failures.every((it) => CRASH.test(it)) ? "crashed" : "failed";
  const hasDied = results.some(({ output }) => /^error: test failed, to rerun/m.test(output));
  // A test that skips itself at a wrong result has not noticed it.
  const lives = now.every((test) => hasPassed(test) || (test && allSucceed(results)));
  return lives ? "survived" : hasDied ? "crashed" : "unbuilt";
}
