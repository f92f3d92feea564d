import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import type * as z from "zod";
import { FileError } from "./errors.ts";
import { readText } from "./files.ts";
import { check, type KeyPath } from "./shape.ts";
import { lineAt, normalize } from "./text.ts";

/** The syntax tree of JSON with comments and trailing commas. Offsets are those of `text`. */
export function jsoncTree(file: string, text: string): Node {
  const errors: ParseError[] = [];
  const tree = parseTree(text.replace(/^\uFEFF/, " "), errors, { allowTrailingComma: true });
  const [error] = errors;
  if (tree && !error) return tree;
  const fault = error
    ? printParseErrorCode(error.error)
        .replace(/\B[A-Z]/g, " $&")
        .toLowerCase()
    : "empty";
  const line = lineAt(text, error?.offset ?? 0);
  throw new FileError("invalid-file", [
    {
      file,
      line,
      message: `This is not valid JSON (${fault}).`,
      fix: text.trim() === "" ? "Write {} in it." : "Fix the JSON.",
    },
  ]);
}

export function parseJsonc<Value>(file: string, text: string, schema: z.ZodType<Value>): Value {
  const tree = jsoncTree(file, text);
  const result = check(schema, getNodeValue(tree));
  if (!result.errors) return result.value;
  throw new FileError(
    "invalid-file",
    result.errors.map(({ path, message, fix }) => ({
      file,
      line: lineAt(text, offsetOf(tree, path)),
      message,
      fix,
    })),
  );
}

/** What can be made of another program's file, whose faults are that program's to report. */
export function readLoosely(path: string, shownAs?: string): unknown {
  return parse(normalize(readText(path, shownAs) ?? ""));
}

function offsetOf(tree: Node, path: KeyPath): number {
  if (path.length === 0) return tree.offset;
  return findNodeAtLocation(tree, path as (string | number)[])?.offset ?? offsetOf(tree, path.slice(0, -1));
}
