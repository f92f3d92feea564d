import { parseAgent } from "../agents/agent-file.ts";
import { HOOK_FILE } from "../guard/script.ts";
import { AGENTS_FOLDER, INSTRUCTIONS_FILE, MCP_FILE } from "../platform/places.ts";
import { template } from "../platform/templates.ts";
import { normalize, savedLike } from "../platform/text.ts";
import { readBlock, withBlock } from "./block.ts";
import { HOOK, readHook, withHook } from "./devcontainer.ts";
import { readServer, withServer } from "./mcp-entry.ts";

/** Where a piece of the pack lives: a whole file (`path`), or part of a file of the user's (`path#part`). */
export interface Slot {
  path: string;
  /** The piece as it stands in the file's text. */
  read(text: string): string | undefined;
  /** The file's text with the piece set or removed. Undefined is no file. */
  write(text: string | undefined, piece: string | undefined): string | undefined;
  /** Throws if a merged piece would not load. */
  check?(piece: string): void;
  /** What it means when something else stands there before we have written anything. */
  occupied: "clash" | "conflict" | "theirs";
}

/** The path may hold a # too, as in .devcontainer/c#/devcontainer.json. */
export function splitId(id: string): { path: string; part?: string } {
  const [, path = id, part] = /^(.*)#([^/]+)$/.exec(id) ?? [];
  return { path, part };
}

export function slotFor(id: string): Slot {
  const { path, part } = splitId(id);
  if (part === undefined) {
    return {
      path,
      read: normalize,
      write: (text, piece) => (piece === undefined ? undefined : savedLike(text ?? "", piece)),
      check: checkOf(path),
      occupied: "clash",
    };
  }
  const within =
    (edit: (text: string, piece: string | undefined) => string): Slot["write"] =>
    (text, piece) =>
      edit(text ?? blankFor(path), piece);
  if (path === INSTRUCTIONS_FILE) {
    return { path, read: readBlock, write: within(withBlock), occupied: "conflict" };
  }
  if (part === HOOK) {
    const write = within((text, piece) => withHook(path, text, piece));
    return { path, read: (text) => readHook(path, text), write, occupied: "conflict" };
  }
  const write = within((text, piece) => withServer(text, part, piece));
  return { path, read: (text) => readServer(text, part), write, check: JSON.parse, occupied: "theirs" };
}

function checkOf(path: string): Slot["check"] {
  if (path === HOOK_FILE) return JSON.parse;
  return path.startsWith(AGENTS_FOLDER) ? (piece) => parseAgent(path, piece) : undefined;
}

/** A shared file as we create it, before any piece is in it. */
export function blankFor(path: string): string {
  if (path === INSTRUCTIONS_FILE) return "";
  return template(path === MCP_FILE ? "mcp-config.json" : "devcontainer/devcontainer.json");
}
