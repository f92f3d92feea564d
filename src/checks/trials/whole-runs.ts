// Runs each check whole on both ends of a change, and follows up each failure until it is explained.

import { CANNOT_START } from "../../platform/execute.ts";
import type { Change } from "../change/change.ts";
import type { CheckResult } from "../results.ts";
import { allSucceed, commandsWhere, failsUnexplained, hasFailedTest, hasNames } from "../results.ts";
import { canGoOn, testName } from "../runners/results.ts";
import { compareTests, hasPassed, listTests, tallyTests } from "../verdict/tally.ts";
import { boundsFrom, type Trial, type TrialRunner, withBuilds } from "./trial.ts";

export interface WholeRuns {
  /** One result for each check: the one that decides. */
  before: CheckResult[];
  after: CheckResult[];
  /** Further whole runs on the same files. Where they differ from those above, something is flaky. */
  others: Record<"before" | "after", CheckResult[][]>;
}

export async function runWhole(runner: TrialRunner, change: Change): Promise<WholeRuns> {
  const { base, candidate, commands, coverage } = change;
  // With no change, the one run stands for both ends.
  const baseTrial = { tree: base, commands, purpose: "base", testsOnly: base !== candidate };
  let old = await End.baseline(runner, baseTrial);
  const unhooked = commandsWhere(old.results, ({ isUnhooked }) => isUnhooked);
  const trial = { tree: candidate, commands, purpose: "candidate", coverage, unhooked };
  // What fails with no test to blame may be the machine, which the author can fix without an edit.
  const known = runner.runsOn(candidate).at(-1);
  const isStale = known?.some((each) => each.isPartial || (base !== candidate && failsUnexplained(each)));
  const now = new End(runner, trial, known && !isStale ? known : await runner.run(trial));
  const mayCount = !allSucceed(now.results) || compareTests(old.results, now.results, []).lost.length > 0;
  if (mayCount && runner.isReused(base)) {
    await runner.run(baseTrial);
    old = await End.baseline(runner, baseTrial);
  }
  // A linter that has come to pass by a change to its rules is a finding.
  for (const command of change.editsRules ? commands : []) await old.complete(command);
  for (const command of commands) await explain(command, old, now);
  return { before: old.results, after: now.results, others: { before: old.others, after: now.others } };
}

/** The base's results, as an author is shown them before the work begins. */
export async function runBase(runner: TrialRunner, tree: string, commands: string[]): Promise<CheckResult[]> {
  return (await End.baseline(runner, { tree, commands, purpose: "base", testsOnly: true })).results;
}

async function explain(command: string, old: End, now: End): Promise<void> {
  if (!now.fails(command)) return;
  if (old.fails(command) || failsUnexplained(now.get(command))) await old.complete(command);
  // A linter runs with no hook of ours, and has now failed twice.
  if (now.get(command).isStatic && old.fails(command)) return;
  // A failure of the base excuses nothing until it has been seen without our hooks.
  await old.confirm(command);
  if (old.get(command).isUnhooked) return now.unhook(command);
  if (!old.fails(command) || !hasOnlyOldFailures(old.get(command), now.get(command)))
    await now.confirm(command, old.get(command));
  if (now.get(command).isUnhooked) return old.unhook(command);
  if (!old.fails(command) || !now.fails(command)) return;
  const first = now.get(command);
  await now.goOn(command);
  const last = now.get(command);
  const hasNews =
    last.laterExitCode !== 0 ||
    last.report?.tests.length !== first.report?.tests.length ||
    compareTests([old.get(command)], [last], []).broken.length > 0;
  if (hasNews) await old.goOn(command);
}

/** Then our hooks evidently work, and a plain run would only repeat what the base's has shown. */
function hasOnlyOldFailures(old: CheckResult, now: CheckResult): boolean {
  if (failsUnexplained(now) || !listTests([now]).some(hasPassed)) return false;
  return compareTests([old], [now], []).broken.length === 0;
}

/** One end of a change, with the result that stands for each check. */
class End {
  readonly others: CheckResult[][];
  readonly #confirmed = new Set<string>();

  /** A runner that our hooks have cut short is found out here, so that the change need not suffer it too. */
  static async baseline(runner: TrialRunner, trial: Trial): Promise<End> {
    const end = new End(runner, trial, await runner.results(trial));
    for (const { command, stoppedBy, report } of end.results)
      if (stoppedBy || report?.unfinished) await end.confirm(command);
    return end;
  }

