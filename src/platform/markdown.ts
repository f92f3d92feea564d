import { oneLine, plain } from "./text.ts";

// Each is matched as it will be rendered, so an entity counts, and so does markup around a keyword.
const MENTION = /(?<![a-z0-9])(?:@|&#0*64;|&#x0*40;|&commat;)(?=[a-z0-9&])/gi;
const KEYWORD = /(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?![a-z0-9])/;
const GAP = /(?:[\s:*_~`>\\[(<\u200B]|&\w+;){0,40}/;
const ISSUE_REFERENCES = [
  /(?:[\w.\\-]{1,60}\/[\w.\\-]{1,120})?#\d/,
  /&#|&num;|gh-\d/,
  /https?:\/\/\S{1,250}\/(?:issues|pull)\/\d/,
  /[^\]\n]{0,80}\]\(\S{1,250}\/issues\/\d/,
].map(({ source }) => source);
/** The first letter of a keyword that closes an issue. */
const CLOSING_KEYWORD = new RegExp(
  `(?<![a-z0-9])(?=${KEYWORD.source}${GAP.source}(?:${ISSUE_REFERENCES.join("|")}))[a-z]`,
  "gi",
);

/** Text that reads the same, but that on GitHub mentions nobody and closes no issue. A zero-width space does it. */
export function inert(text: string): string {
  return text.replace(MENTION, "$&\u200B").replace(CLOSING_KEYWORD, "$&\u200B");
}

/**
 * As `inert`, but what is surely a code block keeps its `@`, so that it can be copied. A keyword is broken even
 * there, since a squash can make a commit message of it.
 */
export function inertMarkdown(markdown: string): string {
  let fence: string | undefined;
  let isHtml = false;
  let isSure = true;
  const lines = markdown.split("\n").map((line) => {
    const [, indent, marks, rest = ""] = /^( {0,3})(`{3,}(?=[^`]*$)|~{3,})(.*)/s.exec(line) ?? [];
    if (fence) {
      if (marks?.startsWith(fence) && /^[ \t]*$/.test(rest)) fence = undefined;
      return line;
    }
    isHtml = /^\s*</.test(line) || (isHtml && !/^[ \t]*$/.test(line));
    // After one of these, only a parser can tell where code is.
    if ((marks && (indent || isHtml)) || /^\s*<(pre|script|style|textarea|[!?])/i.test(line)) isSure = false;
    if (isSure) fence = marks;
    return line.replace(MENTION, "$&\u200B");
  });
  return lines.join("\n").replace(CLOSING_KEYWORD, "$&\u200B");
}

/** Text for a table cell or a heading, in which nothing is markup. */
export function inline(text: string): string {
  return inert(oneLine(text))
    .replace(/[\\`*[\]|~$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, "\\$&")
    .replaceAll("<", "&lt;");
}

/** For names that a schema has already limited to letters, digits, _ and -. */
export function codeList(names: readonly string[]): string {
  return names.map((name) => `\`${name}\``).join(", ");
}

/** A code block that its content cannot close. */
export function fenced(text: string, language = "text"): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${plain(text).trimEnd()}\n${fence}`;
}

/**
 * Somebody else's Markdown. Whatever it leaves open ends with the quotation, except HTML, which is
 * escaped even in code: telling code from prose would take the very parser that will render it.
 */
export function quoted(markdown: string): string {
  return inert(plain(markdown))
    .trim()
    .replace(/<(?=[a-z/!?])/gi, "<\u200B")
    .replaceAll("![", "!\u200B[")
    .replace(/^/gm, "> ")
    .replace(/^> $/gm, ">");
}

/** For each line, whether it is part of a fenced code block; and where a block that never closes began. */
export function codeLines(lines: readonly string[]): { isCode: boolean[]; unclosedAt?: number } {
  let open: { fence: string; index: number } | undefined;
  const isCode = lines.map((line, index) => {
    const [, fence, rest = ""] = /^\uFEFF?\s*(?:[-*+] +|\d+[.)] +)?(`{3,}|~{3,})(.*)/.exec(line) ?? [];
    if (!open) {
      if (fence && !(fence.startsWith("`") && rest.includes("`"))) open = { fence, index };
      return open !== undefined;
    }
    if (fence?.startsWith(open.fence) && rest.trim() === "") open = undefined;
    return true;
  });
  return { isCode, unclosedAt: open?.index };
}
