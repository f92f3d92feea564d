import { existsSync } from "node:fs";
import { join } from "node:path";
import { getNodeValue, type Node } from "jsonc-parser";
import * as z from "zod";
import { HOOK_FILE } from "../../guard/hooks.ts";
import { jsoncTree, parseJsonc } from "../../platform/data-files.ts";
import { namesIn } from "../../platform/files.ts";
import { AGENTS_FOLDER, INSTRUCTIONS_FILE, MCP_FILE } from "../../platform/paths.ts";
import { template } from "../../platform/templates.ts";
import { normalize, savedLike, splice } from "../../platform/text.ts";
import { parseAgent } from "../../teams/agents/agent-file.ts";
import type { Lock } from "../../teams/lock.ts";
import { parseMcpServers } from "../../teams/mcp.ts";
import { readBlock, withBlock } from "./block.ts";
import type { Changeset } from "./changeset.ts";
import { addProperty, commentsIn, nodeEnd, removeProperty, replaceValue, valueAt } from "./jsonc-edit.ts";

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
    const write: Slot["write"] = (text, piece) =>
      piece === undefined ? undefined : savedLike(text ?? "", piece);
    const check = (piece: string): unknown =>
      path === HOOK_FILE ? JSON.parse(piece) : path.startsWith(AGENTS_FOLDER) && parseAgent(path, piece);
    return { path, read: normalize, write, check, occupied: "clash" };
  }
  if (path === INSTRUCTIONS_FILE) return { path, read: readBlock, write: withBlock, occupied: "conflict" };
  if (part === HOOK) {
    const write: Slot["write"] = (text = blankFor(path), piece) => withHook(path, text, piece);
    return { path, read: (text) => readHook(path, text), write, occupied: "conflict" };
  }
  const write: Slot["write"] = (text = blankFor(path), piece) => withServer(text, part, piece);
  return { path, read: (text) => readServer(text, part), write, check: JSON.parse, occupied: "theirs" };
}

/** A shared file as we create it, before any piece is in it. */
export function blankFor(path: string): string {
  if (path === INSTRUCTIONS_FILE) return "";
  return template(path === MCP_FILE ? "mcp-config.json" : "devcontainer/devcontainer.json");
}

/** A server's entry as the text that is locked and merged, however the file lays it out. */
export function formatServer(server: unknown): string {
  return `${JSON.stringify(server, null, 2)}\n`;
}

function readServer(text: string, name: string): string | undefined {
  parseMcpServers(text);
  const entry = findEntry(text, name);
  return entry && formatServer(getNodeValue(entry));
}

export function withServer(text: string, name: string, server: string | undefined): string {
  const existing = findEntry(text, name);
  if (server === undefined) return existing ? removeProperty(text, existing) : text;
  const entry: unknown = JSON.parse(server);
  if (existing) return replaceValue(text, existing, entry);
  const root = jsoncTree(MCP_FILE, text);
  const [list] = serverLists(root);
  if (list) return addProperty(text, list, name, entry);
  return addProperty(text, root, "mcpServers", { [name]: entry });
}

function findEntry(text: string, name: string): Node | undefined {
  return serverLists(jsoncTree(MCP_FILE, text)).flatMap((list) => valueAt(list, name) ?? [])[0];
}

function serverLists(root: Node): Node[] {
  return ["mcpServers", "servers"].flatMap((key) => valueAt(root, key) ?? []);
}

// Our entry in a dev container's hook.

export const HOOK = "postCreateCommand";
const DEFAULT_FILE = ".devcontainer/devcontainer.json";
const OURS = "agent-patterns";
const THEIRS = "your-command";

const command = z.union([z.string(), z.array(z.string())]);
// Alone it is skipped, but as one entry among others it would be run, and fail.
const notEmpty = z.array(z.string()).min(1, "Remove the empty list");
const devcontainer = z.object({
  [HOOK]: z.union([z.string(), notEmpty, z.record(z.string(), command)]).optional(),
});

