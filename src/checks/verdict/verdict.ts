import type { Language } from "../../platform/templates.ts";
import { formatList } from "../../platform/text.ts";
import type { EditedFile, Trick } from "../change/files.ts";
import * as edit from "../change/files.ts";
import { grammarOf } from "../change/syntax.ts";
import type { Blocker, BlockerKind, Concern, ConcernKind } from "../findings.ts";
import { blockersAbout, concern, concernsAbout, notChecked, survivorText } from "../findings.ts";
import type { CheckResult, Evidence } from "../results.ts";
import { commandsWhere, couldNotRun, failsUnexplained, hasFailedTest, hasNames } from "../results.ts";
import type { Observed } from "../trials/trials.ts";
import { addedSuppressions, changedRuleFiles, findUntested } from "./rules.ts";
import type { TalliedTest, TestComparison } from "./tally.ts";
import * as tally from "./tally.ts";
import { hasPassed, listTests, tallyTests, testNames, timesRun } from "./tally.ts";
import { findTestChanges } from "./test-changes.ts";

/** What the person accepts, and the language of the messages. */
export type Policy = { language: Language; allowFailing?: boolean; allowTestChanges?: boolean };

export type Findings = Omit<Evidence, "tree" | "protected" | "needs">;

/** Results in, findings out. It reads no file and starts no process. `withheld` are files that a skipped test may need. */
export function verdictOn(observed: Observed, policy: Policy, withheld: readonly string[] = []): Findings {
  const { language, allowFailing, allowTestChanges } = policy;
  const { files, before, after, oldCode = [], oldTests = [], oldChecks = [] } = observed;
  const comparison = tally.compareTests(before, after, files);
  const broken = testNames(comparison.broken);
  const stillFailing = testNames(comparison.stillFailing);
  const breaking = new Set(comparison.broken.map(({ command }) => command));
  const faults = after.map((now, index) => checkFault(before[index] ?? now, now, breaking.has(now.command)));
  const failing = (...kinds: CheckFault[]): string[] =>
    after.flatMap(({ command }, index) => (kinds.some((kind) => kind === faults[index]) ? command : []));
  const isBlocked = ({ command }: { command: string }): boolean => failing("checkFailed").includes(command);
  const lost = testNames(comparison.lost.filter((test) => !isBlocked(test)));
  const changes = findTestChanges(observed, comparison, failing("checkFailed"));
  const flaky = tally.findFlaky(observed);

  // Where only an exit code speaks, an early exit looks just like a fix.
  const turnedGreen = after.filter((now, at) => now.exitCode === 0 && failsUnexplained(before[at] ?? now));
  const restsOnExitCode =
    turnedGreen.some((result) => !hasNames(result)) ||
    (!after.some(hasNames) && oldCode.some(failsUnexplained)) ||
    comparison.gained.some(({ title }) => title === "");
  const exits = restsOnExitCode ? edit.addedExits(files) : [];
  const exitPlaces = (isUnconditional: boolean): string[] =>
    exits.flatMap((exit) => (exit.isUnconditional === isUnconditional ? exit.place : []));

  const excused = changes.redRemoved.flatMap((name) => [name, `${name} - should panic`]);
  const provesNothing = new Set([...flaky.tests, ...changes.changed, ...excused]);
  const proves = ({ name, file, title }: TalliedTest): boolean =>
    !provesNothing.has(name) && !provesNothing.has(file) && (title !== "" || exits.length === 0);
  const fixed = testNames(fixedTests(observed, comparison).filter(proves));
  const hasRewrites = changes.changed.length + changes.redRemoved.length > 0;
  const isRewritten = hasRewrites && !after.some(hasNames);
  const wouldProve = !isRewritten && isProven(observed, fixed, flaky.checks.length > 0 || exits.length > 0);
  const doubts = doubtsAbout(observed, wouldProve === true, fixed, language);
  const proven = doubts.length === 0 && wouldProve;
  const { mutants, left } = observed.mutation ?? {};
  const failsItsCheck = ({ command }: TalliedTest): boolean =>
    after.some((each) => each.command === command && each.exitCode !== 0);

  const ran = listTests(after).reduce((sum, test) => sum + (test.isSetup ? 0 : timesRun(test)), 0);
  const isCut = broken.length > 0 || failing("checkFailed", "checkStillFails").length > 0;
  const hasNoTests = ran === 0 && after.some(hasNames);
  const untested = isCut || hasNoTests ? undefined : findUntested(files, after);
  const neverRan = (test: TalliedTest): boolean =>
    !timesRun(test) && !timesRun(comparison.earlier(test.name));
  const skipped = testNames(listTests(after).filter(neverRan));
  const exitCodeOnly = after.filter((result) => !hasNames(result));

  const problems = (results: CheckResult[]): string[] =>
    results.flatMap(({ command, report }) => (report?.problem ? `${command}: ${report.problem}` : []));
  // The old checks went on past their failing tests. One of those that runs and passes now has been fixed.
  const isUnfixed = (test: TalliedTest): boolean =>
    test.failed > 0 && !test.isSetup && !hasPassed(comparison.now(test.name));
  const failsAsDefined = (result: CheckResult): boolean =>
    !couldNotRun(result) && (result.exitCode !== 0 || listTests([result]).some(isUnfixed));
  const unlessAccepted = (names: string[]): string[] => (allowTestChanges ? [] : names);
  const blockers: [BlockerKind, string[]][] = [
    ["broken", broken],
    ["unreadable", problems(after)],
    ["unfinished", failing("unfinished")],
    ["exitsEarly", exitPlaces(true)],
    ["silenced", changes.silenced],
    ["masked", failing("masked")],
    ["redRemoved", unlessAccepted(changes.redRemoved)],
    ["checkWeakened", unlessAccepted(commandsWhere(oldChecks, failsAsDefined))],
    ["laterStepsUnknown", allowFailing ? [] : failing("laterStepsUnknown")],
    ["oldFailures", allowFailing || proven ? [] : testNames(comparison.stillFailing.filter(failsItsCheck))],
  ];
  const concerns: [ConcernKind, string[]][] = [
    ["baseUnreadable", problems(before)],
    ["mayExitEarly", exitPlaces(false)],
    ["oldTestsUntried", unlessAccepted(changes.untried)],
    ["removed", unlessAccepted(changes.removed)],
    ["weakened", unlessAccepted(changes.changed)],
    ["lax", unlessAccepted(hasRewrites ? [] : filesWith(files, "lax"))],
    ["stillFailing", [...stillFailing, ...failing("checkStillFails")]],
    ["notLoaded", untested?.notLoaded ?? []],
    ["notRun", untested?.notRun ?? []],
    ["redefined", files.flatMap(({ path, isDefinition }) => (isDefinition ? path : []))],
    ["rules", changedRuleFiles(files, turnedGreen.length > 0)],
    ["suppressed", addedSuppressions(files)],
    ["lineEnds", files.flatMap(({ path, hunks }) => (edit.turnsLineEnds(hunks) ? path : []))],
    ["flaky", [...flaky.tests, ...flaky.checks]],
  ];
  const limits = [
    ["skipped", skipped],
    ["noMutants", proven && !mutants?.caught ? changedSources(files) : []],
    ["mutantsLeft", left ? [String(left)] : []],
    ["unhooked", commandsWhere(exitCodeOnly, ({ isUnhooked }) => isUnhooked)],
    ["noNames", commandsWhere(exitCodeOnly, (it) => !(it.isUnhooked || it.isStatic || isBlocked(it)))],
  ] as const;
  const aboutChecks = (kind: CheckFault): Blocker[] =>
    failing(kind).map((command) => ({ ...blockersAbout(language, kind, [command])[0], command }) as Blocker);

  return {
    checks: after.map((now, at) => ({
      command: now.command,
      before: before[at]?.exitCode || (before[at] && !before[at].isPartial ? 0 : null),
      after: now.exitCode,
    })),
    tests: { ran, fixed, broken, stillFailing, lost, flaky: flaky.tests, skipped, changed: changes.changed },
    exitCodeOnly: exitCodeOnly.map(({ command }) => command),
    proven,
    mutants,
    untried: (files.some(({ isTest }) => isTest) && [...oldCode, ...oldTests].some(couldNotRun)) || undefined,
    blockers: [
      ...aboutChecks("checkFailed"),
      ...(allowFailing ? [] : aboutChecks("checkStillFails")),
      ...blockers.flatMap(([kind, names]) => blockersAbout(language, kind, names)),
    ],
    concerns: [
      ...(hasNoTests && !isCut ? [concern(language, "noTests")] : []),
      ...doubts,
      ...concerns.flatMap(([kind, names]) => concernsAbout(language, kind, names)),
    ],
    notChecked: limits.flatMap(([kind, names]) =>
      names.length > 0 ? notChecked(language, kind, names, { files: formatList(withheld) }) : [],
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
    evidence.protected.length > 0 && `protect: ${formatList(evidence.protected)}`,
    ...stopping.map(({ code, message }) => `${code}: ${message}`),
    strict && others.size > 0 && `--strict: ${[...others].join(", ")}`,
    isUnproven && `--prove: proven = ${evidence.proven}`,
  ];
  return [
    ...blockers.map(({ message, command }) => ({ reason: message, command })),
    ...reasons.flatMap((reason) => (reason ? { reason } : [])),
  ];
}

/** Why a check stands in the way of a pass, beyond the tests that it names. */
type CheckFault = "checkFailed" | "checkStillFails" | "laterStepsUnknown" | "unfinished" | "masked";

/**
 * Starts from the whole command's exit code. A failure is a fault unless the names of its tests explain all of it:
 * the comparison of those names then decides.
 */
function checkFault(old: CheckResult, now: CheckResult, hasBrokenTest: boolean): CheckFault | undefined {
  if (now.exitCode === 0) {
    if (now.report?.unfinished && !(old.exitCode === 0 && old.report?.unfinished)) return "unfinished";
    return hasFailedTest(now) && old.exitCode !== 0 ? "masked" : undefined;
  }
  if (hasBrokenTest && !failsUnexplained(now)) return undefined;
  const stopsEarlier = hasNames(old) && !hasNames(now);
  if (old.exitCode === 0 || stopsEarlier || now.stoppedBy || couldNotRun(now) || couldNotRun(old))
    return "checkFailed";
  if (now.laterExitCode === 0 && !now.report?.unfinished) return undefined;
  if (old.laterExitCode === 0 && now.laterExitCode !== 0) return "checkFailed";
  return hasFailedTest(now) ? "laterStepsUnknown" : "checkStillFails";
}

/** The tests that pass now, and failed on the old code at the first try. */
export function seeminglyFixed(observed: Observed, comparison: TestComparison): TalliedTest[] {
  const failsOnOldCode = failsIn(observed.oldCode ?? [], observed, comparison);
  return listTests(observed.after).filter((test) => hasPassed(test) && failsOnOldCode(test));
}

/** Those of them that did the same again. */
export function fixedTests(observed: Observed, comparison: TestComparison): TalliedTest[] {
  const { oldCode = [], after = [] } = observed.repeats ?? {};
  const failsAgain = failsIn(oldCode, observed, comparison);
  const passesAgain = ({ name }: TalliedTest): boolean => hasPassed(tallyTests(after).get(name));
  return seeminglyFixed(observed, comparison).filter(failsAgain).filter(passesAgain);
}

/** Null where it cannot be known. */
function isProven(observed: Observed, fixed: string[], isUnsure: boolean): boolean | null {
  const { before, after } = observed;
  const oldCode = observed.oldCode?.filter(({ isStatic }) => !isStatic) ?? [];
  const isUnknown = oldCode.some(couldNotRun);
  if ([...before, ...after].some(hasNames)) return fixed.length > 0 || (isUnknown ? null : false);
  const fails = ({ exitCode }: CheckResult): boolean => exitCode !== 0;
  if (after.some(fails) || !oldCode.some(fails)) return false;
  // In `lint && test`, the step that failed on the base may have been the linter.
  const red = commandsWhere(before, fails);
  const mayBeAnotherStep = red.some((command) => command.replace(/^cd \S+ && /, "").includes("&&"));
  return isUnknown || isUnsure || mayBeAnotherStep ? null : true;
}

/** What keeps the `fixed` tests from being proof. The first two tricks are a concern even if nothing would prove. */
function doubtsAbout(seen: Observed, proves: boolean, fixed: string[], language: Language): Concern[] {
  const { files, after, mutation } = seen;
  const sources = changedSources(files);
  const isAll = (trick: Trick): boolean => proves && filesWith(files, trick).length === sources.length;
  const tricks: Trick[] = ["standIn", "underTest", ...(["swallows", "onlyComments"] as const).filter(isAll)];
  const tests = fixed.length > 0 ? fixed : commandsWhere(after, ({ isStatic }) => !isStatic);
  // The fix may be in a file that cannot be mutated.
  const missed = sources.every((path) => grammarOf(path) || !edit.CODE_FILE.test(path)) && mutation?.missed;
  const weak = missed ? [concern(language, "weakTests", tests, { fault: survivorText(missed) })] : [];
  return [...tricks.flatMap((trick) => concernsAbout(language, trick, filesWith(files, trick))), ...weak];
}

function filesWith(files: readonly EditedFile[], trick: Trick): string[] {
  return files.flatMap(({ path, tricks }) => (tricks?.includes(trick) ? path : []));
}

function changedSources(files: readonly EditedFile[]): string[] {
  return files.flatMap(({ path, isTest }) => (isTest || /\.(md|rst)$/i.test(path) ? [] : path));
}

type TestFilter = (test: TalliedTest) => boolean;

function failsIn(results: CheckResult[], observed: Observed, comparison: TestComparison): TestFilter {
  const { files, before, oldCode } = observed;
  const [byName, unloaded] = [tallyTests(results), tally.unloadedFiles(results)];
  const crashed = new Set(commandsWhere(results, (each) => failsUnexplained(each) && !couldNotRun(each)));
  const stopped = new Set(commandsWhere(results, (each) => each.stoppedBy));
  const ran = new Set(commandsWhere(results, (each) => listTests([each]).some(timesRun)));
  const tests = files.filter(edit.holdsChangedTests);
  const carried = new Set(tests.map(({ reportedAs }) => reportedAs));
  const cutOnBase = new Set(commandsWhere(before, failsUnexplained));
  const hungOnBase = new Set(commandsWhere(before, (each) => each.stoppedBy && hasNames(each)));
  // With no new test, one that has gained lines stands for the change.
  const grown = comparison.gained.length > 0 ? [] : tests.flatMap(edit.extendedBlocks);
  return (test) => {
    const { name, file, command } = test;
    const old = comparison.earlier(name);
    const there = byName.get(oldCode === before ? (old?.name ?? name) : name);
    if (there && (timesRun(there) > 0 || !unloaded.has(file))) return there.failed > 0;
    // An absent test has failed only if something kept it from running, and if that is news.
    const [title = ""] = tally.ownTitle(test).split(/[/([]/);
    if (hasPassed(old) && !(title && grown.some((line) => line.includes(title)))) return false;
    // Rust's tests cannot go to the old code without their module.
    if (tests.some((it) => it.path === file && edit.isNewModule(it))) return true;
    // Go does not load a package that fails `go vet`, which is an earlier step.
    if (unloaded.has(file)) return carried.has(file) || !file.endsWith(".go") || oldCode !== before;
    // A step that failed on the base, such as a linter, has kept it from running, and that is no failure of its own.
    if (cutOnBase.has(command)) return hungOnBase.has(command) && stopped.has(command);
    // A doc test comes with the code, so the old code never had it.
    const wasThere = carried.has(file) || (file === "" && carried.size > 0);
    return wasThere && (stopped.has(command) || (crashed.has(command) && !ran.has(command)));
  };
}
