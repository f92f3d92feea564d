// A change between two trees: its files, and the trees that mix the tests of one end with the code of the other.

import { posix } from "node:path";
import type { GitContext } from "../../git/git.ts";
import { changedHunks } from "../../git/patches.ts";
import * as trees from "../../git/trees.ts";
import { memoize } from "../../platform/collections.ts";
import { changesPackages } from "../../workspace/ecosystems.ts";
import { LINTER_CONFIG } from "../verdict/rules.ts";
import { definitionTest } from "./definitions.ts";
import type { EditedFile } from "./files.ts";
import * as edit from "./files.ts";
import { type Mutant, mutantsOf } from "./mutants.ts";
import { findInlineTests, grammarOf } from "./syntax.ts";
import { DEFAULT_TESTS, findTestFiles, type PathTest } from "./test-files.ts";
import { tricksIn } from "./tricks.ts";

const CHANGELOG = /(^|\/)(changelog|changes|history|news|release-notes)(\.(md|rst|txt))?$|^\.changeset\//i;

const BUILD_FOLDER = /(^|\/)[._]?(dist|build|out|lib|te?mp|compiled)[^/]*\/.*\.[cm]?js$/;

const SCRIPT = /\.(sh|bash|[cm]?[jt]s|py|rb|pl)$/;