/** Every place that the specification looks, or else the usual one. */
export function devcontainerFiles(root: string): string[] {
  const named = namesIn(join(root, ".devcontainer")).map((name) => `.devcontainer/${name}/devcontainer.json`);
  const found = [DEFAULT_FILE, ".devcontainer.json", ...named].filter((path) => existsSync(join(root, path)));
  return found.length > 0 ? found : [DEFAULT_FILE];
}

export function readHook(file: string, text: string): string | undefined {
  const hook = parseJsonc(file, text, devcontainer)[HOOK];
  const ours = typeof hook === "object" && !Array.isArray(hook) ? hook[OURS] : undefined;
  return ours === undefined ? undefined : String(ours);
}

/**
 * Ours is always an entry of the object form. There a string is still run by a shell and an array is
 * still one argv, so the user's own command runs exactly as it did.
 */
export function withHook(file: string, text: string, ours: string | undefined): string {
  const root = jsoncTree(file, text);
  const hook = valueAt(root, HOOK);
  const entry = valueAt(hook, OURS);
  if (ours === undefined) return hook && entry ? withoutEntry(text, hook, entry) : text;
  if (entry) return replaceValue(text, entry, ours);
  if (!hook) return addProperty(text, root, HOOK, { [OURS]: ours });
  if (hook.type === "object") return addProperty(text, hook, OURS, ours);
  const both = `{ "${THEIRS}": ${source(text, hook)}, "${OURS}": ${JSON.stringify(ours)} }`;
  return splice(text, hook.offset, nodeEnd(hook), both);
}

function withoutEntry(text: string, hook: Node, entry: Node): string {
  const theirs = hook.children?.length === 2 ? valueAt(hook, THEIRS) : undefined;
  // A comment beside their command would go with the braces.
  if (theirs && commentsIn(text, hook).length === commentsIn(text, theirs).length)
    return splice(text, hook.offset, nodeEnd(hook), source(text, theirs));
  return removeProperty(text, entry);
}

function source(text: string, node: Node): string {
  return text.slice(node.offset, nodeEnd(node));
}

// To hold a piece we may have to make a file, or a key in the user's JSON. Once empty, it looks just like
// one that the user had left empty, so the lock says which are ours.

/** Notes the file or the keys that a write has made. */
export function noteCreated(lock: Lock, path: string, before: string | undefined, after: string): void {
  const had = listKeys(path, before ?? blankFor(path));
  const keys = listKeys(path, after).filter((key) => !had.includes(key));
  const made = [...(before === undefined ? [path] : []), ...keys.map((key) => `${path}#${key}`)];
  lock.created = [...new Set([...lock.created, ...made])];
}

/** Takes away what we made and nothing fills any more. What holds the user's text stays, and stays noted. */
export function clearEmptied(changeset: Changeset, lock: Lock, inUse: readonly string[]): void {
  // In this order a key comes before its file.
  const ids = lock.created.toSorted().reverse();
  lock.created = ids.filter((id) => {
    const { path, part } = splitId(id);
    if (inUse.includes(path)) return true;
    const text = changeset.read(path);
    if (text === undefined) return false;
    const unlessBlank = normalize(text) === blankFor(path) ? undefined : text;
    const cleared = part === undefined ? unlessBlank : withoutEmptyKey(path, text, part);
    if (cleared !== text) changeset.write(path, cleared);
    return cleared === text;
  });
}

function withoutEmptyKey(path: string, text: string, key: string): string {
  const value = valueAt(jsoncTree(path, text), key);
  const isEmpty = value?.children?.length === 0 && commentsIn(text, value).length === 0;
  return isEmpty ? removeProperty(text, value) : text;
}

function listKeys(path: string, text: string): string[] {
  if (path === INSTRUCTIONS_FILE) return [];
  return (jsoncTree(path, text).children ?? []).map(({ children }) => String(children?.[0]?.value));
}
