import matter from "gray-matter";
import { Document, Scalar, visit } from "yaml";
import { FileError, messageOf } from "../platform/errors.ts";
import { lineAt, normalize } from "../platform/text.ts";

export interface AgentDocument {
  data: Record<string, unknown>;
  body: string;
}

export interface ParsedDocument extends AgentDocument {
  /** The line of a top-level key, or 1 when it is absent. */
  lineOf(key: PropertyKey): number;
  bodyLine: number;
}

/** Splits an agent file. Only a bare `---` opens it, since gray-matter would run a `---js` block. */
export function parseFrontmatter(file: string, saved: string): ParsedDocument {
  const text = normalize(saved);
  const refuse = (line: number, message: string, fix: string): FileError =>
    new FileError("invalid-agent", [{ file, line, message, fix }]);
  if (text.startsWith("---\r")) throw refuse(1, "The lines end in a bare CR.", "Save it with LF or CRLF.");
  if (!/^---[ \t]*\n/.test(text)) {
    const fix = "Make --- its very first line. If it is not an agent, move it out of the folder.";
    throw refuse(1, "The file does not start with YAML frontmatter.", fix);
  }
  const end = text.indexOf("\n---") + 1;
  if (end === 0 || !/^---[ \t]*(\n|$)/.test(text.slice(end))) {
    throw refuse(lineAt(text, end), "The frontmatter is never closed.", "End it with a line of just ---.");
  }

  const lines = text.slice(0, end).split("\n");
  // The engine below would let this pass, and Copilot does not.
  const tabbed = lines.findIndex(
    (line, index) => line.startsWith("\t") && /:\s*$/.test(lines[index - 1] ?? ""),
  );
  if (tabbed >= 0) throw refuse(tabbed + 1, "The frontmatter is indented with a tab.", "Use spaces.");

  const keys = lines.map((line) => /^["']?([^\s"':]+)["']?\s*:/.exec(line)?.[1]);
  const lineOf = (key: PropertyKey): number => keys.indexOf(String(key)) + 1 || 1;
  try {
    // gray-matter's own YAML engine forgives what Copilot's does, such as a [list] that goes on
    // unindented; `yaml` does not. Passing options turns off a cache that hides a second parse error.
    const { data, content } = matter(text, {});
    return { data: datesAsText(data), body: content, lineOf, bodyLine: lines.length + 1 };
  } catch (error) {
    const { reason = messageOf(error), mark } = error as { reason?: string; mark?: { line: number } };
    const fix = "Indent with spaces, and quote text that holds a colon or starts with a symbol.";
    throw refuse((mark?.line ?? 0) + 1, `The frontmatter is not valid YAML: ${reason}.`, fix);
  }
}

export function withFrontmatter({ data, body }: AgentDocument): string {
  const document = new Document(data);
  // A hook has both kinds of quote. As a block it needs no escapes, which Prettier would rewrite.
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === "string" && node.value.includes('"') && node.value.includes("'"))
        node.type = Scalar.BLOCK_LITERAL;
    },
  });
  return `---\n${document.toString({ lineWidth: 0 })}---\n\n${body.trim()}\n`;
}

/** Copilot's YAML has no dates. */
function datesAsText(data: object | null): AgentDocument["data"] {
  const entries = Object.entries(data ?? {});
  return Object.fromEntries(
    entries.map(([key, value]) => [key, value instanceof Date ? value.toJSON() : value]),
  );
}
