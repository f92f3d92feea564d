// A mutant is the change with one small fault put into a changed line.

import { compact, groupBy } from "../../platform/collections.ts";
import { splice } from "../../platform/text.ts";
import * as syntax from "./syntax.ts";
import { type Grammar, isProse, linesOf, type SyntaxNode, statementsOf } from "./syntax.ts";

/** `text` gives the whole file with the fault. */
export type Mutant = { file: string; line: number; was: string; became: string; text(): string };

/** A file, and the lines of it that have changed. */
export type Source = { path: string; text: string; lines: number[] };

interface Dialect {
  /** The statement with which a function of this result type returns nothing. */
  nothing(type: string, node: SyntaxNode): string;
  /** A body with one more statement before the rest. A condition keeps compilers from objecting to dead code. */
  first(statement: string, body: SyntaxNode): string;
  not?: string;
  empty?: string;
}

const nested: Dialect["first"] = (statement, { text }) => `{ if (1 > 0) { ${statement} } ${text} }`;
const flat: Dialect["first"] = (statement, { text }) => `{ if true { ${statement} }; ${text.slice(1)}`;
const JAVA_ZEROS: Record<string, string> = { void: "", boolean: "false" };

const DIALECTS: Record<Grammar, Dialect> = {
  javascript: { first: nested, nothing: () => "return;" },
  typescript: { first: nested, nothing: () => "return undefined as never;" },
  tsx: { first: nested, nothing: () => "return undefined as never;" },
  java: {
    first: nested,
    nothing: (type) => `return ${JAVA_ZEROS[type] ?? (/^[a-z]+$/.test(type) ? 0 : null)};`,
  },
  cpp: { first: nested, nothing: (type) => `return ${type === "void" ? "" : /::|</.test(type) ? "{}" : 0};` },
  rust: {
    first: flat,
    nothing: (type) => `return ${/^[\w:]*Result\b/.test(type) ? "Ok" : ""}(Default::default());`,
  },
  go: {
    first: flat,
    nothing(type, node) {
      const results = type.startsWith("(") ? statementsOf(node.childForFieldName("result")) : undefined;
      const zeros = (results?.map(({ text }) => text) ?? compact([type])).map((each) => `*new(${each})`);
      return `return ${results?.[0]?.childForFieldName("name") ? "" : zeros.join(", ")}`;
    },
  },
  python: {
    // After the docstring, which may hold tests.
    first(statement, body) {
      const next = statementsOf(body).find((each) => !isProse(each)) ?? body;
      const margin = (body.text.includes("\n\t") ? "\t" : " ").repeat(next.startPosition.column);
      return replaced(body, next, `${statement}\n${margin}${next.text}`);
    },
    nothing: () => "return",
    not: "not ",
    empty: "pass",
  },
};

const PAIRS = "===:!==,==:!=,<:>=,>:<=,&&:||,and:or,+:-,*:/,+=:-=,is:is not,in:not in,true:false,True:False";
const OPPOSITES = new Map(
  PAIRS.split(",").flatMap((pair) => [pair.split(":"), pair.split(":").reverse()] as [string, string][]),
);
const OPERATION = /^(binary_|boolean_|comparison_|augmented_|compound_assignment)/;
const DROPPABLE = /^(expression|throw|raise|assignment|delete|break|continue)_statement$/;
const LITERAL = /string|regex_pattern|^(true|false|number|integer)$|_literal$/;
const CHARACTER = /^(char|rune)/;
const OPENING_QUOTE = /^\w*#*(["'`])(\1\1)?/;
// Nothing in these is computed.
const NO_LOGIC =
  /string|comment|import|include|annotation|^(attribute_item|decorator|type|(interface|type_alias)_declaration)$/;

/** `shown` is what a person reads, if that is not the node and its replacement. */
type Fault = { node: SyntaxNode; became: string; shown?: [was: string, became: string] };
type Rule = (node: SyntaxNode, dialect: Dialect) => Fault | undefined;

