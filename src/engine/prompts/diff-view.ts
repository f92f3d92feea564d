import type { FilePatch } from "../../git/patches.ts";
import { abridge, oneLine } from "../../platform/text.ts";

const GENERATED =
  /(^|\/)((package-lock|npm-shrinkwrap|packages\.lock)\.json|pnpm-lock\.yaml|go\.sum|[^/]*\.lockb?|gradle\.lockfile)$|\.(min\.(js|css)|(js|css)\.map|pb\.go)$|_pb2\.py$|(^|\/)(dist|vendor|node_modules)\//;
const PROSE_OR_DATA = /\.(md|txt|rst|json|jsonl|ya?ml|csv|svg|snap)$/;
const MOST_PATCH = 48_000;
// Less of a patch than this shows only its header.
const LEAST_USEFUL = 600;

/** A change for a reader with limited room: every file is listed, source comes first, and generated files are only counted. */
export function diffView(files: readonly FilePatch[]): { text: string; isWhole: boolean } {
  const rank = (file: FilePatch): number => (isGenerated(file) ? 2 : Number(PROSE_OR_DATA.test(file.path)));
  const ordered = files.toSorted((a, b) => rank(a) - rank(b));
  const shown = new Map<FilePatch, string>();
  let room = MOST_PATCH;
  for (const kind of [0, 1]) {
    // The small ones first, so that what they leave of an equal share goes to the large ones.
    const bySize = ordered
      .filter((file) => rank(file) === kind)
      .sort((a, b) => a.patch.length - b.patch.length);
    for (const [index, file] of bySize.entries()) {
      const share = Math.max(LEAST_USEFUL, Math.floor(room / (bySize.length - index)));
      const patch = abridge(file.patch, share);
      if (patch.length > room + 2) break;
      shown.set(file, patch);
      room -= patch.length;
    }
  }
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

export function isGenerated({ path, generated }: FilePatch): boolean {
  return generated || GENERATED.test(path);
}
