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

export type SourceFile = { path: string; text?: string };

/**
 * Lends the file's tree, since no garbage collector would free it. There is none for a language with no grammar, or
 * for a file too long to be written by hand.
 */
export function withSyntax<T>({ path, text }: SourceFile, use: (root: SyntaxNode) => T): T | undefined {
  const tree = text && text.length <= MAX_LENGTH && parsers.get(grammarOf(path))?.parse(text);
  if (!tree) return undefined;
  try {
    return use(tree.rootNode);
  } finally {
    tree.delete();
  }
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
export function typesAt(root: SyntaxNode, line: number, column: number): string[] {
  const outward = (node?: SyntaxNode | null): string[] => (node ? [node.type, ...outward(node.parent)] : []);
  const row = line - 1;
  return outward(root.namedDescendantForPosition({ row, column }, { row, column: column + 1 }));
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

export function findInlineTests(text: string): InlineTests {
  const tests: InlineTests = { text: "", lines: [], rest: "" };
  let [done, attributes] = [0, [] as SyntaxNode[]];
  withSyntax({ path: "lib.rs", text }, (root) => {
    for (const item of statementsOf(root)) {
      const [first] = attributes;
      if (item.type !== "attribute_item" && first && attributes.some((it) => FOR_TESTS.test(it.text))) {
        tests.rest += text.slice(done, first.startIndex);
        tests.text += `${text.slice(first.startIndex, item.endIndex)}\n`;
        tests.lines.push([linesOf(first)[0], linesOf(item)[1]]);
        done = item.endIndex;
      }
      attributes = item.type === "attribute_item" ? [...attributes, item] : [];
    }
  });
  return { ...tests, rest: tests.rest + text.slice(done) };
}
