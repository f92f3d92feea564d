import { failingPart } from "../platform/excerpt.ts";
import { plain } from "../platform/text.ts";
import { type CheckResult, type Evidence, failsUnexplained } from "./results.ts";
import { testsOf } from "./verdict/tally.ts";

/** A test that fails, or a check that fails with no test to blame. */
export interface CheckFailure {
  name: string;
  output: string;
}

const [MOST_TESTS, MOST_OF_A_CHECK] = [20, 4000];

export function failuresOf(results: CheckResult[], evidence: Evidence): CheckFailure[] {
  const checks = results.filter(failsUnexplained);
  return [
    ...failingTests(results, evidence),
    ...checks.map(({ command, output }) => ({
      name: command,
      output: failingPart(plain(output), MOST_OF_A_CHECK).trim(),
    })),
  ];
}

/** Each with its own output. What a change broke comes alone, so that old failures do not hide it. */
export function failingTests(results: readonly CheckResult[], evidence?: Evidence): CheckFailure[] {
  const { broken = [], flaky = [] } = evidence?.tests ?? {};
  const failing = testsOf(results).filter(({ name, failed }) => failed > 0 && !flaky.includes(name));
  const wanted = new Set(broken);
  return failing
    .filter(({ name }) => wanted.size === 0 || wanted.has(name))
    .slice(0, MOST_TESTS)
    .map(({ name, output }) => ({ name, output }));
}
