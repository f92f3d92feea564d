// YAML and JSON files that people write. Each mistake is told with its line.

import type { Node, ParseError } from "jsonc-parser";
import { findNodeAtLocation, getNodeValue, parse, parseTree, printParseErrorCode } from "jsonc-parser";
import { type Document, isMap, isNode, isScalar, isSeq, parseDocument, stringify } from "yaml";
import type * as z from "zod";
import { errorMessage, FileError, fileError } from "./errors.ts";
import { readText } from "./files.ts";
import { check, checkAsMeant, type KeyPath, type SchemaError } from "./schema.ts";
import { lineAt, normalize } from "./text.ts";

const MAX_CHARACTERS = 100_000;

export interface YamlFile<Value> {
  value: Value;
  /** An error that gives each mistake its file and line. */
  refuse(errors: SchemaError[]): FileError;
}

/** In YAML a bare CR ends a line too. The library reads on, so a first comment would swallow the file. */
export function yamlText(saved: string): string {
  return normalize(saved).replaceAll("\r", "\n");
}

type How = { dropNulls?: boolean };

/** Parses and checks a YAML file that a person wrote. `file` is the name to show. */
export function parseYaml<T>(file: string, saved: string, schema: z.ZodType<T>, how: How = {}): YamlFile<T> {
  const text = yamlText(saved);
  const refuseAt = (offset: number, message: string, fix: string): FileError =>
    fileError(file, lineAt(text, offset), message, fix);

  if (text.length > MAX_CHARACTERS)
    throw refuseAt(0, "The file is over the limit of 100,000 characters.", "Make it smaller.");

  const document = parseDocument(text, { prettyErrors: false, merge: true, logLevel: "silent" });
  const [error] = document.errors;
  if (error) {
    const fix = text.split("\n")[lineAt(text, error.pos[0]) - 1]?.includes("\u00A0")
      ? "The line holds a no-break space, as text pasted from a web page may. Type a plain space there."
      : "Fix the YAML: indent with spaces, and quote text that holds a colon or starts with a symbol.";
    throw refuseAt(error.pos[0], `${error.message}.`, fix);
  }
  let data: unknown;
  try {
    data = document.toJS(how.dropNulls ? { reviver: (_, value) => value ?? undefined } : {}) ?? {};
    JSON.stringify(data); // An alias inside its own anchor would send the schema round for ever.
  } catch (cause) {
    throw refuseAt(0, `${errorMessage(cause).split("\n")[0]}.`, "Write the values out, without aliases.");
  }

  const refuse = (errors: SchemaError[]): FileError =>
    locate(errors, file, (path) => lineAt(text, yamlOffset(document, path)));
  const result = checkAsMeant(schema, data);
  if (result.errors) throw refuse(result.errors);
  return { value: result.value, refuse };
}

/** Where the path's last key stands, or else the nearest one above it that exists. */
function yamlOffset(document: Document, path: KeyPath): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const part of path) {
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && String(key.value) === String(part))
      : undefined;
    const marker: unknown = isSeq(node) ? node.items[Number(part)] : pair?.key;
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
    node = pair ? pair.value : marker;
  }
  return offset;
}

function locate(errors: SchemaError[], file: string, lineOf: (path: KeyPath) => number): FileError {
  const problems = errors.map(({ path, message, fix }) => ({ file, line: lineOf(path), message, fix }));
  return new FileError("invalid-file", problems);
}

/** The syntax tree of JSON with comments and trailing commas. Offsets are those of `text`. */
export function jsoncTree(file: string, text: string): Node {
  const errors: ParseError[] = [];
  const tree = parseTree(text.replace(/^\uFEFF/, " "), errors, { allowTrailingComma: true });
  const [error] = errors;
  if (tree && !error) return tree;
  const fault = (error ? printParseErrorCode(error.error) : "empty").replace(/\B[A-Z]/g, " $&").toLowerCase();
  const [line, fix] = [lineAt(text, error?.offset ?? 0), text.trim() ? "Fix the JSON." : "Write {} in it."];
  throw fileError(file, line, `This is not valid JSON (${fault}).`, fix);
}

export function parseJsonc<Value>(file: string, text: string, schema: z.ZodType<Value>): Value {
  const tree = jsoncTree(file, text);
  const result = check(schema, getNodeValue(tree));
  if (!result.errors) return result.value;
  throw locate(result.errors, file, (path) => lineAt(text, jsonOffset(tree, path)));
}

/** What can be made of another program's file, whose faults are that program's to report. */
export function readLoosely(path: string, shownAs?: string): unknown {
  return parse(normalize(readText(path, shownAs) ?? ""));
}

function jsonOffset(tree: Node, path: KeyPath): number {
  if (path.length === 0) return tree.offset;
  return findNodeAtLocation(tree, path as (string | number)[])?.offset ?? jsonOffset(tree, path.slice(0, -1));
}

/** The offsets of a top-level entry, from its key to the end of its value. */
export function yamlEntryRange(text: string, key: string): [from: number, to: number] | undefined {
  const { contents } = parseDocument(text);
  const pair = isMap(contents) && contents.items.find((item) => isScalar(item.key) && item.key.value === key);
  if (!pair) return undefined;
  return [pair.key.range[0], text.slice(0, (pair.value ?? pair.key).range[1]).trimEnd().length];
}

/** A value as YAML on one line. */
export function flowYaml(value: unknown): string {
  return stringify(value, { collectionStyle: "flow", flowCollectionPadding: false, lineWidth: 0 }).trim();
}

const WIDTH = 80;
const PLAIN_LIST = /^(.*\[)\n((?:[ \t]*[^\s{}[\]].*(?<![{[])\n)+)[ \t]*(\],?)$/gm;

/** JSON as Prettier lays it out, so that a repo's format check passes. `margin` is what will precede each line. */
export function formatJson(value: unknown, indent = "  ", margin = 0): string {
  return JSON.stringify(value, null, indent).replace(PLAIN_LIST, (list, open, items: string, close) => {
    const line = `${open}${items.trim().replace(/\n\s*/g, " ")}${close}`;
    return margin + line.length <= WIDTH ? line : list;
  });
}
