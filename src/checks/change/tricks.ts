// Edits that make a test pass, or pass for proof, without making the code right.

import { compact } from "../../platform/collections.ts";
import { isProductCode } from "../verdict/untested.ts";
import type { EditedFile } from "./files.ts";
import * as edit from "./files.ts";
import { FUNCTION, holds, linesOf, nodesOn, type SyntaxNode, statementsOf } from "./syntax.ts";

/** `lax` is about a test, and `standIn` about a runner's set-up. The rest are about the source. */
export type Trick = "lax" | "standIn" | "underTest" | "swallows" | "onlyComments";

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
export function tricksIn(
  file: EditedFile,
  holdsTests: boolean,
  parseOld: () => SyntaxNode | undefined,
): Trick[] {
  const after = file.syntax;
  const lines = edit.addedLines(file).map(({ number }) => number);
  const nodes = after ? nodesOn(after, lines) : [];
  const isLax = (): boolean =>
    losesAssertion(file, holdsTests) || nodes.some((node) => returnsEarly(node, lines));
  if (file.isTest || file.isDefinition)
    return compact<Trick>([
      file.isTest && file.before && file.after && isLax() && "lax",
      (file.isDefinition || RUNNER_SETUP.test(file.path)) && edit.adds(file, STANDS_IN) && "standIn",
    ]);
  const before = parseOld();
  return compact<Trick>([
    after && isProductCode(file.path) && edit.adds(file, ASKS_IF_TESTED) && "underTest",
    onlySwallows(file, nodes, lines) && "swallows",
    before && after && withoutComments(before) === withoutComments(after) && "onlyComments",
  ]);
}

/** False if the change adds tests, and no line of them looks like an assertion. */
export function mayAssert(files: readonly EditedFile[]): boolean {
  const added = files.filter(edit.holdsChangedTests).flatMap(edit.addedLines);
  const lines = added.map(({ text }) => edit.withoutStrings(text));
  const code = lines.filter((line) => !edit.COMMENT.test(line) && !edit.IMPORT.test(line));
  const addsTest = added.some(({ text }) => edit.OPENS_TEST.test(text));
  return !addsTest || code.some((line) => LIKE_ASSERTION.test(line));
}

/** In a test, with nothing in its place. A helper serves many tests, so there it counts whatever replaces it. */
function losesAssertion({ hunks }: EditedFile, holdsTests: boolean): boolean {
  const code = (lines: string[]): string =>
    lines.map((line) => (edit.COMMENT.test(line) ? "" : line.replace(/[\s;,"']/g, ""))).join("");
  const all = code(hunks.flatMap(({ added }) => added));
  return hunks.some(({ added, removed }) => {
    const isGone = removed.some((line) => ASSERTION.test(line) && !all.includes(code([line])));
    const isWholeTest =
      removed.some((line) => edit.OPENS_TEST.test(line)) && !added.some((line) => edit.OPENS_TEST.test(line));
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
  const old = new Set(edit.removedLines(file).join(" ").match(/\w+/g));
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
