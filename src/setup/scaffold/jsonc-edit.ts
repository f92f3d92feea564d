import { createScanner, type Node, stripComments, visit } from "jsonc-parser";
import { formatJson } from "../../platform/data-files.ts";
import { detectEol, splice } from "../../platform/text.ts";

// jsonc-parser's own `modify` reformats the neighbouring lines. These edits only insert and cut, lose no
// comment, and removing undoes adding byte for byte.

/** The value under `key`. Of two with one key the last counts, as it does for whoever loads the file. */
export function valueAt(object: Node | undefined, key: string): Node | undefined {
  if (object?.type !== "object") return undefined;
  return object.children?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1];
}

/** Adds a last property to the object, laid out like the ones before it. */
export function addProperty(text: string, object: Node, key: string, value: unknown): string {
  const close = nodeEnd(object) - 1;
  const last = object.children?.at(-1);
  const inside = text.slice(object.offset + 1, close);
  const at = text.slice(0, close).trimEnd().length;
  const outer = newLineAt(text, object.offset);
  const newLine = last ? newLineAt(text, last.offset) : outer + indentUnit(text);

  const onOneLine = `${JSON.stringify(key)}: ${JSON.stringify(value)}`;
  const onOwnLines = `${newLine}${JSON.stringify(key)}: ${laidOut(text, value, newLine)}`;
  if (inside === "") return splice(text, at, at, onOwnLines + outer);
  // On a line of its own, it would look like the case above to `removeProperty`.
  if (inside.trim() === "") return splice(text, at, at, onOneLine);

  const hasLines = text.slice(object.offset, at).includes("\n") || endsInComment(text, at);
  const property = hasLines ? onOwnLines : ` ${onOneLine}`;
  if (!last) return splice(text, at, at, property);
  if (commaAfter(text, last) !== undefined) return splice(text, at, at, `${property},`);
  return splice(splice(text, at, at, property), nodeEnd(last), nodeEnd(last), ",");
}

export function replaceValue(text: string, node: Node, value: unknown): string {
  const { offset } = node.parent ?? node;
  const newLine = newLineAt(text, offset);
  const comments = commentsIn(text, node).map((comment) => comment + newLine);
  const replaced = splice(text, node.offset, nodeEnd(node), laidOut(text, value, newLine));
  return splice(replaced, offset, offset, comments.join(""));
}

/** Removes the property that holds the value. */
export function removeProperty(text: string, value: Node): string {
  const property = value.parent ?? value;
  const siblings = property.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(property) - 1];
  const comma = commaAfter(text, property) ?? (previous && commaAfter(text, previous));
  const without = (from: number, to?: number): string =>
    comma !== undefined && comma >= from && comma < (to ?? text.length)
      ? text.slice(from, comma) + text.slice(comma + 1, to)
      : text.slice(from, to);

  const from = text.slice(0, property.offset).trimEnd().length;
  const newLine = newLineAt(text, property.offset);
  const comments = commentsIn(text, property).map((comment) => newLine + comment);
  const [before, after] = [without(0, from) + comments.join(""), without(nodeEnd(property))];

  if (endsInComment(before, before.length)) return before + (/^\s*\n/.test(after) ? "" : newLine) + after;
  const wasOpenedByUs = before.endsWith("{") && text.slice(from, property.offset).includes("\n");
  return before + (wasOpenedByUs && /^\s*\}/.test(after) ? after.trimStart() : after);
}

export function commentsIn(text: string, node: Node): string[] {
  const comments: string[] = [];
  visit(text, {
    onComment(offset, length) {
      if (offset >= node.offset && offset < nodeEnd(node)) comments.push(text.slice(offset, offset + length));
    },
  });
  return comments;
}

export function nodeEnd(node: Node): number {
  return node.offset + node.length;
}

/** Whether a `//` comment would swallow what is put at the offset. */
function endsInComment(text: string, offset: number): boolean {
  return !stripComments(`${text.slice(0, offset)}}`, " ").endsWith("}");
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(nodeEnd(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function laidOut(text: string, value: unknown, newLine: string): string {
  return formatJson(value, indentUnit(text), newLine.replace(/[\r\n]/g, "").length).replaceAll("\n", newLine);
}

function indentUnit(text: string): string {
  return /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
}

/** A line end, and the indentation of the line that holds the offset. */
function newLineAt(text: string, offset: number): string {
  return detectEol(text) + (/^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? "");
}
