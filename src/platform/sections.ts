import { codeLines } from "./markdown.ts";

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
export function sectionsOf(markdown: string): Section[] {
  const lines = markdown.split("\n");
  const { isCode } = codeLines(lines);
  const sections: Section[] = [{ heading: "", name: "", lines: [] }];
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    const isUnderlined = /^\p{L}/u.test(line) && UNDERLINE.test(lines[at + 1] ?? "");
    if (isCode[at] || !(isUnderlined || HEADING.test(line))) {
      sections.at(-1)?.lines.push(line);
      continue;
    }
    const name = (line.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ");
    sections.push({ heading: isUnderlined ? `${line}\n${lines[++at]}` : line, name, lines: [] });
  }
  return sections;
}