  constructor(
    private runner: TrialRunner,
    private trial: Trial,
    public results: CheckResult[],
  ) {
    this.others = runner.runsOn(trial.tree).filter((run) => run !== results);
  }

  get(command: string): CheckResult {
    return this.results[this.trial.commands.indexOf(command)] as CheckResult;
  }

  fails(command: string): boolean {
    const { exitCode, setupFailed } = this.get(command);
    return exitCode !== 0 && exitCode !== CANNOT_START && !setupFailed;
  }

  /**
   * Runs a failing check again, as the person would. If it passes then, further runs tell why it had failed:
   *
   *   with our hooks | plain | with them again | plain, twice
   *   fails            fails                                    it fails
   *   fails            passes  passes                           it is flaky
   *   fails            passes  fails             passes         our coverage or our reporter is at fault
   */
  async confirm(command: string, onBase?: CheckResult): Promise<void> {
    const first = this.get(command);
    if (!this.fails(command) || this.#confirmed.has(command)) return;
    this.#confirmed.add(command);
    const bounds = first.stoppedBy && onBase && !onBase.stoppedBy ? boundsFrom([onBase]) : undefined;
    const runPlain = (attempt: number): Promise<CheckResult> =>
      this.#again(command, "again, without our hooks", { unhooked: [command], bounds }, attempt);
    const plain = await runPlain(1);
    // Where no test is to blame, the plain output is the one to read.
    if (plain.exitCode !== 0 && (plain.stoppedBy || !first.stoppedBy))
      return this.#set(hasFailedTest(first) ? first : { ...first, output: plain.output });
    if (plain.exitCode !== 0) return this.#set(plain);
    const hooked = { coverage: this.trial.coverage, bounds: boundsFrom([plain]) };
    const second = first.stoppedBy ? first : await this.#again(command, "again", hooked);
    const isSteady =
      second.exitCode !== 0 && (first.stoppedBy || allSucceed([await runPlain(2), await runPlain(3)]));
    if (!isSteady) this.others.push([first]);
    if (second.exitCode === 0) return this.#set(second);
    const named = hooked.coverage?.watch.length
      ? await this.#again(command, "again, without coverage", { bounds: hooked.bounds })
      : undefined;
    this.#set(named?.exitCode === 0 ? named : plain);
  }

  /** Runs a check whole, if its linters have been left out. */
  async complete(command: string): Promise<void> {
    if (this.get(command).isPartial) this.#set(await this.#again(command, "with its linters", {}));
  }

  /** Results with names cannot be compared with results that have none. */
  async unhook(command: string): Promise<void> {
    const result = this.get(command);
    if (result.isUnhooked) return;
    if (!this.fails(command)) return this.#set({ ...result, report: undefined, isUnhooked: true });
    this.#set(await this.#again(command, "again, without our hooks", { unhooked: [command] }));
  }

  /** Runs the steps that a failing test has kept from running, such as the linter in `pytest && ruff check`. */
  async goOn(command: string): Promise<void> {
    const first = this.get(command);
    if (!first.report?.runners.some(canGoOn) || first.stoppedBy) return;
    const whole = await this.#again(command, "past its failing tests", { goesOn: true });
    if (!whole.report || !hasNames(whole)) return;
    const [earlier, later] = [tallyTests([first]), tallyTests([whole])];
    const again = whole.report.tests.map((test) =>
      hasPassed(earlier.get(testName(test))) ? { ...test, status: "passed" as const } : test,
    );
    const tests = [...again, ...first.report.tests.filter((test) => !later.has(testName(test)))];
    this.others.push([first], [{ ...whole, exitCode: first.exitCode }]);
    const { output } = whole.exitCode === 0 ? first : whole;
    this.#set({ ...first, report: { ...whole.report, tests }, laterExitCode: whole.exitCode, output });
  }

  async #again(command: string, what: string, more: Partial<Trial>, number = 1): Promise<CheckResult> {
    const { tree } = this.trial;
    const commands = withBuilds(this.results, [{ command }]);
    const purpose = `the ${this.trial.purpose === "base" ? "old" : "new"} code ${what}`;
    const attempt = `${this.runner.runsOn(tree).length}.${number}`;
    const results = await this.runner.results({ tree, commands, purpose, attempt, ...more });
    return results.at(-1) as CheckResult;
  }

  #set(result: CheckResult): void {
    this.results = this.results.map((each) => (each.command === result.command ? result : each));
  }
}