export class Change {
  readonly base: string;
  readonly candidate: string;
  readonly coverage: { watch: string[]; isTest: PathTest };
  readonly paths: string[];
  readonly #readerOf = memoize((tree: string) =>
    memoize((path: string) => trees.readFile(this.repo, tree, path) ?? ""),
  );

  constructor(
    private repo: GitContext,
    ends: [string, string],
    readonly commands: readonly string[],
    testGlobs = DEFAULT_TESTS,
  ) {
    [this.base, this.candidate] = ends;
    this.paths = trees.changedPaths(repo, ...ends);
    const texts = (path: string): string[] => ends.map((tree) => this.#readerOf(tree)(path));
    const isTest = findTestFiles(this.paths, testGlobs, texts, (pattern) =>
      trees.grepTree(repo, this.candidate, ["-E", "-e", pattern]),
    );
    const watch = this.paths.filter((path) => edit.isProductCode(path) && !isTest(path));
    this.coverage = { watch, isTest };
  }

  /** Whether it may have changed what a linter demands. */
  get editsRules(): boolean {
    const defines = this.#defines(this.coverage.isTest);
    return this.paths.some((path) => LINTER_CONFIG.test(path) || defines(path));
  }

  /** `testFiles` are those in which the runners have found tests. */
  files(testFiles: ReadonlySet<string> = new Set()): EditedFile[] {
    const { repo, base, candidate } = this;
    // A source file with a doc test or an inline one is still source.
    const isReported = (path: string): boolean =>
      testFiles.has(path) && /test|spec|check/i.test(path) && !path.endsWith(".rs");
    const isTest = (path: string): boolean => this.coverage.isTest(path) || isReported(path);
    const built = [...testFiles].filter((file) => BUILD_FOLDER.test(file));
    const hunks = changedHunks(repo, base, candidate);
    const defines = this.#defines(isTest);
    return trees.treeChanges(repo, base, candidate).map((change) => {
      const { path } = change;
      const ends = path.endsWith(".rs") && !isTest(path) ? [base, candidate] : [];
      const [before, after] = ends.map((tree) => findInlineTests(this.#readerOf(tree)(path)));
      const own = hunks.get(path) ?? [];
      const isBinary = own.some(({ added, removed }) => [...added, ...removed].join("").includes("\0"));
      const file = {
        ...change,
        hunks: isBinary && !edit.CODE_FILE.test(path) ? [] : own,
        text: grammarOf(path) && this.#readerOf(candidate)(path),
        isTest: isTest(path),
        reportedAs: (isTest(path) && !testFiles.has(path) && compiledFrom(path, built)) || path,
        isDefinition: defines(path),
        inlineTests: before?.text === after?.text ? undefined : after?.lines,
      };
      const mayBeProgram = SCRIPT.test(path) && !file.isTest && edit.addedExits([file]).length > 0;
      const holdsTests = testFiles.has(file.reportedAs) || testFiles.size === 0 || testFiles.has("");
      const tricks = tricksIn(file, holdsTests, () => this.#readerOf(base)(path));
      return { ...file, tricks, isProgram: mayBeProgram && !isLoaded(repo, candidate, path) };
    });
  }

  /** Those of the changed lines. Where lines were only removed, the one before them stands in. */
  mutants(files: readonly EditedFile[]): Mutant[] {
    const sources = files.flatMap((file) => {
      const { path, hunks, isTest, isDefinition, inlineTests, text } = file;
      const cuts = hunks.flatMap(({ line, added }) => (added.length === 0 && !inlineTests ? line : []));
      const lines = [...edit.addedSourceLines(file).map(({ number }) => number), ...cuts];
      return text && !isTest && !isDefinition ? { path, text, lines } : [];
    });
    const product = sources.filter(({ path }) => edit.isProductCode(path));
    const tests = files.filter(edit.holdsChangedTests).flatMap(edit.addedLines);
    return mutantsOf(product.length > 0 ? product : sources, tests.map(({ text }) => text).join("\n"));
  }

  treeWith({ file, text }: Mutant): string {
    const { repo, base, candidate } = this;
    const { after } = trees.treeChanges(repo, base, candidate).find(({ path }) => path === file) ?? {};
    const blob = trees.writeBlob(repo, `${text()}\n`, after?.slice(0, 6));
    return trees.withEntries(repo, candidate, [{ path: file, after: blob }]);
  }

  /** A new test that fails for want of a package or a setting proves nothing, so those come along. */
  newTestsOnOldCode(files: readonly EditedFile[]): string {
    const { repo, base, candidate } = this;
    const hasTests = files.some(edit.holdsChangedTests);
    const servesTests = (path: string): boolean =>
      CHANGELOG.test(path) || /CMakeLists/.test(path) || changesPackages(repo, base, candidate, path);
    const carried = files.filter((it) => it.isTest || it.isDefinition || (hasTests && servesTests(it.path)));
    return trees.withEntries(repo, base, [...carried, ...this.#withInlineTests(files, base, candidate)]);
  }

  oldTestsOnNewCode(files: readonly EditedFile[]): string {
    const { repo, base, candidate, commands } = this;
    // A check cannot run without a new test file that it names, as a build of C names each one.
    const isNamed = ({ path, before }: EditedFile): boolean =>
      !before && (grammarOf(path) === "cpp" || commands.some((line) => line.includes(path)));
    const undone = files.filter((file) => (file.isTest && !isNamed(file)) || CHANGELOG.test(file.path));
    const inline = this.#withInlineTests(files, candidate, base);
    return trees.withEntries(repo, candidate, [...trees.reversed(undone), ...inline]);
  }

  oldChecksOnNewCode(files: readonly EditedFile[]): string {
    const definitions = files.filter(({ path, isDefinition }) => isDefinition && !mayBeUnderTest(path));
    return trees.withEntries(this.repo, this.candidate, trees.reversed(definitions));
  }

  filesMentioning = (word: string): string[] => trees.grepTree(this.repo, this.candidate, ["-F", "-e", word]);

  #defines(isTest: PathTest): PathTest {
    const { repo, base, candidate } = this;
    const redefines = definitionTest(this.commands, (path) => trees.readIfListed(repo, base, path), isTest);
    return (path) => redefines(path, () => trees.readFile(repo, candidate, path));
  }

  #withInlineTests(files: readonly EditedFile[], codeTree: string, testsTree: string): trees.TreeChange[] {
    return files.flatMap(({ path, inlineTests }) => {
      const code = inlineTests && trees.readFile(this.repo, codeTree, path);
      if (code === undefined) return [];
      const tests = findInlineTests(this.#readerOf(testsTree)(path)).text;
      return { path, after: trees.writeBlob(this.repo, `${findInlineTests(code).rest}\n${tests}`) };
    });
  }
}

/** A check may start the very program that it tests, and a fix to that is no weaker check. */
function mayBeUnderTest(path: string): boolean {
  const isProgram = SCRIPT.test(path) || /(^|\/)bin\//.test(path);
  return isProgram && !/test|spec|check|verify|lint|conf|\b(ci|run)\b|mocharc/i.test(path);
}

function isLoaded(repo: GitContext, tree: string, path: string): boolean {
  const stem = posix.parse(path).name.replace(/\W/g, ".");
  // These are loaded by the name of their folder.
  if (/^(index|__init__)$/.test(stem)) return true;
  const loading = `(^|[^[:alnum:]_])(import|from|require|source|use|\\. ).*${stem}([^[:alnum:]_]|$)`;
  const loaders = trees.grepTree(repo, tree, ["-E", "-e", loading]);
  return loaders.some((file) => file !== path && !/\.(md|rst|txt)$/.test(file));
}

/** The built file whose path ends most like the source's. */
function compiledFrom(source: string, built: readonly string[]): string | undefined {
  const stem = (path: string): string => `/${path.replace(/\.[^./]+$/, "")}`;
  const parts = stem(source).split("/").slice(1);
  const endings = parts.map((_, index) => `/${parts.slice(index).join("/")}`);
  return endings.flatMap((ending) => built.filter((file) => stem(file).endsWith(ending)))[0];
}
