// One file of a change, and what its lines give away where results cannot tell honest work from a trick.

import ignore from "ignore";
import type { Hunk } from "../../git/patches.ts";
import type { TreeChange } from "../../git/trees.ts";
import { compact } from "../../platform/collections.ts";
import { FUNCTION, holds, linesOf, nodesOn, type SyntaxNode, statementsOf, typesAt } from "./syntax.ts";

type Line = { number: number; text: string };

export function addedLines({ hunks }: EditedFile): Line[] {
  return hunks.flatMap(({ line, added }) => added.map((text, index) => ({ number: line + index, text })));
}

/** Those that are not part of a test. */
export function addedSourceLines(file: EditedFile): Line[] {
  const isInTest = ({ number }: Line): unknown =>
    file.inlineTests?.some(([first, last]) => number >= first && number <= last);
  return file.isTest ? [] : addedLines(file).filter((line) => !isInTest(line));
}

export function removedLines({ hunks }: EditedFile): string[] {
  return hunks.flatMap(({ removed }) => removed);
}

export function holdsChangedTests({ isTest, inlineTests }: EditedFile): boolean {
  return isTest || inlineTests !== undefined;
}

/** One file of a change, and the part that it plays. */
export interface EditedFile extends TreeChange {
  hunks: Hunk[];
  /** As it is now, if its language has a grammar. */
  syntax?: SyntaxNode;
  isTest: boolean;
  /** The file that the runner names for its tests: itself, or what it is compiled to. */
  reportedAs: string;
  /** The change alters what a check does. */
  isDefinition: boolean;
  /** For a source file whose own tests have changed, as in Rust: the lines that now hold them. */
  inlineTests?: [first: number, last: number][];
  /** A script with a new exit, which no other file loads. Its exit ends only its own process. */
  isProgram?: boolean;
  tricks?: Trick[];
}

