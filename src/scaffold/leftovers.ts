import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { CLAUDE_FOLDER } from "../agents/agent-file.ts";
import { parseConfig, readConfigText } from "../config/project.ts";
import type { Repo } from "../git/repo.ts";
import { FileError } from "../platform/errors.ts";
import { OWN_PATTERNS } from "../platform/places.ts";
import { exportedFiles } from "./export-claude.ts";

/** What belongs to agent-patterns but is the user's work or history, and so outlives `remove`. */
export function leftovers({ root, stateDir }: Repo): { path: string; holds: string }[] {
  const exported = exportedFiles(root).length > 0;
  return [
    ...(exported
      ? [{ path: CLAUDE_FOLDER, holds: "the export to Claude Code, which Copilot will load too" }]
      : []),
    { path: OWN_PATTERNS, holds: "your own patterns" },
    { path: recordsFolder(root), holds: "the records of past runs" },
    { path: relative(root, stateDir), holds: "journals and the review queue" },
  ].filter(({ path }) => existsSync(resolve(root, path)));
}

function recordsFolder(root: string): string {
  try {
    return parseConfig(readConfigText(root) ?? "").value.records;
  } catch (error) {
    // A broken config is no reason to refuse a removal.
    if (error instanceof FileError) return parseConfig("").value.records;
    throw error;
  }
}
