import { normalize } from "../../platform/text.ts";
import { parseLeniently, parseStrictly } from "./lenient-json.ts";

export interface ReplyParts {
  /** The text without its last json block. */
  prose: string;
  /** Undefined when there is no block, or it is not JSON. */
  data?: unknown;
  /** What the json blocks before that one hold. */
  earlier: unknown[];
}

interface Block {
  /** The lines of its fences. `to` is past the end for a block that was cut off. */
  from: number;
  to: number;
  language: string;
  body: string;
}

const FENCE = /^\s*(`{3,}|~{3,})\s*([^`\s]*)[^`]*$/;
const REPLY_KEY = /[{,\n]\s*["'“]?(choice|scores|tasks|blocked|proposals)["'”]?\s*:/i;
const NOTHING =
  /^(none|no|nothing|null|nil|false|n\/?a|not blocked|no blockers?|없음|없습니다|해당 없음|아니[오요])?$/iu;

/** Takes a reply apart. The last json block is its data, and one shown inside another block is none. */
export function splitReply(text: string): ReplyParts {
  const lines = normalize(text).split("\n");
  const blocks = jsonBlocks(lines);
  // A block that was cut off is still the last word. An earlier one must not stand in for it.
  const last = blocks.at(-1);
  if (!last) return { prose: text.trim(), earlier: [] };

  const parsed = blocks.map(({ body, to }) =>
    to < lines.length ? parseLeniently(body) : parseStrictly(body),
  );
  const prose = lines.toSpliced(last.from, last.to - last.from + 1).join("\n");
  return { prose: prose.trim(), data: parsed.at(-1), earlier: parsed.slice(0, -1) };
}

/** The same text, in which no block counts as a reply's data any more. */
export function disarmBlocks(text: string): string {
  const lines = normalize(text).split("\n");
  for (const { from, body } of jsonBlocks(lines)) {
    if (REPLY_KEY.test(body)) lines[from] = (lines[from] ?? "").replace(/([`~]+).*/, "$1text");
  }
  return lines.join("\n");
}

/** What a block's `blocked` asks of a person. Models also fill the key in to say that they are not blocked. */
export function blockedOn(data: unknown, prose = ""): string | undefined {
  const value = typeof data === "object" && data !== null && "blocked" in data ? data.blocked : undefined;
  if (value === true || /^(true|yes)$/i.test(String(value))) return prose || "It gave no reason.";
  const needs = [value]
    .flat()
    .map((need) => (typeof need === "object" && need !== null ? Object.values(need).join(": ") : need))
    .flatMap((need) => (typeof need === "string" && !isNothing(need) ? [need.trim()] : []));
  return needs.length > 0 ? needs.join("\n") : undefined;
}

function isNothing(text: string): boolean {
  return NOTHING.test(text.replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{N}]+$/gu, ""));
}

function jsonBlocks(lines: string[]): Block[] {
  const blocks: Block[] = [];
  let open: { fence: string; language: string; from: number } | undefined;
  const close = ({ from, language }: NonNullable<typeof open>, to: number): void =>
    void blocks.push({ from, to, language, body: lines.slice(from + 1, to).join("\n") });
  for (const [index, line] of lines.entries()) {
    const [, fence, language = ""] = FENCE.exec(line) ?? [];
    if (!fence) continue;
    if (!open) {
      open = { fence, language, from: index };
    } else if (fence.startsWith(open.fence) && language === "") {
      close(open, index);
      open = undefined;
    }
  }
  if (open) close(open, lines.length);
  return blocks.filter(({ language, body, to }) => {
    if (language !== "") return /^json[c5]?$/i.test(language);
    // A bare fence holds a log or some code as often as a reply.
    return body.trimStart().startsWith("{") && (REPLY_KEY.test(body) || to === lines.length);
  });
}
