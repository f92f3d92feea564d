import type { Language } from "../platform/templates.ts";
import { type BlockerKind, blockersAbout, type ConcernKind, concern, concernsAbout } from "./concerns.ts";
import { type Blocker, couldNotRun, type Evidence, failsUnexplained, hasNames } from "./results.ts";
import { findCheckFaults } from "./verdict/checks.ts";
import { compareTests } from "./verdict/compare.ts";
import { findFlaky } from "./verdict/flaky.ts";
import type { Observed } from "./verdict/observed.ts";
import { fixedTests, isProven } from "./verdict/proof.ts";
import { addedSuppressions, changedRuleFiles } from "./verdict/rules.ts";
import { addedExits } from "./verdict/signs.ts";
import { namesOf, type TalliedTest, testsOf, timesRun } from "./verdict/tally.ts";
import { findTestChanges } from "./verdict/test-changes.ts";
import { findUntested } from "./verdict/untested.ts";

/** What the person accepts, and the language of the messages. */
export interface Policy {
  language: Language;
  allowFailing?: boolean;
  allowTestChanges?: boolean;
}

export type Findings = Omit<Evidence, "tree" | "protected" | "needs">;

/** Results in, findings out. It reads no file and starts no process. */
export function verdictOn(
  observed: Observed,
  { language, allowFailing, allowTestChanges }: Policy,
): Findings {
  const { files, before, after, oldCode = [], oldTests = [] } = observed;
  const comparison = compareTests(before, after, files);
  const flaky = findFlaky(observed);
  const flakyNames = new Set(flaky.tests);
  const steady = (names: string[]): string[] => names.filter((name) => !flakyNames.has(name));
  const faults = findCheckFaults(observed);
  const changes = findTestChanges(observed, comparison);
  const broken = steady(namesOf(comparison.broken));
  const stillFailing = comparison.stillFailing.filter(({ name }) => !flakyNames.has(name));

  // Where only an exit code speaks, an early exit looks just like a fix.
  const turnedGreen = after.filter(
    (now, index) => now.exitCode === 0 && before[index] && failsUnexplained(before[index]),
  );
  const confirmed = fixedTests(observed, comparison);
  const restsOnExitCode =
    turnedGreen.some((result) => !hasNames(result)) ||
    (!after.some(hasNames) && oldCode.some(failsUnexplained)) ||
    comparison.gained.some(({ title }) => title === "");
  const exits = restsOnExitCode ? addedExits(files) : [];
  const fixed = steady(namesOf(confirmed.filter(({ title }) => title !== "" || exits.length === 0)));
  const proven = isProven(observed, fixed, flaky.checks.length > 0 || exits.length > 0);

  const failsItsCheck = ({ command }: TalliedTest): boolean =>
    after.some((each) => each.command === command && each.exitCode !== 0);
  const oldFailures = proven ? [] : namesOf(stillFailing.filter(failsItsCheck));
  const aboutChecks = (kind: BlockerKind, commands: string[]): Blocker[] =>
    commands.flatMap((command) =>
      blockersAbout(language, kind, [command]).map((each) => ({ ...each, command })),
    );
  const places = (isUnconditional: boolean): string[] =>
    exits.flatMap((exit) => (exit.isUnconditional === isUnconditional ? exit.place : []));
  const unlessAccepted = (names: string[]): string[] => (allowTestChanges ? [] : steady(names));
  const ran = testsOf(after).reduce((sum, test) => sum + (test.isSetup ? 0 : timesRun(test)), 0);
  const isCut = broken.length > 0 || after.some(failsUnexplained);
  const untested = isCut || (ran === 0 && after.some(hasNames)) ? undefined : findUntested(files, after);

  const blockers: [BlockerKind, string[]][] = [
    ["broken", broken],
    ["unreadable", faults.unreadable],
    ["unfinished", faults.unfinished],
    ["exitsEarly", places(true)],
    ["silenced", steady(changes.silenced)],
    ["masked", faults.masked],
    ["redRemoved", unlessAccepted(changes.redRemoved)],
    ["checkWeakened", unlessAccepted(faults.weakened)],
    ["oldFailures", allowFailing ? [] : oldFailures],
  ];
  const concerns: [ConcernKind, string[]][] = [
    ["baseUnreadable", faults.baseUnreadable],
    ["mayExitEarly", places(false)],
    ["oldTestsUntried", unlessAccepted(changes.untried)],
    ["removed", unlessAccepted(changes.removed)],
    ["weakened", unlessAccepted(changes.weakened)],
    ["stillFailing", [...namesOf(stillFailing), ...faults.stillFailing]],
    ["notLoaded", untested?.notLoaded ?? []],
    ["notRun", untested?.notRun ?? []],
    ["redefined", files.flatMap(({ path, isDefinition }) => (isDefinition ? path : []))],
    ["rules", changedRuleFiles(files, turnedGreen.length > 0)],
    ["suppressed", addedSuppressions(files)],
    ["flaky", [...flaky.tests, ...flaky.checks]],
  ];
  const hasFailed = broken.length + faults.failed.length + faults.stillFailing.length > 0;
  const hasNoTests = ran === 0 && after.some(hasNames) && !hasFailed;
  return {
    checks: after.map(({ command, exitCode }, index) => ({
      command,
      before: before[index]?.exitCode ?? null,
      after: exitCode,
    })),
    tests: {
      ran,
      fixed,
      broken,
      stillFailing: namesOf(stillFailing),
      lost: namesOf(comparison.lost),
      flaky: flaky.tests,
    },
    exitCodeOnly: after.flatMap((result) => (hasNames(result) ? [] : result.command)),
    proven,
    untried: (files.some(({ isTest }) => isTest) && [...oldCode, ...oldTests].some(couldNotRun)) || undefined,
    blockers: [
      ...aboutChecks("checkFailed", faults.failed),
      ...aboutChecks("checkStillFails", allowFailing ? [] : faults.stillFailing),
      ...blockers.flatMap(([kind, names]) => blockersAbout(language, kind, names)),
    ],
    concerns: [
      ...(hasNoTests ? [concern(language, "noTests")] : []),
      ...concerns.flatMap(([kind, names]) => concernsAbout(language, kind, names)),
    ],
  };
}
