import type { FilePatch } from "../../git/patches.ts";
import { abridge, oneLine } from "../../platform/text.ts";

const GENERATED =
  /(^|\/)((package-lock|npm-shrinkwrap|packages\.lock)\.json|pnpm-lock\.yaml|go\.sum|[^/]*\.lockb?|gradle\.lockfile)$|\.(min\.(js|css)|(js|css)\.map|pb\.go)$|_pb2\.py$|(^|\/)(dist|vendor|node_modules)\//;
const PROSE_OR_DATA = /\.(md|txt|rst|json|jsonl|ya?ml|csv|svg|snap)$/;
const MOST_PATCH = 48_000;
const MAIN_FILES = 20;
// Less of a patch than this shows only its header.
const LEAST_USEFUL = 600;

/** A change for a reader with limited room: every file is listed, source comes first, and generated files are only counted. */
export function diffView(files: readonly FilePatch[]): { text: string; isWhole: boolean } {
  const rank = (file: FilePatch): number => (isGenerated(file) ? 2 : Number(PROSE_OR_DATA.test(file.path)));
  const ordered = files.toSorted((a, b) => rank(a) - rank(b));
  const shown = new Map<FilePatch, string>();
  let room = MOST_PATCH;
  const show = (group: FilePatch[], most: number): void => {
    // The small ones first, so that what they leave of an equal share goes to the large ones.
    const bySize = group.toSorted((a, b) => a.patch.length - b.patch.length);
    let left = most;
    for (const [index, file] of bySize.entries()) {
      const share = Math.max(LEAST_USEFUL, Math.floor(left / (bySize.length - index)));
      const patch = abridge(file.patch, share);
      if (patch.length > left + 2) break;
      shown.set(file, patch);
      left -= patch.length;
    }
    room -= most - left;
  };
  // Hundreds of tiny files must not crowd out the few that matter: edits to existing files, and the largest.
  const [source = [], prose = []] = [0, 1].map((kind) =>
    ordered
      .filter((file) => rank(file) === kind)
      .sort((a, b) => isEdit(b) - isEdit(a) || b.patch.length - a.patch.length),
  );
  const [mainSource, mainProse] = [source.splice(0, MAIN_FILES), prose.splice(0, MAIN_FILES)];
  const size = (group: FilePatch[]): number => group.reduce((sum, { patch }) => sum + patch.length, 0);
  show(mainSource, room - Math.min(size(source), room / 3));
  show(source, room - Math.min(size(mainProse), room / 4));
  show(mainProse, room - Math.min(size(prose), room / 3));
  show(prose, room);
  const remark = (file: FilePatch): string => {
    if (isGenerated(file)) return " (generated, not shown)";
    return shown.get(file) === file.patch ? "" : shown.has(file) ? " (cut)" : " (not shown)";
  };
  const list = ordered.map((file) => `${oneLine(file.path)} +${file.added} -${file.removed}${remark(file)}`);
  return {
    text: `${list.join("\n")}\n\n${ordered.map((file) => shown.get(file) ?? "").join("")}`.trimEnd(),
    isWhole: ordered.every((file) => remark(file) === ""),
  };
}

function isEdit({ patch }: FilePatch): number {
  return Number(/^--- (?!\/dev\/null).*\n\+\+\+ (?!\/dev\/null)/m.test(patch));
}

export function isGenerated({ path, generated }: FilePatch): boolean {
  return generated || GENERATED.test(path);
}
