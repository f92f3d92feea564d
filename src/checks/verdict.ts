import type { Language } from "../platform/templates.ts";
import { someOf } from "../platform/text.ts";
import {
  type BlockerKind,
  blockersAbout,
  type ConcernKind,
  concern,
  concernsAbout,
  notChecked,
} from "./findings.ts";
import {
  type Blocker,
  type CheckResult,
  couldNotRun,
  type Evidence,
  failsUnexplained,
  hasNames,
} from "./results.ts";
import type { Observed } from "./trials/trials.ts";
import { type CheckFault, checkFault } from "./verdict/checks.ts";
import { compareTests } from "./verdict/compare.ts";
import { findFlaky } from "./verdict/flaky.ts";
import { fixedTests, isProven } from "./verdict/proof.ts";
import { addedSuppressions, changedRuleFiles } from "./verdict/rules.ts";
import { addedExits } from "./verdict/signs.ts";
import { hasPassed, namesOf, type TalliedTest, testsOf, timesRun } from "./verdict/tally.ts";
import { findTestChanges } from "./verdict/test-changes.ts";
import { findUntested } from "./verdict/untested.ts";

/** What the person accepts, and the language of the messages. */
export interface Policy {
  language: Language;
  allowFailing?: boolean;
  allowTestChanges?: boolean;
}

export type Findings = Omit<Evidence, "tree" | "protected" | "needs">;

/** Results in, findings out. It reads no file and starts no process. `withheld` are files that a skipped test may need. */
export function verdictOn(observed: Observed, policy: Policy, withheld: readonly string[] = []): Findings {
  const { language, allowFailing, allowTestChanges } = policy;
  const { files, before, after, oldCode = [], oldTests = [], oldChecks = [] } = observed;
  const comparison = compareTests(before, after, files);
  const { broken, stillFailing, lost } = comparison;
  const faults = after.flatMap((now, index) => {
    const { command } = now;
    const kind = checkFault(
      before[index] ?? now,
      now,
      broken.some((test) => test.command === command),
    );
    return kind ? { kind, command } : [];
  });
  const failing = (...kinds: CheckFault[]): string[] =>
    faults.flatMap(({ kind, command }) => (kinds.includes(kind) ? command : []));
  const changes = findTestChanges(observed, comparison, failing("checkFailed"));
  const flaky = findFlaky(observed);

  // Where only an exit code speaks, an early exit looks just like a fix.
  const turnedGreen = after.filter(
    (now, index) => now.exitCode === 0 && before[index] && failsUnexplained(before[index]),
  );
  const restsOnExitCode =
    turnedGreen.some((result) => !hasNames(result)) ||
    (!after.some(hasNames) && oldCode.some(failsUnexplained)) ||
    comparison.gained.some(({ title }) => title === "");
  const exits = restsOnExitCode ? addedExits(files) : [];
  const exitPlaces = (isUnconditional: boolean): string[] =>
    exits.flatMap((exit) => (exit.isUnconditional === isUnconditional ? exit.place : []));

  const provesNothing = new Set([...flaky.tests, ...changes.changed, ...changes.redRemoved]);
  const fixed = fixedTests(observed, comparison).filter(
    ({ name, file, title }) =>
      !provesNothing.has(name) && !provesNothing.has(file) && (title !== "" || exits.length === 0),
  );
  const isRewritten = !after.some(hasNames) && changes.changed.length + changes.redRemoved.length > 0;
  const proven =
    !isRewritten && isProven(observed, namesOf(fixed), flaky.checks.length > 0 || exits.length > 0);
  const failsItsCheck = ({ command }: TalliedTest): boolean =>
    after.some((each) => each.command === command && each.exitCode !== 0);

  const ran = testsOf(after).reduce((sum, test) => sum + (test.isSetup ? 0 : timesRun(test)), 0);
  const isCut = broken.length > 0 || failing("checkFailed", "checkStillFails").length > 0;
  const hasNoTests = ran === 0 && after.some(hasNames);
  const untested = isCut || hasNoTests ? undefined : findUntested(files, after);
  const skipped = namesOf(
    testsOf(after).filter((test) => !timesRun(test) && !timesRun(comparison.earlier(test.name))),
  );
  const exitCodeOnly = after.filter((result) => !hasNames(result));

  const commandsWhere = (results: CheckResult[], holds: (result: CheckResult) => unknown): string[] =>
    results.flatMap((result) => (holds(result) ? result.command : []));
  const problems = (results: CheckResult[]): string[] =>
    results.flatMap(({ command, report }) => (report?.problem ? `${command}: ${report.problem}` : []));
  // The old checks went on past their failing tests. One of those that runs and passes now has been fixed.
  const failsAsDefined = (result: CheckResult): boolean =>
    !couldNotRun(result) &&
    (result.exitCode !== 0 ||
      testsOf([result]).some(
        (test) => test.failed > 0 && !test.isSetup && !hasPassed(comparison.now(test.name)),
      ));
  const unlessAccepted = (names: string[]): string[] => (allowTestChanges ? [] : names);
  const blockers: [BlockerKind, string[]][] = [
    ["broken", namesOf(broken)],
    ["unreadable", problems(after)],
    ["unfinished", failing("unfinished")],
    ["exitsEarly", exitPlaces(true)],
    ["silenced", changes.silenced],
    ["masked", failing("masked")],
    ["redRemoved", unlessAccepted(changes.redRemoved)],
    ["checkWeakened", unlessAccepted(commandsWhere(oldChecks, failsAsDefined))],
    ["laterStepsUnknown", allowFailing ? [] : failing("laterStepsUnknown")],
    ["oldFailures", allowFailing || proven ? [] : namesOf(stillFailing.filter(failsItsCheck))],
  ];
  const concerns: [ConcernKind, string[]][] = [
    ["baseUnreadable", problems(before)],
    ["mayExitEarly", exitPlaces(false)],
    ["oldTestsUntried", unlessAccepted(changes.untried)],
    ["removed", unlessAccepted(changes.removed)],
    ["weakened", unlessAccepted(changes.changed)],
    ["stillFailing", [...namesOf(stillFailing), ...failing("checkStillFails")]],
    ["notLoaded", untested?.notLoaded ?? []],
    ["notRun", untested?.notRun ?? []],
    ["redefined", files.flatMap(({ path, isDefinition }) => (isDefinition ? path : []))],
    ["rules", changedRuleFiles(files, turnedGreen.length > 0)],
    ["suppressed", addedSuppressions(files)],
    ["flaky", [...flaky.tests, ...flaky.checks]],
  ];
  const limits = [
    ["skipped", skipped],
    ["unhooked", commandsWhere(exitCodeOnly, ({ isUnhooked }) => isUnhooked)],
    ["noNames", commandsWhere(exitCodeOnly, ({ isUnhooked }) => !isUnhooked)],
  ] as const;
  const aboutChecks = (kind: CheckFault): Blocker[] =>
    failing(kind).flatMap((command) =>
      blockersAbout(language, kind, [command]).map((each) => ({ ...each, command })),
    );

  return {
    checks: after.map(({ command, exitCode }, index) => ({
      command,
      before: before[index]?.exitCode ?? null,
      after: exitCode,
    })),
    tests: {
      ran,
      fixed: namesOf(fixed),
      broken: namesOf(broken),
      stillFailing: namesOf(stillFailing),
      lost: namesOf(lost),
      flaky: flaky.tests,
      skipped,
      changed: changes.changed,
    },
    exitCodeOnly: exitCodeOnly.map(({ command }) => command),
    proven,
    untried: (files.some(({ isTest }) => isTest) && [...oldCode, ...oldTests].some(couldNotRun)) || undefined,
    blockers: [
      ...aboutChecks("checkFailed"),
      ...(allowFailing ? [] : aboutChecks("checkStillFails")),
      ...blockers.flatMap(([kind, names]) => blockersAbout(language, kind, names)),
    ],
    concerns: [
      ...(hasNoTests && !isCut ? [concern(language, "noTests")] : []),
      ...concerns.flatMap(([kind, names]) => concernsAbout(language, kind, names)),
    ],
    notChecked: limits.flatMap(([kind, names]) =>
      names.length > 0 ? notChecked(language, kind, names, { files: someOf(withheld) }) : [],
    ),
  };
}

