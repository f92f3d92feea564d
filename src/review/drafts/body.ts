import { unclosedFenceAt } from "../../platform/markdown.ts";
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
  const start = shorten(text, MAX_BODY_LENGTH - ending.length - MAX_FENCE_LENGTH);
  return closed(start.replace(/\n.{0,1000}$/, "")) + ending;
}

/** The body as it was before `fittedBody` added the line that closes an issue. */
export function withoutClosing({ body, closes, staysOpen }: Draft): string {
  const line = closingLine(closes ?? "", staysOpen);
  return closes && body.endsWith(line) ? body.slice(0, -line.length).trimEnd() : body;
}

function closed(text: string): string {
  const opening = text.split("\n")[unclosedFenceAt(text) ?? -1] ?? "";
  const [, indent = "", fence] = /^(.*?)(`{3,}|~{3,})/.exec(opening) ?? [];
  return fence ? `${text}\n${(" ".repeat(indent.length) + fence).slice(0, MAX_FENCE_LENGTH - 1)}` : text;
}
