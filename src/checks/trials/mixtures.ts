import { type GitContext, git } from "../../git/git.ts";
import { changedPaths, grepTree, readFile, reversed, type TreeChange, withEntries } from "../../git/trees.ts";
import { installedPart } from "../../workspace/ecosystems.ts";
import { readChanges } from "../changed-files.ts";
import type { EditedFile } from "../edited-file.ts";
import { DEFAULT_TESTS, pathMatcher } from "../globs.ts";
import { withInlineTestsOf } from "../inline-tests.ts";
import { isProductCode } from "../verdict/untested.ts";
import type { Trial } from "./trial.ts";

// Trees with the tests of one end of a change, and the code of the other.

const MANIFEST =
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|(yarn|bun|uv|poetry|Cargo|Gemfile)\.lock|pnpm-lock\.yaml|pyproject\.toml|.*requirements.*\.txt|go\.(mod|sum)|Cargo\.toml|Gemfile|pom\.xml)$/;
const CHANGELOG = /(^|\/)(changelog|changes|history|news|release-notes)(\.(md|rst|txt))?$|^\.changeset\//i;

/** A change, as the trials see it. */
export interface Change extends Pick<Trial, "commands" | "coverage"> {
  base: string;
  candidate: string;
  /** `testFiles` are those in which the runners have found tests. */
  files(testFiles?: ReadonlySet<string>): EditedFile[];
  /** Each of these gives a tree. */
  newTestsOnOldCode(files: readonly EditedFile[]): string;
  oldTestsOnNewCode(files: readonly EditedFile[]): string;
  oldChecksOnNewCode(files: readonly EditedFile[]): string;
  filesMentioning(word: string): string[];
}

type Ends = Pick<Change, "base" | "candidate" | "commands">;

export function readChange(
  repo: GitContext,
  ends: Ends,
  testGlobs: readonly string[] = DEFAULT_TESTS,
): Change {
  const { base, candidate, commands } = ends;
  const isTest = pathMatcher(testGlobs);
  const watch = changedPaths(repo, base, candidate).filter((path) => isProductCode(path) && !isTest(path));
  return {
    ...ends,
    coverage: { watch, isTest },
    files: (testFiles) => readChanges(repo, ends, commands, isTest, testFiles),
    newTestsOnOldCode: (files) => newTestsOnOldCode(repo, ends, files),
    oldTestsOnNewCode: (files) => oldTestsOnNewCode(repo, ends, files),
    oldChecksOnNewCode: (files) => oldChecksOnNewCode(repo, ends, files),
    filesMentioning: (word) => grepTree(repo, candidate, ["-F", "-e", word]),
  };
}

/** A new test that fails for want of a package or a setting proves nothing, so those come along. */
function newTestsOnOldCode(
  repo: GitContext,
  { base, candidate }: Ends,
  files: readonly EditedFile[],
): string {
  const hasTests = files.some(({ isTest, inlineTests }) => isTest || inlineTests);
  const installed = (tree: string, path: string): string => installedPart(path, readFile(repo, tree, path));
  const isPackageList = ({ path }: EditedFile): boolean =>
    MANIFEST.test(path) && installed(base, path) !== installed(candidate, path);
  const carried = files.filter(
    (file) =>
      file.isTest || file.isDefinition || (hasTests && (CHANGELOG.test(file.path) || isPackageList(file))),
  );
  return withEntries(repo, base, [...carried, ...withInlineTests(repo, files, base, candidate)]);
}

function oldTestsOnNewCode(
  repo: GitContext,
  { base, candidate, commands }: Ends,
  files: readonly EditedFile[],
): string {
  // A check cannot run without a new test file that it names.
  const isNamed = ({ path, before }: EditedFile): boolean =>
    !before && commands.some((line) => line.includes(path));
  const undone = files.filter((file) => (file.isTest && !isNamed(file)) || CHANGELOG.test(file.path));
  return withEntries(repo, candidate, [
    ...reversed(undone),
    ...withInlineTests(repo, files, candidate, base),
  ]);
}

function oldChecksOnNewCode(repo: GitContext, { candidate }: Ends, files: readonly EditedFile[]): string {
  return withEntries(
    repo,
    candidate,
    reversed(files.filter(({ path, isDefinition }) => isDefinition && !mayBeUnderTest(path))),
  );
}

/** A check may start the very program that it tests, and a fix to that is no weaker check. */
function mayBeUnderTest(path: string): boolean {
  return (
    /\.(sh|bash|[cm]?[jt]s|py|rb|pl)$|(^|\/)bin\//.test(path) &&
    !/test|spec|check|verify|lint|conf|\b(ci|run)\b|mocharc/i.test(path)
  );
}

function withInlineTests(
  repo: GitContext,
  files: readonly EditedFile[],
  codeTree: string,
  testsTree: string,
): TreeChange[] {
  return files.flatMap(({ path, inlineTests }) => {
    const code = inlineTests && readFile(repo, codeTree, path);
    if (code === undefined) return [];
    const input = withInlineTestsOf(code, readFile(repo, testsTree, path) ?? "");
    return { path, after: `100644 ${git(repo, ["hash-object", "-w", "--stdin"], { input })}` };
  });
}
