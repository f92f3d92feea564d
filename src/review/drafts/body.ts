import { codeBlocks, inCodeBlock, unclosedFenceAt } from "../../platform/markdown.ts";
import { shorten } from "../../platform/text.ts";
import type { Draft } from "../events.ts";

// GitHub refuses a longer one.
const MAX_BODY_LENGTH = 65_536;
const CUT = "_The rest is left out, because it is over GitHub's limit for a description._";
// Room for the line that closes a code block.
const MAX_FENCE_LENGTH = 200;

export const STAYS_OPEN =
  "GitHub closes an issue only when a pull request is merged into the default branch.";

function closingLine(closes: string, staysOpen = false): string {
  return staysOpen ? `Refs ${closes}, which will stay open. ${STAYS_OPEN}` : `Closes ${closes}`;
}

/** The text within GitHub's limit, and then the line that closes an issue, which nothing may swallow. */
export function fittedBody(text: string, closes?: string, staysOpen?: boolean): string {
  const closing = closes ? [closingLine(closes, staysOpen)] : [];
  const whole = closes ? [closed(text.trimEnd()), ...closing].join("\n\n").trimStart() : text;
  if (whole.length <= MAX_BODY_LENGTH) return whole;
  const ending = ["", CUT, ...closing].join("\n\n");
  return closed(leadingPart(text, MAX_BODY_LENGTH - ending.length - MAX_FENCE_LENGTH)) + ending;
}

/** The body as it was before `fittedBody` added the line that closes an issue. */
export function withoutClosing({ body, closes, staysOpen }: Draft): string {
  const line = closingLine(closes ?? "", staysOpen);
  return closes && body.endsWith(line) ? body.slice(0, -line.length).trimEnd() : body;
}

/** Whole sections if one fits, or else whole paragraphs, or else whole lines. */
function leadingPart(text: string, most: number): string {
  const lines = text.slice(0, most).split("\n");
  const isCode = inCodeBlock(codeBlocks(text.slice(0, most)));
  const lengthBefore = (index: number): number => lines.slice(0, index).join("\n").length;
  let depth = 0;
  const folded = lines.map((line, index) => {
    const before = depth;
    if (!isCode(index)) depth += Number(/^<details\b/.test(line)) - Number(/^<\/details>/.test(line));
    return before > 0;
  });
  const lastOutside = (pattern: RegExp): number =>
    lines.findLastIndex((line, index) => !isCode(index) && !folded[index] && pattern.test(line));
  const lastBlank = lines.slice(0, -1).findLastIndex((line, index) => line === "" && !isCode(index));
  const firstWords = lines.findIndex((line) => line.trim() !== "" && !line.startsWith("#"));
  const section = lastOutside(/^(#{1,6} |<details\b)/);
  const fallback = [lastBlank, lines.length - 1].find((at) => at > 0 && lengthBefore(at) > most / 2);
  const end = section > firstWords ? section : fallback;
  return end === undefined ? shorten(text, most) : lines.slice(0, end).join("\n").trimEnd();
}

function closed(text: string): string {
  const opening = text.split("\n")[unclosedFenceAt(text) ?? -1] ?? "";
  const [, indent = "", fence] = /^(.*?)(`{3,}|~{3,})/.exec(opening) ?? [];
  return fence ? `${text}\n${(" ".repeat(indent.length) + fence).slice(0, MAX_FENCE_LENGTH - 1)}` : text;
}
