import { type Document, isMap, isNode, isScalar, isSeq, parseDocument } from "yaml";
import type * as z from "zod";
import { FileError, messageOf } from "./errors.ts";
import { checkAsMeant, type KeyPath, type SchemaError } from "./shape.ts";
import { lineAt, normalize } from "./text.ts";

const MOST_CHARACTERS = 100_000;

export interface YamlFile<Value> {
  value: Value;
  /** An error that gives each mistake its file and line. */
  refuse(errors: SchemaError[]): FileError;
}

/** In YAML a bare CR ends a line too. The library reads on, so a first comment would swallow the file. */
export function yamlText(saved: string): string {
  return normalize(saved).replaceAll("\r", "\n");
}

/** Parses and checks a YAML file that a person wrote. `file` is the name to show. */
export function parseYaml<Value>(
  file: string,
  saved: string,
  schema: z.ZodType<Value>,
  { dropNulls = false } = {},
): YamlFile<Value> {
  const text = yamlText(saved);
  const refuseAt = (offset: number, message: string, fix: string): FileError =>
    new FileError("invalid-file", [{ file, line: lineAt(text, offset), message, fix }]);

  if (text.length > MOST_CHARACTERS) {
    throw refuseAt(0, "The file is over the limit of 100,000 characters.", "Make it smaller.");
  }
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
    data = document.toJS(dropNulls ? { reviver: (_, value) => value ?? undefined } : {}) ?? {};
    JSON.stringify(data); // An alias inside its own anchor would send the schema round for ever.
  } catch (cause) {
    throw refuseAt(0, `${messageOf(cause).split("\n")[0]}.`, "Write the values out, without aliases.");
  }

  const refuse = (errors: SchemaError[]): FileError =>
    new FileError(
      "invalid-file",
      errors.map(({ path, message, fix }) => ({
        file,
        line: lineAt(text, offsetOf(document, path)),
        message,
        fix,
      })),
    );
  const result = checkAsMeant(schema, data);
  if (result.errors) throw refuse(result.errors);
  return { value: result.value, refuse };
}

/** Where the path's last key stands, or else the nearest one above it that exists. */
function offsetOf(document: Document, path: KeyPath): number {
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