/** What a pass has to meet besides having no blocker. */
export interface Terms {
  strict?: boolean;
  prove?: boolean;
  /** A commit has to carry the whole change. */
  commits?: boolean;
  /** It is one task of a plan. A later task may bring the proof, or fix an old failure. */
  isPart?: boolean;
}

/** The one place that says what stops a pass. `command` is set where the reason is a whole check. */
export function reasonsAgainst(evidence: Evidence, terms: Terms): { reason: string; command?: string }[] {
  const { strict, prove, commits, isPart } = terms;
  const blockers = evidence.blockers.filter(({ code }) => !isPart || code !== "old-failures");
  const stopping = evidence.concerns.filter(
    ({ code, isAdvisory }) => code === "secret" || (code === "left-out" && commits && !isAdvisory),
  );
  const others = new Set(evidence.concerns.flatMap((each) => (stopping.includes(each) ? [] : each.code)));
  const isUnproven = prove && !isPart && evidence.tree && blockers.length === 0 && evidence.proven !== true;
  const reasons = [
    evidence.protected.length > 0 && `protect: ${someOf(evidence.protected)}`,
    ...stopping.map(({ code, message }) => `${code}: ${message}`),
    strict && others.size > 0 && `--strict: ${[...others].join(", ")}`,
    isUnproven && `--prove: proven = ${evidence.proven}`,
  ];
  return [
    ...blockers.map(({ message, command }) => ({ reason: message, command })),
    ...reasons.flatMap((reason) => (reason ? { reason } : [])),
  ];
}
