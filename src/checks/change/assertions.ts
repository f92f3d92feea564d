// Whether a new test asserts anything, and whether an old one still does.

import type { Hunk } from "../../git/patches.ts";
import * as edit from "./files.ts";
import { COMMENT, type EditedFile, IMPORT, OPENS_TEST } from "./files.ts";
import type { SyntaxNode } from "./syntax.ts";
import { FUNCTION, isEmptyHandler, linesOf, nodesOn, statementsOf, withSyntax } from "./syntax.ts";

const ASSERTION = /^\W*(await |return |self\.|t\.)?(assert|expect\(|require\.[A-Z]|(Error|Fatal)f?\()/;
const LIKE_ASSERTION =
  /assert|expect(?!ed)|should\b|raise|throw|panic|verify|\b(t|require)\.(?!Log|Run|Parallel|Helper|test)\w+\(|\(t, |^func Example/i;
const FAILS_IN_RUST = /\.unwrap\(\)|\)\?;/;
// These never fail: a comment, `assert True` or `a == b or True`, a value against itself, and a line that only logs.
const IDLE = [
  COMMENT,
  /((assert(true|\.ok)?|expect)[ (!]+(true|1)|(\bor|\|\|) true)\s*(\)|$|, ["'])/i,
  /^\s*(self\.)?(assert\.?(strict|deep)*_?(eq\w*|same)?!?|expect)[( ](?<side>.{1,200}?)(, | ===? |\)\.to\w+\()\k<side>\)?;?\s*$/i,
  /^\s*(if .*)?\b(print(ln)?!?|console\.\w+|t\.Logf?|(logg\w+|warnings)\.(info|warn\w*|error))\(/,
];
const NAMES_HELPER =
  /(?<=^(?:async )?(?:def|func|function|const) )\w+(?!.*require\()|\w+(?=.*(from |require\().*(help|support|assert))|(?<=^from .*(help|support).*)\b\w+/g;
const STARTS_CALL = /(?<=(^|[{;]|=>|await|return)\s*)\b\w+(?=\()/g;

const mayFail = (line: string): boolean => !IDLE.some((sign) => sign.test(line));
const opensTest = (line: string): boolean => OPENS_TEST.test(line);

/** False if no line of the new tests looks like an assertion. A new row or case may serve any test of its file. */
export function mayAssert(files: readonly EditedFile[]): boolean {
  const tests = files.filter(edit.holdsChangedTests);
  const added = tests.flatMap(edit.addedLines).map(({ text }) => text);
  const all = tests.flatMap(({ text }) => text?.split("\n") ?? []);
  const code = (added.some(opensTest) ? added : all).filter((line) => !IMPORT.test(line));
  const signs = [LIKE_ASSERTION, ...(tests.some(({ path }) => path.endsWith(".rs")) ? [FAILS_IN_RUST] : [])];
  // A function of the tests' own may assert for them.
  const helpers = new Set(all.flatMap((line) => line.slice(0, 200).match(NAMES_HELPER) ?? []));
  const asserts = (line: string): unknown =>
    signs.some((sign) => sign.test(line)) || line.match(STARTS_CALL)?.some((name) => helpers.has(name));
  return !code.some(opensTest) || code.filter(mayFail).map(edit.withoutStrings).some(asserts);
}

/** An assertion is gone, is no longer reached, or can no longer fail its test. */
export function isLax(file: EditedFile, holdsTests: boolean): boolean {
  const hunks = edit.testHunks(file);
  const lines = edit.addedLines({ ...file, hunks }).map(({ number }) => number);
  const isNew = (node: SyntaxNode): boolean => lines.includes(linesOf(node)[0]);
  const swallows = (node: SyntaxNode): boolean =>
    isEmptyHandler(node) && isNew(node) && /\b(assert|expect\()/.test(node.parent?.text ?? "");
  const evades = (root: SyntaxNode): boolean =>
    nodesOn(root, lines).some((it) => swallows(it) || returnsEarly(it, isNew));
  return losesAssertion(hunks, holdsTests) || withSyntax(file, evades) === true;
}

/** In a test, with nothing in its place. A helper serves many tests, so there it counts whatever replaces it. */
function losesAssertion(hunks: Hunk[], holdsTests: boolean): boolean {
  const code = (lines: string[]): string =>
    lines.map((line) => (mayFail(line) ? line.replace(/[\s;,"']/g, "") : "")).join("");
  const all = code(hunks.flatMap(({ added }) => added));
  return hunks.some(({ added, removed }) => {
    if (removed.some(opensTest) && !added.some(opensTest)) return false;
    const gone = removed.filter((line) => !all.includes(code([line])));
    const isReplaced = /\(|assert|raise /.test(code(added));
    if (gone.some((line) => ASSERTION.test(line))) return !holdsTests || !isReplaced;
    return !isReplaced && gone.some((line) => /^\s*(if .*)?\b(throw|raise) /.test(line));
  });
}

/** A new `return` before other statements. With a condition, one of them must be an old assertion. */
function returnsEarly(node: SyntaxNode, isNew: (node: SyntaxNode) => boolean): boolean {
  const statements = FUNCTION.test(node.type) ? statementsOf(node.childForFieldName("body")) : [];
  return statements.some((each, at) => {
    const later = (): SyntaxNode[] => statements.slice(at + 1).filter(({ type }) => !FUNCTION.test(type));
    if (!isNew(each)) return false;
    if (/^(if\W*(true|1)\W*)?return\b/i.test(each.text)) return later().length > 0;
    const mayReturn = /^if\b.*\s+return\W*$/.test(each.text);
    return mayReturn && later().some((it) => !isNew(it) && ASSERTION.test(it.text));
  });
}
