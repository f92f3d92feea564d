import type { FilePatch } from "../../git/patches.ts";
import { abridge, oneLine } from "../../platform/text.ts";
import { isGenerated } from "./diff-view.ts";

const MOST_PER_PART = 40_000;
const MOST_OF_THE_LIST = 6000;

/** A change in parts that each fit a prompt. Every line is in one of them, except those of generated files. */
export function diffParts(files: readonly FilePatch[], most = MOST_PER_PART): string[] {
  if (files.length === 0) return [];
  const written = files.filter((file) => !isGenerated(file));
  const lineOf = (file: FilePatch): string => `${oneLine(file.path)} +${file.added} -${file.removed}`;
  const list = [
    ...written.map(lineOf),
    ...files.filter(isGenerated).map((file) => `${lineOf(file)} (generated, not shown)`),
  ];
  const overview = abridge(list.join("\n"), MOST_OF_THE_LIST);

  const parts: string[] = [];
  let part = "";
  for (const piece of written.flatMap(({ patch }) => splitPatch(patch, most))) {
    if (part !== "" && part.length + piece.length > most) {
      parts.push(part);
      part = "";
    }
    part += piece;
  }
  return [...parts, part].map((patches) => `${overview}\n\n${patches}`.replace(/\n+$/, ""));
}

/** Each piece names its file and its first line again, so that a finding can cite them. */
function splitPatch(patch: string, most: number): string[] {
  const firstHunk = patch.indexOf("\n@@ ") + 1;
  if (patch.length <= most || firstHunk === 0) return [patch];
  const header = patch.slice(0, firstHunk);
  const pieces: string[] = [];
  let body = "";
  let [before, after] = [0, 0];
  for (const line of patch.slice(firstHunk, -1).split("\n")) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    // One line, of data or of minified code, can be longer than a part.
    for (let from = 0; from === 0 || from < line.length; from += most) {
      const text = `${from > 0 ? line[0] : ""}${line.slice(from, from + most)}\n`;
      if (body !== "" && header.length + body.length + text.length > most) {
        pieces.push(header + body);
        body = hunk ? "" : `@@ -${before} +${after} @@ continued\n`;
      }
      body += text;
    }
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    if (/^[ -]/.test(line)) before++;
    if (/^[ +]/.test(line)) after++;
  }
  return [...pieces, header + body];
}
