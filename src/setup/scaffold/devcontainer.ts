import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Node } from "jsonc-parser";
import * as z from "zod";
import { jsoncTree, parseJsonc } from "../../platform/data-files.ts";
import { namesIn } from "../../platform/files.ts";
import { splice } from "../../platform/text.ts";
import { addProperty, commentsIn, nodeEnd, removeProperty, replaceValue, valueAt } from "./jsonc-edit.ts";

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
