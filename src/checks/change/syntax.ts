// Source code as tree-sitter reads it.

import { pathToFileURL } from "node:url";
import type * as TreeSitter from "@vscode/tree-sitter-wasm";
import { packagePath } from "../../package.ts";
import { compact, unique } from "../../platform/collections.ts";

export type SyntaxNode = TreeSitter.Node;

const GRAMMARS = {
  javascript: /\.[cm]?jsx?$/,
  typescript: /\.[cm]?ts$/,
  tsx: /\.tsx$/,
  python: /\.py$/,
  go: /\.go$/,
  rust: /\.rs$/,
  java: /\.java$/,
  cpp: /\.(c|cc|cpp|cxx|h|hh|hpp)$/,
};

export type Grammar = keyof typeof GRAMMARS;

export const FUNCTION =
  /^((generator_)?function_(declaration|expression|definition|item)|method_(definition|declaration)|arrow_function|func_literal)$/;

const parsers = new Map<Grammar | undefined, TreeSitter.Parser>();
let library: Promise<typeof TreeSitter> | undefined;

export function grammarOf(path: string): Grammar | undefined {
  return (Object.keys(GRAMMARS) as Grammar[]).find((name) => GRAMMARS[name].test(path));
}

/** To be awaited before these files are parsed. */
export async function loadGrammars(paths: readonly string[]): Promise<void> {
  const file = (name: string): string => packagePath("dist", "parser", `tree-sitter${name}`);
  for (const name of unique(compact(paths.map(grammarOf))).filter((each) => !parsers.has(each))) {
    library ??= import(pathToFileURL(file(".cjs")).href).then(({ default: it }) =>
      it.Parser.init().then(() => it),
    );
    const { Parser, Language } = await library;
    parsers.set(name, new Parser().setLanguage(await Language.load(file(`-${name}.wasm`))));
  }
}

const MAX_LENGTH = 1_000_000;
// A tree takes 30 times its text, and is never freed. WebAssembly crashes at 2 GB.
let lengthLeft = 30_000_000;

/** Undefined for a language with no grammar, a file too long to be written by hand, and the rest of a vast change. */
export function parse(path: string, text: string): SyntaxNode | undefined {
  if (text.length > Math.min(MAX_LENGTH, lengthLeft)) return undefined;
  lengthLeft -= text.length;
  return parsers.get(grammarOf(path))?.parse(text)?.rootNode;
}

/** Counted from 1. */
export function linesOf({ startPosition, endPosition }: SyntaxNode): [first: number, last: number] {
  return [startPosition.row + 1, endPosition.row + 1];
}

/** The nodes that have a part on one of these lines, outer ones first. What is inside a `leaf` is left out. */
export function nodesOn(node: SyntaxNode, lines: readonly number[], leaf = /string|comment/): SyntaxNode[] {
  const [first, last] = linesOf(node);
  const own = lines.filter((line) => line >= first && line <= last);
  if (own.length === 0) return [];
  const children = leaf.test(node.type) ? [] : compact(node.children);
  return [node, ...children.flatMap((child) => nodesOn(child, own, leaf))];
}

/** The types of the nodes at this place, from the innermost out. */
export function typesAt(root: SyntaxNode | undefined, line: number, column: number): string[] {
  const outward = (node?: SyntaxNode | null): string[] => (node ? [node.type, ...outward(node.parent)] : []);
  const row = line - 1;
  return outward(root?.namedDescendantForPosition({ row, column }, { row, column: column + 1 }));
}

export function holds(outer: SyntaxNode, inner: SyntaxNode): boolean {
  return inner.startIndex >= outer.startIndex && inner.endIndex <= outer.endIndex;
}

/** A block's statements, without comments. */
export function statementsOf(block: SyntaxNode | null | undefined): SyntaxNode[] {
  const children = compact(block?.namedChildren ?? []).filter(({ type }) => !type.endsWith("comment"));
  return children[0]?.type === "statement_list" ? statementsOf(children[0]) : children;
}

/** A docstring, a stub's `...` or "use strict". */
export function isProse({ type, firstChild }: SyntaxNode): boolean {
  return type === "expression_statement" && /^(string|ellipsis)$/.test(firstChild?.type ?? "");
}

export function isEmptyHandler(node: SyntaxNode): boolean {
  const isIdle = ({ text }: SyntaxNode): boolean => /^(pass|\.\.\.)$/.test(text);
  return /^(catch|except)_clause$/.test(node.type) && statementsOf(statementsOf(node).at(-1)).every(isIdle);
}

// Rust keeps tests in the file that they test. To try new tests on old code, the two are taken apart.

const FOR_TESTS = /^#\[(cfg\((all\()?test\b|(\w+::)?test\b)/;

export interface InlineTests {
  /** The items that exist only for tests. */
  text: string;
  lines: [first: number, last: number][];
  /** The file without them. */
  rest: string;
}

export function findInlineTests(source: string): InlineTests {
  const tests: InlineTests = { text: "", lines: [], rest: "" };
  const nodes = statementsOf(parse("lib.rs", source));
  let [done, from] = [0, 0];
  for (const [index, item] of nodes.entries()) {
    if (item.type === "attribute_item") continue;
    const attributes = nodes.slice(from, index);
    from = index + 1;
    if (!attributes[0] || !attributes.some(({ text }) => FOR_TESTS.test(text))) continue;
    tests.rest += source.slice(done, attributes[0].startIndex);
    tests.text += `${source.slice(attributes[0].startIndex, item.endIndex)}\n`;
    tests.lines.push([linesOf(attributes[0])[0], linesOf(item)[1]]);
    done = item.endIndex;
  }
  return { ...tests, rest: tests.rest + source.slice(done) };
}
