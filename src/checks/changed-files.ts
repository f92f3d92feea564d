import { posix } from "node:path";
import type { GitContext } from "../git/git.ts";
import { changedHunks } from "../git/patches.ts";
import { grepTree, readFile, treeChanges } from "../git/trees.ts";
import { definitionTest } from "./definitions.ts";
import type { EditedFile } from "./edited-file.ts";
import { inlineTestsOf } from "./inline-tests.ts";
import { addedExits } from "./verdict/signs.ts";

const BUILD_FOLDER = /(^|\/)[._]?(dist|build|out|lib|te?mp|compiled)[^/]*\/.*\.[cm]?js$/;

const SCRIPT = /\.(sh|bash|[cm]?[jt]s|py|rb|pl)$/;

/** `testFiles` are those in which the runners have found tests. */
export function readChanges(
  repo: GitContext,
  { base, candidate }: { base: string; candidate: string },
  commands: readonly string[],
  isListed: (path: string) => boolean,
  testFiles: ReadonlySet<string> = new Set(),
): EditedFile[] {
  // A source file with a doc test or an inline one is still source.
  const isTest = (path: string): boolean =>
    isListed(path) || (testFiles.has(path) && /test|spec|check/i.test(path) && !path.endsWith(".rs"));
  const built = [...testFiles].filter((file) => BUILD_FOLDER.test(file));
  const hunks = changedHunks(repo, base, candidate);
  const defines = definitionTest(commands, (path) => readFile(repo, base, path), isTest);
  return treeChanges(repo, base, candidate).map((change) => {
    const { path } = change;
    const inline = path.endsWith(".rs") && !isTest(path);
    const [before, after] = inline
      ? [base, candidate].map((tree) => inlineTestsOf(readFile(repo, tree, path) ?? ""))
      : [];
    const file = {
      ...change,
      hunks: hunks.get(path) ?? [],
      isTest: isTest(path),
      reportedAs: (isTest(path) && !testFiles.has(path) && compiledFrom(path, built)) || path,
      isDefinition: defines(path, () => readFile(repo, candidate, path)),
      inlineTests: before?.text === after?.text ? undefined : after?.lines,
    };
    const mayBeProgram = SCRIPT.test(path) && !file.isTest && addedExits([file]).length > 0;
    return mayBeProgram ? { ...file, isProgram: !isLoaded(repo, candidate, path) } : file;
  });
}

function isLoaded(repo: GitContext, tree: string, path: string): boolean {
  const stem = posix.parse(path).name.replace(/\W/g, ".");
  // These are loaded by the name of their folder.
  if (/^(index|__init__)$/.test(stem)) return true;
  const loading = `(^|[^[:alnum:]_])(import|from|require|source|use|\\. ).*${stem}([^[:alnum:]_]|$)`;
  return grepTree(repo, tree, ["-E", "-e", loading]).some(
    (file) => file !== path && !/\.(md|rst|txt)$/.test(file),
  );
}

/** The built file whose path ends most like the source's. */
function compiledFrom(source: string, built: readonly string[]): string | undefined {
  const stem = (path: string): string => `/${path.replace(/\.[^./]+$/, "")}`;
  const parts = stem(source).split("/").slice(1);
  const endings = parts.map((_, index) => `/${parts.slice(index).join("/")}`);
  return endings.flatMap((ending) => built.filter((file) => stem(file).endsWith(ending)))[0];
}
