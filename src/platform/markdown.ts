import type { Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { oneLine, shorten, stripControls } from "./text.ts";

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
export function escapeMentions(text: string): string {
  return text.replace(MENTION, "$&\u200B").replace(CLOSING_KEYWORD, "$&\u200B");
}

// A code block keeps its `@`, so that it can be copied. A closing keyword is broken even there, since a squash
// can make a commit message of it.
export function escapeMarkdown(markdown: string): string {
  const isCode = inCodeBlock(codeBlocks(markdown, { asRendered: true }));
  const lines = markdown
    .split("\n")
    .map((line, at) => (isCode(at) ? line : line.replace(MENTION, "$&\u200B")));
  return lines.join("\n").replace(CLOSING_KEYWORD, "$&\u200B");
}

/** Text for a table cell or a heading, in which nothing is markup. */
export function inline(text: string): string {
  return escapeMentions(oneLine(text))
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
  return `${fence}${language}\n${stripControls(text).trimEnd()}\n${fence}`;
}

/** Somebody else's Markdown. HTML is escaped even in code: telling code from prose would take the very parser that will render it. */
function withoutHtml(markdown: string): string {
  const text = escapeMentions(stripControls(markdown)).trim();
  return text.replace(/<(?=[a-z/!?])/gi, "<\u200B").replaceAll("![", "!\u200B[");
}

/** Whatever it leaves open ends with the quotation. */
export function quoted(markdown: string): string {
  return withoutHtml(markdown).replace(/^/gm, "> ").replace(/^> $/gm, ">");
}

/** As part of our own page, unless it leaves a code block open, or could pass for what we sign with our name. */
export function embedded(markdown: string): string {
  const text = withoutHtml(markdown);
  const isOpen = codeBlocks(text, { asRendered: true }).some(({ isClosed }) => !isClosed);
  const letters = text.normalize("NFKC").replace(/&#?\w+;|[^\p{L}]/gu, "");
  return isOpen || /agentpatterns|provenbyatest/i.test(letters) ? quoted(markdown) : text;
}

export interface CodeBlock {
  /** The lines of its fences, counted from 0. */
  from: number;
  to: number;
  isClosed: boolean;
  language: string;
  body: string;
}

// Inline syntax has no bearing on blocks, and some of it takes quadratic time.
const INLINE = "attention autolink codeText htmlText labelEnd labelStartImage labelStartLink".split(" ");
// Models and people indent fences, and put them right below a tag. One in a quotation is not the writer's.
const OBSTACLES = ["codeIndented", "htmlFlow", "blockQuote"];

/** The fenced code blocks: as their writer meant them, or else just as GitHub renders them. */
export function codeBlocks(markdown: string, { asRendered = false } = {}): CodeBlock[] {
  if (!/```|~~~/.test(markdown)) return [];
  const text = markdown.replace(/\r(?!\n)/g, " ");
  const lines = text.split("\n");
  const disable = { null: asRendered ? INLINE : [...INLINE, ...OBSTACLES] };
  const nodes = new Set<Nodes>([fromMarkdown(text, { extensions: [{ disable }] })]);
  for (const node of nodes) for (const child of "children" in node ? node.children : []) nodes.add(child);
  const blocks = [...nodes].flatMap((node) => {
    if (node.type !== "code" || !node.position) return [];
    const [from, to] = [node.position.start.line - 1, node.position.end.line - 1];
    const opening = lines[from]?.slice(node.position.start.column - 1) ?? "";
    const fence = /^\uFEFF?[ \t]*(`{3,}|~{3,})/.exec(opening)?.[1];
    const isClosed = to > from && new RegExp(`^[\\s>]*${fence}+\\s*$`).test(lines[to] ?? "");
    return fence ? { from, to, isClosed, language: node.lang ?? "", body: node.value } : [];
  });
  return blocks.sort((a, b) => a.from - b.from);
}

/** The line of a fence that swallows the rest of the text. */
export function unclosedFenceAt(markdown: string): number | undefined {
  const last = codeBlocks(markdown).at(-1);
  const lastLine = markdown.trimEnd().split("\n").length - 1;
  return last && !last.isClosed && last.to >= lastLine ? last.from : undefined;
}

export function inCodeBlock(blocks: readonly CodeBlock[]): (line: number) => boolean {
  return (line) => blocks.some(({ from, to }) => from <= line && line <= to);
}

export interface Section {
  /** The heading's lines as they were written. Empty for what stands before the first. */
  heading: string;
  /** Its words, in lower case and without markup. */
  name: string;
  lines: string[];
}

const HEADING = /^ {0,3}#{1,6}\s|^(\*\*|__)[^*_]+\1:?\s*$/;
const UNDERLINE = /^(={3,}|-{3,})\s*$/;

/** Markdown cut at its headings. A line in bold counts as one, and nothing in code does. */
export function splitSections(markdown: string): Section[] {
  const lines = markdown.split("\n");
  const isCode = inCodeBlock(codeBlocks(markdown));
  const sections: Section[] = [{ heading: "", name: "", lines: [] }];
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    const isUnderlined = /^\p{L}/u.test(line) && UNDERLINE.test(lines[at + 1] ?? "");
    if (isCode(at) || !(isUnderlined || HEADING.test(line))) {
      sections.at(-1)?.lines.push(line);
      continue;
    }
    const name = (line.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ");
    sections.push({ heading: isUnderlined ? `${line}\n${lines[++at]}` : line, name, lines: [] });
  }
  return sections;
}

export function tableCell(text: string): string {
  return inline(shorten(text, 200));
}
