import { normalize } from "../platform/text.ts";

export interface ReplyParts {
  /** The text without its last json block. */
  prose: string;
  /** Undefined when there is no block, or it is not JSON. */
  data?: unknown;
}

const FENCE = /^\s*(`{3,}|~{3,})\s*([^`\s]*)[^`]*$/;

/** Takes a reply apart. Only the last json block counts, and one shown inside another block is none. */
export function splitReply(text: string): ReplyParts {
  const lines = normalize(text).split("\n");
  let open: { fence: string; isJson: boolean; from: number } | undefined;
  let last: { from: number; to: number } | undefined;
  for (const [index, line] of lines.entries()) {
    const [, fence, language = ""] = FENCE.exec(line) ?? [];
    if (!fence) continue;
    if (!open) {
      open = { fence, isJson: language.toLowerCase() === "json", from: index };
    } else if (fence.startsWith(open.fence) && language === "") {
      if (open.isJson) last = { from: open.from, to: index };
      open = undefined;
    }
  }
  // A block that was cut off is still the last word. An earlier one must not stand in for it.
  if (open?.isJson) last = { from: open.from, to: lines.length };
  if (!last) return { prose: text.trim() };

  const prose = lines
    .toSpliced(last.from, last.to - last.from + 1)
    .join("\n")
    .trim();
  try {
    return { prose, data: JSON.parse(lines.slice(last.from + 1, last.to).join("\n")) };
  } catch {
    return { prose };
  }
}
