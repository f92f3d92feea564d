import type { FilePatch } from "../../git/patches.ts";
import { abridge, oneLine } from "../../platform/text.ts";

const GENERATED =
  /(^|\/)((package-lock|npm-shrinkwrap|packages\.lock)\.json|pnpm-lock\.yaml|go\.sum|[^/]*\.lockb?|gradle\.lockfile)$|\.(min\.(js|css)|(js|css)\.map|pb\.go)$|_pb2\.py$|(^|\/)(dist|vendor|node_modules)\//;
const PROSE_OR_DATA = /\.(md|txt|rst|json|jsonl|ya?ml|csv|svg|snap)$/;
const MAX_PATCH = 48_000;
const MAIN_FILES = 20;
// Less of a patch than this shows only its header.
const MIN_USEFUL = 600;

/** A change for a reader with limited room: every file is listed, source comes first, and generated files are only counted. */
export function diffView(files: readonly FilePatch[]): { text: string; isWhole: boolean } {
  const rank = (file: FilePatch): number => (isGenerated(file) ? 2 : Number(PROSE_OR_DATA.test(file.path)));
  const ordered = files.toSorted((a, b) => rank(a) - rank(b));
  const shown = new Map<FilePatch, string>();
  let room = MAX_PATCH;
  const show = (group: FilePatch[], most: number): void => {
    // The small ones first, so that what they leave of an equal share goes to the large ones.
    const bySize = group.toSorted((a, b) => a.patch.length - b.patch.length);
    let left = most;
    for (const [index, file] of bySize.entries()) {
      const share = Math.max(MIN_USEFUL, Math.floor(left / (bySize.length - index)));
      const patch = abridge(file.patch, share);
      if (patch.length > left + 2) break;
      shown.set(file, patch);
      left -= patch.length;
    }
    room -= most - left;
  };
  // Hundreds of tiny files must not crowd out the few that matter: edits to existing files, and the largest.
  const byWeight = files.toSorted((a, b) => isEdit(b) - isEdit(a) || b.patch.length - a.patch.length);
  const [source = [], prose = []] = [0, 1].map((kind) => byWeight.filter((file) => rank(file) === kind));
  const [mainSource, mainProse] = [source.splice(0, MAIN_FILES), prose.splice(0, MAIN_FILES)];
  const size = (group: FilePatch[]): number => group.reduce((sum, { patch }) => sum + patch.length, 0);
  show(mainSource, room - Math.min(size(source), room / 3));
  show(source, room - Math.min(size(mainProse), room / 4));
  show(mainProse, room - Math.min(size(prose), room / 3));
  show(prose, room);
  const isWhole = (file: FilePatch): boolean => shown.get(file) === file.patch;
  const remark = (file: FilePatch): string => (shown.has(file) ? " (cut)" : " (not shown)");
  const list = ordered.map((file) => statLine(file, isWhole(file) ? "" : remark(file)));
  const text = `${list.join("\n")}\n\n${ordered.map((file) => shown.get(file) ?? "").join("")}`.trimEnd();
  return { text, isWhole: ordered.every(isWhole) };
}

function statLine(file: FilePatch, remark = ""): string {
  const { path, added, removed } = file;
  return `${oneLine(path)} +${added} -${removed}${isGenerated(file) ? " (generated, not shown)" : remark}`;
}

function isEdit({ patch }: FilePatch): number {
  return Number(/^--- (?!\/dev\/null).*\n\+\+\+ (?!\/dev\/null)/m.test(patch));
}

function isGenerated({ path, generated }: FilePatch): boolean {
  return generated || GENERATED.test(path);
}

const MAX_PER_PART = 40_000;
const MAX_LIST_LENGTH = 6000;

/** A change in parts that each fit a prompt. Every line is in one of them, except those of generated files. */
export function diffParts(files: readonly FilePatch[], most = MAX_PER_PART): string[] {
  if (files.length === 0) return [];
  const written = files.filter((file) => !isGenerated(file));
  const list = [...written, ...files.filter(isGenerated)].map((file) => statLine(file));
  const overview = abridge(list.join("\n"), MAX_LIST_LENGTH);

  const parts = [""];
  for (const piece of written.flatMap(({ patch }) => splitPatch(patch, most))) {
    const last = parts.at(-1) ?? "";
    parts.push(last !== "" && last.length + piece.length > most ? piece : parts.pop() + piece);
  }
  return parts.map((patches) => `${overview}\n\n${patches}`.replace(/\n+$/, ""));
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
