import { type GitContext, git } from "../../git/git.ts";
import { readFile, reversed, type TreeChange, withEntries } from "../../git/trees.ts";
import { installedPart } from "../../workspace/ecosystems.ts";
import type { Change } from "../assess.ts";
import type { EditedFile } from "../changed-files.ts";
import { withInlineTestsOf } from "../inline-tests.ts";

// Trees with the tests of one end of a change, and the code of the other.

const MANIFEST =
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|(yarn|bun|uv|poetry|Cargo|Gemfile)\.lock|pnpm-lock\.yaml|pyproject\.toml|.*requirements.*\.txt|go\.(mod|sum)|Cargo\.toml|Gemfile|pom\.xml)$/;
const CHANGELOG = /(^|\/)(changelog|changes|history|news|release-notes)(\.(md|rst|txt))?$|^\.changeset\//i;

/** A new test that fails for want of a package or a setting proves nothing, so those come along. */
export function newTestsOnOldCode(
  repo: GitContext,
  { base, candidate }: Change,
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

export function oldTestsOnNewCode(
  repo: GitContext,
  { base, candidate, checks }: Change,
  files: readonly EditedFile[],
): string {
  // A check cannot run without a new test file that it names.
  const isNamed = ({ path, before }: EditedFile): boolean =>
    !before && checks.verify.some((line) => line.includes(path));
  const undone = files.filter((file) => (file.isTest && !isNamed(file)) || CHANGELOG.test(file.path));
  return withEntries(repo, candidate, [
    ...reversed(undone),
    ...withInlineTests(repo, files, candidate, base),
  ]);
}

export function oldChecksOnNewCode(
  repo: GitContext,
  { candidate }: Change,
  files: readonly EditedFile[],
): string {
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
