import { type FileError, fileError } from "../../platform/errors.ts";
import { codeBlocks, inCodeBlock, unclosedFenceAt } from "../../platform/markdown.ts";
import { INSTRUCTIONS_FILE } from "../../platform/paths.ts";
import { detectEol, normalize } from "../../platform/text.ts";

const START = "<!-- agent-patterns:start -->";
const END = "<!-- agent-patterns:end -->";
const MARKER = /^\uFEFF? {0,3}<!--\s*agent-patterns:(start|end)\s*-->\s*$/i;

/** Offsets of the block with its markers, and of the text between them. */
type Span = { from: number; inner: [number, number]; to: number };

export function readBlock(text: string): string | undefined {
  const span = findBlock(text);
  return span && normalize(text.slice(...span.inner));
}

/** The text with our block added, replaced or removed. Removing undoes adding, byte for byte. */
export function withBlock(text = "", content?: string): string {
  const span = findBlock(text);
  if (!span) return content === undefined ? text : appendBlock(text, content);
  if (content !== undefined) {
    const [from, to] = span.inner;
    return text.slice(0, from) + content.replaceAll("\n", detectEol(text.slice(span.from))) + text.slice(to);
  }
  const [before, after] = [text.slice(0, span.from), text.slice(span.to)];
  if (normalize(before) === "") return before + after.replace(/^\r?\n/, "");
  const isCrlf = detectEol(text.slice(span.from)) === "\r\n";
  return before.replace(isCrlf ? /(\r\n){1,2}$/ : /\n{1,2}$/, "") + after;
}

function appendBlock(text: string, content: string): string {
  const unclosedAt = unclosedFenceAt(text);
  if (unclosedAt !== undefined) throw unclosedFence(unclosedAt);
  const ending = /\r?\n$/.exec(text)?.[0] ?? "";
  const lineEnd = ending || detectEol(text);
  const block = `${START}\n${content}${END}`.replaceAll("\n", lineEnd);
  if (normalize(text) === "") return text + block + lineEnd;
  // The file ends as it did, with or without a line end. That is how removal knows what to restore.
  return text.slice(0, text.length - ending.length) + lineEnd + lineEnd + block + ending;
}

function findBlock(text: string): Span | undefined {
  const lines = [...text.matchAll(/[^\n]*\n?/g)];
  const [isCode, unclosedAt] = [inCodeBlock(codeBlocks(text)), unclosedFenceAt(text)];
  // Our block would pass for deleted.
  if (unclosedAt !== undefined && lines.slice(unclosedAt).some(([line]) => MARKER.test(line)))
    throw unclosedFence(unclosedAt);
  const markers = lines.flatMap(({ 0: line, index: offset }, index) => {
    const kind = MARKER.exec(line)?.[1]?.toLowerCase();
    if (!kind || isCode(index)) return [];
    const [from, to] = [offset + line.indexOf("<"), offset + line.trimEnd().length];
    return { isStart: kind === "start", index, from, to, offset, next: offset + line.length };
  });

  const [start, end, extra] = markers;
  if (!start) return undefined;
  const marker = (at: number, fault: string, fix: string): FileError =>
    fileError(INSTRUCTIONS_FILE, at + 1, `The agent-patterns ${fault}.`, fix);
  if (!start.isStart)
    throw marker(start.index, "end marker has no start marker", `Remove it, or put ${START} above it.`);
  const close = `Remove it, or put ${END} where the generated text ends.`;
  if (!end || end.isStart) throw marker(start.index, "start marker has no end marker", close);
  if (extra) throw marker(extra.index, "markers appear a second time here", "Keep one pair.");
  return { from: start.from, inner: [start.next, end.offset], to: end.to };
}

function unclosedFence(index: number): FileError {
  const message = "This code fence is never closed, and the generated block would end up inside it.";
  return fileError(INSTRUCTIONS_FILE, index + 1, message, "Close the fence.");
}