/** In the order in which a test is likely to notice them. */
const RULES: Record<string, Rule> = {
  returnsNothing(node, { nothing, first }) {
    const field = (name: string): string | undefined => node.childForFieldName(name)?.text;
    const body =
      syntax.FUNCTION.test(node.type) && field("name") !== "constructor" && node.childForFieldName("body");
    if (!body || (/block|compound/.test(body.type) && statementsOf(body).every(isProse))) return undefined;
    const statement = nothing(field("result") ?? field("return_type") ?? field("type") ?? "", node);
    const became = /block|compound/.test(body.type) ? first(statement, body) : `{ ${statement} }`;
    const head = node.text.slice(0, body.startIndex - node.startIndex);
    return { node, became: replaced(node, body, became), shown: [`${head}…`, "returns nothing"] };
  },
  negated(node, { not = "!" }) {
    const condition =
      /^(if|elif|ternary|conditional)_/.test(node.type) && node.childForFieldName("condition");
    if (!condition || condition.type.startsWith("let_")) return undefined;
    const isWrapped = /^(parenthesized_expression|condition_clause)$/.test(condition.type);
    return { node: condition, became: isWrapped ? `(${not}${condition.text})` : `${not}(${condition.text})` };
  },
  swapped(node) {
    const { parent, isNamed } = node;
    const became = !isNamed && parent && OPERATION.test(parent.type) && OPPOSITES.get(node.type);
    return became ? { node, became, shown: [parent.text, replaced(parent, node, became)] } : undefined;
  },
  dropped(node, { empty = ";" }) {
    const isSimple = DROPPABLE.test(node.type) && !node.descendantsOfType(["block", "statement_block"])[0];
    // Without its definition a name is missing, which a test that only looks for the name would notice.
    const defines = !node.parent?.parent && /^assignment/.test(node.firstChild?.type ?? "");
    if (isSimple && !defines && !isProse(node)) return { node, became: empty, shown: [node.text, "dropped"] };
  },
  otherValue(node) {
    const { type, text, parent, isNamed } = node;
    if (!isNamed || !LITERAL.test(type) || (parent && isProse(parent))) return undefined;
    if (CHARACTER.test(type)) return { node, became: text.replace(/'.*'/, /X/.test(text) ? "'Y'" : "'X'") };
    const other = /^\d{1,9}$/.test(text) ? `${Number(text) + 1}` : text.replace(OPENING_QUOTE, "$&XX");
    const became = type === "regex_pattern" ? "(?!)" : (OPPOSITES.get(text) ?? other);
    return became === text ? undefined : { node, became };
  },
};

/** In a fixed order, with the rules in turn. A function that `testsText` names comes first, since the tests are about it. */
export function mutantsOf(sources: readonly Source[], testsText: string): Mutant[] {
  const words = new Set(testsText.match(/\w+/g));
  const inTree = (source: Source, root: SyntaxNode): { kind: number; isNamed: boolean; mutant: Mutant }[] => {
    const nodes = syntax.nodesOn(root, source.lines, NO_LOGIC);
    const dialect = DIALECTS[syntax.grammarOf(source.path) as Grammar];
    return Object.values(RULES).flatMap((rule, kind) => {
      const faults = compact(nodes.map((node) => rule(node, dialect)));
      const isNamed = ({ node }: Fault): boolean => words.has(node.childForFieldName("name")?.text ?? "");
      const changed = faults.filter(({ node }) => ownsChange(node, kind === 0 ? faults : [], source.lines));
      return changed.map((fault) => ({ kind, isNamed: isNamed(fault), mutant: asMutant(source, fault) }));
    });
  };
  const found = sources.flatMap((source) => syntax.withSyntax(source, (root) => inTree(source, root)) ?? []);
  found.sort((a, b) => a.kind - b.kind || +b.isNamed - +a.isNamed);
  const kinds = groupBy(found, ({ kind }) => kind);
  // Three functions to each other fault, since the tests may be about any one of many.
  const ranked = [...kinds].flatMap(([kind, all]) =>
    all.map(({ mutant }, at) => ({ mutant, rank: kind === 0 ? at / 3 : at + 0.5 })),
  );
  return ranked.sort((a, b) => a.rank - b.rank).map(({ mutant }) => mutant);
}

/** Whether one of the lines is the node's, and not that of one of the `others` inside it. */
function ownsChange(node: SyntaxNode, others: Fault[], lines: number[]): boolean {
  const inner = others.filter((other) => other.node !== node && syntax.holds(node, other.node));
  const spans = inner.map((other) => linesOf(other.node));
  const isInner = (line: number): boolean => spans.some(([from, to]) => line > from && line < to);
  const [first, last] = linesOf(node);
  return lines.some((line) => line >= first && line <= last && !isInner(line));
}

function asMutant({ path, text }: Source, { node, became, shown = [node.text, became] }: Fault): Mutant {
  const [was = "", now = ""] = shown.map((part) => part.replace(/\s+/g, " ").trim().slice(0, 80));
  const [line, from, to] = [linesOf(node)[0], node.startIndex, node.endIndex];
  return { file: path, line, was, became: now, text: () => splice(text, from, to, became) };
}

function replaced({ text, startIndex }: SyntaxNode, inner: SyntaxNode, became: string): string {
  return splice(text, inner.startIndex - startIndex, inner.endIndex - startIndex, became);
}
