import { createHash } from "node:crypto";
import { resolve } from "node:path";
import type { ToolCall, ToolCallUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { ToolStarted } from "../../engine/agent.ts";

const HARMLESS_KINDS = ["read", "search", "think", "fetch"];
const EDITING_KINDS = ["edit", "delete", "move"];
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

const shellInput = z.object({ command: z.string() });
const waitingInput = z.union([
  z.object({ delay: z.number().positive() }),
  z.object({ wait: z.literal(true) }),
]);
const patchInput = z.union([z.string(), z.object({ input: z.string() }).transform(({ input }) => input)]);
const rawOutput = z.object({ content: z.string(), message: z.string() }).partial();

export function toolStarted(call: ToolCall, cwd: string): ToolStarted {
  return {
    type: "tool-started",
    id: call.toolCallId,
    title: call.title,
    action: actionOf(call),
    paths: pathsOf(call, cwd),
    digest: digestOf(call),
    waits: waitingInput.safeParse(call.rawInput).success || undefined,
  };
}

export function commandOf({ rawInput }: { rawInput?: unknown }): string | undefined {
  return shellInput.safeParse(rawInput).data?.command;
}

export function outputOf(update: ToolCallUpdate): string {
  const shown = (update.content ?? [])
    .map((part) => (part.type === "content" && part.content.type === "text" ? part.content.text : ""))
    .join("");
  // What a read returns is not shown, and nor is a tool's error.
  const { content, message } = rawOutput.safeParse(update.rawOutput).data ?? {};
  return shown || (content ?? message ?? "");
}

function actionOf({ kind, title, rawInput }: ToolCall): string | undefined {
  if (HARMLESS_KINDS.includes(kind ?? "")) return undefined;
  if (kind === "edit") return title;
  return commandOf({ rawInput }) ?? `${title} ${JSON.stringify(rawInput ?? {})}`;
}

function pathsOf({ kind, locations, content, rawInput }: ToolCall, cwd: string): string[] | undefined {
  if (!EDITING_KINDS.includes(kind ?? "")) return undefined;
  const patch = patchInput.safeParse(rawInput).data ?? "";
  const paths = [
    ...(locations ?? []).map(({ path }) => path),
    ...(content ?? []).flatMap((part) => (part.type === "diff" ? [part.path] : [])),
    ...[...patch.matchAll(PATCHED_FILE)].map(([, path = ""]) => path.trim()),
  ];
  return [...new Set(paths.map((path) => resolve(cwd, path)))];
}

function digestOf({ kind, title, rawInput }: ToolCall): string {
  // A shell call's title is the model's own description, which it may word anew each time.
  const command = kind === "execute" ? commandOf({ rawInput }) : undefined;
  return createHash("sha256")
    .update(JSON.stringify(command ?? [title, rawInput]))
    .digest("hex")
    .slice(0, 16);
}