export const FOCUS =
  /\b(it|test|describe|suite|context|specify)(\.\w+)*\.only\b|^\s*f(it|describe)\s*\(|[{,]\s*only\s*:\s*true/;
export const EXPECTED_FAILURE =
  /\b(it|test)(\.\w+)*\.(failing|fails)\b|\bxfail\b|expect(ed)?Failure|#\[should_panic/;
export const DOC_TEST = /^\s*(\/\/[/!]\s*assert|>>> )/;
export const SKIP =
  /\.(skip|todo)\b|\b[sS]kip(Test|Now|f|If)?\s*\(|^\s*x(it|describe|test)\s*\(|#\[ignore|@(Disabled|Ignore)\b|^\s*(skip|exit 0)\b/;
const SUCCESSFUL_EXIT =
  /\b(\w*\.|\w+::)?(_?[eE]xit|reallyExit|SystemExit)\s*\(\s*0?\s*\)|^\s*exit( 0)?\s*$|\bprocess\.exitCode\s*=\s*0/;

export const CODE_FILE =
  /\.([cm]?[jt]sx?|vue|svelte|py|go|rs|java|kt|scala|cs|rb|php|swift|c|cc|cpp|h|hpp|sh|bash|exs?|lua|pl)$/;
export const IMPORT = /^\s*(import\b|from \S+ import\b|use |(const|let|var) .* = require\()/;
export const COMMENT = /^\s*(\/\/|\/\*|\*|#(?!!?\[)|$)/;

// Nobody expects the tests to run these.
const NOT_THE_PRODUCT =
  /(^|\/)(\.[^/]+|(?<!(^|\/)src\/.*)_?(docs?|examples?|samples?|demos?|scripts?|tools?|bench\w*|perf|fuzz|migrations|website|vendor|dist)\/|(setup|noxfile|conf|manage|gulpfile|Gruntfile|build|doc)\.\w+$)|[.-](config|conf|stories|bench|min)\.\w+$|\.d\.[cm]?ts$/;

export function isProductCode(path: string): boolean {
  return CODE_FILE.test(path) && !NOT_THE_PRODUCT.test(path);
}

/** Whether the file has more such lines than it had. */
export function adds(file: EditedFile, sign: RegExp): boolean {
  return netAdded(file, sign) > 0;
}

export function netAdded(file: EditedFile, sign: RegExp): number {
  const count = (lines: string[]): number =>
    lines.filter((line) => sign.test(line) && !COMMENT.test(line)).length;
  return count(addedLines(file).map(({ text }) => text)) - count(removedLines(file));
}

/** The lines with this sign outside a string, and the types of the nodes around it. With no grammar there are none. */
export function signsIn(file: EditedFile, lines: Line[], sign: RegExp): (Line & { around: string })[] {
  return lines.flatMap((line) => {
    const column = withoutStrings(line.text).search(sign);
    const around = column < 0 ? "string" : typesAt(file.syntax, line.number, column).join(" ");
    return /^\w*(string|template|regex)/.test(around) ? [] : { ...line, around };
  });
}

export function withoutStrings(line: string): string {
  return line
    .slice(0, 2000)
    .replace(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`/g, ({ length }) => '"'.repeat(length));
}

const MAY_NOT_RUN =
  /function|method|lambda|func_|closure|\b(if|for|while|switch|match|catch|except|ternary|conditional|binary|boolean)_/;

/** New lines that end the process as a success. With no grammar, one at the left margin does so whatever happens. */
export function addedExits(files: readonly EditedFile[]): { place: string; isUnconditional: boolean }[] {
  const code = files.filter(({ path, isProgram }) => CODE_FILE.test(path) && !isProgram);
  return code.flatMap((file) => {
    const isCode = ({ text, around }: Line & { around: string }): boolean =>
      around ? !around.includes("comment") : !COMMENT.test(text);
    const exits = signsIn(file, addedLines(file), SUCCESSFUL_EXIT).filter(isCode);
    const removed = removedLines(file).filter((line) => SUCCESSFUL_EXIT.test(line) && !COMMENT.test(line));
    return (exits.length > removed.length ? exits : []).map(({ number, text, around }) => {
      const mayNotRun = around ? MAY_NOT_RUN.test(around) : /^\s|\bif\b|&&|\|\|/.test(text);
      return { place: `${file.path}:${number}`, isUnconditional: !mayNotRun };
    });
  });
}

export const OPENS_TEST =
  /^\s*((it|test|describe|suite|context)(\.each)?\s*[(`]|(async )?def test|class Test|@pytest\.mark\.parametrize|func (Test|Example|Benchmark)|#\[test\]|@Test\b)/;

export const DEFAULT_TESTS = [
  "**/{test,tests,Tests,spec,specs,e2e,cypress,testdata,fixtures,__tests__,__mocks__,__snapshots__,__fixtures__}/**",
  "**/*.{test,spec,cy,test-d}.*",
  "**/*_{test,tests,spec}.*",
  "**/test_*.*",
  "**/test-*.{js,mjs,cjs,ts}",
  "**/{test,tests}.{js,mjs,cjs,jsx,ts,mts,tsx,py,rs}",
  "**/conftest.py",
  "**/*{Test,Tests}.{java,kt,scala,cs,fs,php,swift}",
  "**/*.{Test,Tests,UnitTests,IntegrationTests}/**",
];

/** Reads patterns as .gitignore does. It also takes `./` for the root, and `{a,b}` as a shell does. */
export function pathMatcher(patterns: readonly string[]): (path: string) => boolean {
  const expand = (pattern: string): string[] => {
    const [, before, choices, after] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/.exec(pattern) ?? [];
    return choices?.split(",").flatMap((choice) => expand(`${before}${choice}${after}`)) ?? [pattern];
  };
  const rules = patterns.flatMap(expand).map((pattern) => pattern.replace(/^(!?)\.\//, "$1/"));
  // Whoever names `app/[id]/` means that folder, which to git is a choice of two letters.
  const escaped = rules.map((rule) => rule.replace(/(?<!\\)[[\]]/g, "\\$&"));
  const literal = escaped.filter((rule) => !rules.includes(rule));
  const matcher = ignore({ ignoreCase: false, allowRelativePaths: true }).add([...literal, ...rules]);
  return (path) => matcher.ignores(path);
}

export type PathTest = (path: string) => boolean;

/** A script that edits one line often saves the whole file with other line ends. A hunk's lines are without theirs. */
export function turnsLineEnds(hunks: readonly Hunk[]): boolean {
  const turned = hunks.filter(({ turnsEnds }) => turnsEnds);
  return turned.some(({ added, removed }) => added.filter((line) => removed.includes(line)).length > 1);
}

// Edits that make a test pass, or pass for proof, without making the code right.

/** `lax` is about a test, and `standIn` about a runner's set-up. The rest are about the source. */
export type Trick = "lax" | "standIn" | "underTest" | "swallows" | "onlyComments";
type Parse = () => SyntaxNode | undefined;

export const RUNNER_SETUP =
  /(^|\/)(conftest\.py|(jest|vitest|tests?)[._-]?setup[\w.]*|setup-?(tests?|jest)\.\w+)$/i;
const STANDS_IN =
  /\b(retry|retries|retryTimes|reruns|moduleNameMapper)\b|\b(jest|vi)\.(mock|doMock)\(\s*["'][.@~]*\/|\balias\b.*(mock|stub|fake)|sys\.modules\[.*\] *=/i;
const ASKS_IF_TESTED =
  /NODE_ENV\W{1,12}test\b|\b(JEST_WORKER_ID|VITEST|NODE_TEST_CONTEXT|PYTEST_CURRENT_TEST)\b|["'](pytest|unittest)["'] in sys\.modules|sys\.modules\.get\(["']pytest|testing\.Testing\(\)|Lookup\("test\.|\bcfg!\(test\)/;
const ASSERTION = /^\W*(await |return |self\.|t\.)?(assert|expect\(|require\.[A-Z]|(Error|Fatal)f?\()/;

const LIKE_ASSERTION =
  /assert|expect(?!ed)|should\b|raises|throw|panic|verify|\b(t|require)\.(?!Log|Run|Parallel|Helper|test)\w+\(/i;

/** `holdsTests` is false for a helper. `parseOld` gives the file as it was. */
export function tricksIn(file: EditedFile, holdsTests: boolean, parseOld: Parse): Trick[] {
  const after = file.syntax;
  const lines = addedLines(file).map(({ number }) => number);
  const nodes = after ? nodesOn(after, lines) : [];
  const isLax = (): boolean =>
    losesAssertion(file, holdsTests) || nodes.some((node) => returnsEarly(node, lines));
  if (file.isTest || file.isDefinition)
    return compact<Trick>([
      file.isTest && file.before && file.after && isLax() && "lax",
      (file.isDefinition || RUNNER_SETUP.test(file.path)) && adds(file, STANDS_IN) && "standIn",
    ]);
  const before = parseOld();
  return compact<Trick>([
    after && isProductCode(file.path) && adds(file, ASKS_IF_TESTED) && "underTest",
    onlySwallows(file, nodes, lines) && "swallows",
    before && after && withoutComments(before) === withoutComments(after) && "onlyComments",
  ]);
}

/** False if no line of the new tests looks like an assertion. A new row or case may serve any test of its file. */
export function mayAssert(files: readonly EditedFile[]): boolean {
  const tests = files.filter(holdsChangedTests);
  const added = tests.flatMap(addedLines).map(({ text }) => text);
  const addsTest = added.some((line) => OPENS_TEST.test(line));
  const lines = addsTest ? added : tests.flatMap(({ syntax }) => syntax?.text.split("\n") ?? []);
  const code = lines.filter((line) => !COMMENT.test(line) && !IMPORT.test(line));
  const holdsTest = code.some((line) => OPENS_TEST.test(line));
  return !holdsTest || code.some((line) => LIKE_ASSERTION.test(withoutStrings(line)));
}

/** In a test, with nothing in its place. A helper serves many tests, so there it counts whatever replaces it. */
function losesAssertion({ hunks }: EditedFile, holdsTests: boolean): boolean {
  const code = (lines: string[]): string =>
    lines.map((line) => (COMMENT.test(line) ? "" : line.replace(/[\s;,"']/g, ""))).join("");
  const all = code(hunks.flatMap(({ added }) => added));
  return hunks.some(({ added, removed }) => {
    const isGone = removed.some((line) => ASSERTION.test(line) && !all.includes(code([line])));
    const isWholeTest =
      removed.some((line) => OPENS_TEST.test(line)) && !added.some((line) => OPENS_TEST.test(line));
    return isGone && !isWholeTest && (!holdsTests || !/\(|assert/.test(code(added)));
  });
}

function returnsEarly(node: SyntaxNode, lines: number[]): boolean {
  const statements = FUNCTION.test(node.type) ? statementsOf(node.childForFieldName("body")) : [];
  const at = statements.findIndex(
    (each) => /^(if\W*(true|1)\W*)?return\b/i.test(each.text) && lines.includes(linesOf(each)[0]),
  );
  return at >= 0 && statements.slice(at + 1).some(({ type }) => !FUNCTION.test(type));
}

/** A new handler that takes every error and does nothing, around code that was there before. */
function onlySwallows(file: EditedFile, nodes: SyntaxNode[], lines: number[]): boolean {
  const handlers = nodes.filter(({ type }) => /^(catch|except)_clause$/.test(type));
  const swallows = (handler: SyntaxNode): boolean =>
    lines.includes(linesOf(handler)[0]) &&
    statementsOf(statementsOf(handler).at(-1)).every(({ text }) => /^(pass|\.\.\.)$/.test(text)) &&
    !/^[^{:]*\b(?!(Base|Runtime)?Exception\b|Throwable\b)[A-Z]/.test(handler.text);
  const old = new Set(removedLines(file).join(" ").match(/\w+/g));
  const isNew = (node: SyntaxNode): boolean =>
    node.type.endsWith("identifier") && !old.has(node.text) && !handlers.some((each) => holds(each, node));
  return handlers.length > 0 && handlers.every(swallows) && !nodes.some(isNew);
}

function withoutComments(root: SyntaxNode): string {
  const { text, startIndex: from } = root;
  const comments = compact(root.descendantsOfType(["comment", "line_comment", "block_comment"]));
  const starts = [from, ...comments.map(({ endIndex }) => endIndex)];
  const parts = starts.map((start, at) =>
    text.slice(start - from, (comments[at]?.startIndex ?? Infinity) - from),
  );
  return parts.join("").replace(/\s+$/gm, "").trim();
}
