import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { failingPart } from "../../platform/excerpt.ts";
import { makePrivateFolder } from "../../platform/files.ts";
import { abridge, oneLine } from "../../platform/text.ts";
import type { Run } from "../run.ts";
import type { Note } from "./notes.ts";

const MOST_PER_NOTE = 16_000;
const MOST_IN_ALL = 64_000;

/** Where roles can read what was cut from their prompts. It is not in the repo, whose path would invite edits there. */
export function materialFolder({ folder }: Run["guard"]): string {
  return makePrivateFolder(join(folder, "material"));
}

/** Notes as a prompt shows them: the team's replies, and apart from them the material. The newest get their room first. */
export function noteViews(
  run: Run,
  notes: readonly Note[],
): Record<"replies" | "material", { veto: string | false }[]> {
  const { turns, approved } = run.journal.state;
  const approvedEntries = new Set([...approved].flatMap((key) => turns.get(key)?.entry ?? []));
  let room = MOST_IN_ALL;
  const views = notes.toReversed().map(({ from, text, veto, kind }) => {
    const most = Math.min(MOST_PER_NOTE, room);
    const shown =
      most < 200 && text.length > most ? "" : (kind === "log" ? failingPart : abridge)(text, most);
    room -= shown.length;
    return {
      from: asLabel(from),
      text: asText(shown),
      whole: shown !== text && storeMaterial(run, text),
      isReply: kind === "reply" || kind === "findings",
      isFindings: kind === "findings",
      isApproved: approvedEntries.has(turns.get(from)?.entry ?? ""),
      veto: veto ? asText(veto) : (false as const),
    };
  });
  views.reverse();
  return {
    replies: views.filter(({ isReply }) => isReply),
    material: views.filter(({ isReply }) => !isReply),
  };
}

export function storeMaterial({ guard }: Run, text: string): string {
  const path = join(
    materialFolder(guard),
    `${createHash("sha256").update(text).digest("hex").slice(0, 12)}.md`,
  );
  writeFileSync(path, text);
  return path;
}

/** Text that cannot close the tag that marks it. */
export function asText(text: string): string {
  return text.replace(/<(?=\s*\/?\s*(?:material|request|task|reply|facts|instruction)\b)/gi, "&lt;");
}

export function asLabel(text: string): string {
  return oneLine(text).replace(/["<>]/g, "_");
}
