// Edits that make a test pass, or pass for proof, without making the code right.

import { compact } from "../../platform/collections.ts";
import { isLax } from "./assertions.ts";
import * as edit from "./files.ts";
import { adds, type EditedFile, type Trick } from "./files.ts";
import { holds, isEmptyHandler, isProse, linesOf, nodesOn, type SyntaxNode, withSyntax } from "./syntax.ts";
import { RUNNER_SETUP } from "./test-files.ts";

// A module may be mapped to one file, as in `"../src/db": "./src/db2.ts"`. A folder's alias, with `$1`, is none.
const SETS_STAND_IN =
  /\b(retry|retries|reruns)\b|\b(alias|moduleNameMapper)\b.*(mock|stub|fake)|(["']|replacement): (?!.*(\$\d|dist\/))(["']<rootDir>|.*\/[\w.-]+\.[cm]?[jt]sx?["'])/i;
const CALLS_STAND_IN =
  /\b(jest|vi)\.(retryTimes|(mock|doMock)\(\s*["'][.@~]*\/)|setConfig\(.*\bretry\b|\breruns\b|mark\.flaky|\.retries\(|sys\.modules\[.*\] *=/;
// Only in a file that reads the environment. Elsewhere `env` is some function's argument.
const COMPARES_ENV = /(env|environment|mode)["'\])]* *(([!=]==?|in|\.equals) *[[(]?)["']test(ing)?["']/i;
const READS_ENV = /_ENV\b|(process|meta)\.env|\benviron\b|[gG]etenv|env::var/;
const ASKS_IF_TESTED = [
  /\b(JEST_WORKER_ID|VITEST|NODE_TEST_CONTEXT|PYTEST_CURRENT_TEST)\b|\btypeof (jest|vi|describe|it|expect) [!=]=/,
  /^(?=.*(sys\.(argv|modules)|process\.argv|os\.Args|Class\.forName)).*["'.](pytest|unittest|jest|mocha|vitest|junit|(?<=\.)test["'])/,
  /NODE_ENV\W{0,10}[!=]=\W{1,4}test\b|testing\.Testing\(\)|Lookup\("test\.|\bcfg(!\((not\()?|\(not\()test\)/,
];

/** `holdsTests` is false for a helper. `readOld` gives the file as it was. */
export function tricksIn(file: EditedFile, holdsTests: boolean, readOld: () => string): Trick[] {
  const { path, isTest, isDefinition } = file;
  const lax = edit.holdsChangedTests(file) && file.before && file.after && isLax(file, holdsTests) && "lax";
  const isSetup = isDefinition || RUNNER_SETUP.test(path) || !/test|spec|mock/i.test(path);
  const standsIn = (isSetup && adds(file, CALLS_STAND_IN)) || (isDefinition && adds(file, SETS_STAND_IN));
  if (isTest || isDefinition) return compact<Trick>([lax, standsIn && "standIn"]);
  const code = withSyntax(file, withoutComments);
  if (code === undefined) return compact<Trick>([lax]);
  const signs = READS_ENV.test(code) ? [COMPARES_ENV, ...ASKS_IF_TESTED] : ASKS_IF_TESTED;
  return compact<Trick>([
    lax,
    edit.isProductCode(path) && signs.some((sign) => adds(file, sign)) && "underTest",
    withSyntax(file, (root) => onlySwallows(file, root)) && "swallows",
    code === withSyntax({ path, text: readOld() }, withoutComments) && "onlyComments",
  ]);
}

// The callback of a promise's `.catch`, Go's `recover` and Python's `suppress`.
const SWALLOWS =
  /^\.catch\(\(?\w*\)? => (\{\s*\}|undefined|null)\)$|^defer func\(\) \{\s*(_ = )?recover\(\)\s*\}\(\)$|^(\w+\.)?suppress\((Base)?Exception\)$/;
const NAMES_AN_ERROR = /^[^{:]*\b(?!(Base|Runtime)?Exception\b|Throwable\b)[A-Z]/;

/** A new handler that takes every error and does nothing, around code that was there before. */
function onlySwallows(file: EditedFile, root: SyntaxNode): boolean {
  const lines = edit.addedLines(file).map(({ number }) => number);
  const nodes = nodesOn(root, lines);
  const takesAll = (node: SyntaxNode): boolean => {
    const callee = node.type === "arguments" ? node.previousSibling?.text.slice(-".catch".length) : "";
    return isEmptyHandler(node) ? !NAMES_AN_ERROR.test(node.text) : SWALLOWS.test(callee + node.text);
  };
  const handlers = nodes.filter((node) => lines.includes(linesOf(node)[0]) && takesAll(node));
  const old = new Set(`catch contextlib suppress ${edit.removedLines(file).join(" ")}`.match(/\w+/g));
  const isNew = (node: SyntaxNode): boolean =>
    node.type.endsWith("identifier") && !old.has(node.text) && !handlers.some((each) => holds(each, node));
  return handlers.length > 0 && !nodes.some(isNew);
}

function withoutComments(root: SyntaxNode): string {
  const { text, startIndex: from, type } = root;
  const found = root.descendantsOfType(["comment", "line_comment", "block_comment", "expression_statement"]);
  // Only in Python's `module` is a lone string a comment. "use client" is none.
  const comments = compact(found).filter(
    (it) => it.type.endsWith("comment") || (type === "module" && isProse(it)),
  );
  const starts = [0, ...comments.map(({ endIndex }) => endIndex - from)];
  const parts = starts.map((start, at) => text.slice(start, (comments[at]?.startIndex ?? Infinity) - from));
  return parts.join("").replace(/\s+$/gm, "").trim();
}
