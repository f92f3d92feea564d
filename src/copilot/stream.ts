// Reads what Copilot streams during a turn.

import { resolve } from "node:path";
import type { SessionUpdate, ToolCall, ToolCallUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { type AgentEvent, ModelFailure, type ToolStarted } from "../engine/agent.ts";
import type { Usage } from "../engine/journal/events.ts";
import { disarmBlocks, splitReply } from "../engine/turns/reply.ts";
import { hash } from "../platform/text.ts";
import { patchedFiles, withoutFirstLine } from "./confinement.ts";

const RETRY_NOTICE = /^Info: .*Retrying\W*$/s;
// Copilot opens a turn with this under --excluded-tools.
const TOOLS_NOTICE = /^Info: Disabled tools: [^\n]*\s*$/;
// Copilot's stand-in for an empty reply, after which the turn ends as if all were well. A warning may come first.
const NO_RESPONSE = /^(Warning: [^\n]*)?Error: No response was returned\b/;
/** A shorter message before a tool call is mostly commentary: "Let me look at the tests." */
const SUBSTANTIAL = 200;

// Copilot's own note, on the last line of a shell tool's output.
const SHELL_NOTE = /<([^<>\n]*)\bshellId: ([^\s>]+)([^<>\n]*)>\s*$/;
const AGENT_NOTE = /^Agent started in background with agent_id: ([\w-]+)/;
const ofSubAgent = z.object({ "github.com/copilot": z.object({ agentId: z.string() }) });

/** Turns one exchange's stream of updates into the role's answer and the engine's events. */
export class UpdateStream {
  /** What was said since the last tool call, and the messages before that. */
  latest = "";
  readonly #earlier: string[] = [];
  #estimate = 0;
  readonly #running = new Set<string>();
  /** What the role has left in the background. Copilot keeps a turn open until all of it has ended. */
  readonly #shells = new Set<string>();
  readonly #agents = new Set<string>();

  constructor(private cwd: string) {}

  take(update: SessionUpdate): AgentEvent[] {
    const { sessionUpdate: kind } = update;
    const chunk = kind === "agent_message_chunk" && update.content.type === "text" ? update.content.text : "";
    // A retry starts the message again.
    if (!TOOLS_NOTICE.test(chunk)) this.latest = RETRY_NOTICE.test(chunk) ? "" : this.latest + chunk;
    // Sent before each model call, with the size of what is about to be sent.
    if (kind === "usage_update") this.#estimate += update.used;
    if (kind === "tool_call") {
      if (this.latest.trim() !== "") this.#earlier.push(this.latest.trim());
      this.latest = "";
      this.#running.add(update.toolCallId);
      return [toolStarted(update, this.cwd)];
    }
    if (kind !== "tool_call_update" || (update.status !== "completed" && update.status !== "failed"))
      return [];
    const finished = { type: "tool-finished", id: update.toolCallId, output: toolOutput(update) } as const;
    this.#running.delete(finished.id);
    if (update.status === "completed") this.#noteBackground(finished.output, update._meta);
    // What was said while the tool ran is Copilot's notice or a sub-agent's reply.
    this.latest = "";
    // Between tools is the one moment at which a stop cuts nothing short.
    return this.#running.size > 0 ? [finished] : [finished, { type: "estimate", tokens: this.#estimate }];
  }

  get hasShells(): boolean {
    return this.#shells.size > 0;
  }

  /** A role also stops to wait for a sub-agent. Only a stop after all of theirs is its last. */
  hasLastStop(conversation: string, stops: readonly string[]): boolean {
    const before = stops.slice(0, stops.lastIndexOf(conversation) + 1);
    return before.length > 0 && [...this.#agents].every((agent) => before.includes(agent));
  }

  #noteBackground(output: string, meta: unknown): void {
    const agent = AGENT_NOTE.exec(output)?.[1];
    if (agent) this.#agents.add(agent);
    const [note, , id] = SHELL_NOTE.exec(output.slice(-1000)) ?? [];
    const shell = `${ofSubAgent.safeParse(meta).data?.["github.com/copilot"].agentId}/${id}`;
    if (note) this.#shells[/started in background|still running/.test(note) ? "add" : "delete"](shell);
  }

  /** Put together from the messages between the role's tool calls. Undefined if the model gave none. */
  answer(): string | undefined {
    if (NO_RESPONSE.test(this.latest)) return undefined;
    const earlier = [...this.#earlier];
    const isSilent = this.latest.trim() === "";
    const last = isSilent ? (earlier.pop() ?? "") : this.latest;
    const { prose, data } = splitReply(last);
    if (isSilent && data === undefined && last.length < SUBSTANTIAL) return undefined;

    const isOnlyVerdict = data !== undefined && prose.length < SUBSTANTIAL;
    const least = isOnlyVerdict ? 0 : Math.min(SUBSTANTIAL, prose.length);
    const kept = earlier.filter((message) => message.length >= least || message.includes("```"));
    // A verdict from before a tool's result must not stand in for a missing one.
    return [...(data === undefined ? kept.map(disarmBlocks) : kept), last].join("\n\n");
  }
}

const HARMLESS_KINDS = ["read", "search", "think", "fetch"];
const EDITING_KINDS = ["edit", "delete", "move"];

const shellInput = z.object({ command: z.string().transform(withoutFirstLine) });
const waitingInput = z.object({ delay: z.number().positive() }).or(z.object({ wait: z.literal(true) }));
const patchInput = z.union([z.string(), z.object({ input: z.string() }).transform(({ input }) => input)]);
const rawOutput = z.object({ content: z.string(), message: z.string() }).partial();

function toolStarted(call: ToolCall, cwd: string): ToolStarted {
  const { toolCallId: id, kind = "other", title, rawInput } = call;
  const command = shellInput.safeParse(rawInput).data?.command;
  const described = kind === "edit" ? title : (command ?? `${title} ${JSON.stringify(rawInput ?? {})}`);
  const action = HARMLESS_KINDS.includes(kind) ? undefined : described;
  // A shell call's title is the model's own description, which it may word anew each time.
  const digest = hash((kind === "execute" && command) || [title, rawInput]);
  const waits = waitingInput.safeParse(rawInput).success || undefined;
  return { type: "tool-started", id, title, action, digest, waits, paths: toolPaths(call, cwd) };
}

function toolOutput(update: ToolCallUpdate): string {
  const parts = (update.content ?? []).flatMap((part) => (part.type === "content" ? part.content : []));
  const shown = parts.map((part) => (part.type === "text" ? part.text : "")).join("");
  // What a read returns is not shown, and nor is a tool's error.
  const { content, message } = rawOutput.safeParse(update.rawOutput).data ?? {};
  return shown || (content ?? message ?? "");
}

function toolPaths({ kind, locations, content, rawInput }: ToolCall, cwd: string): string[] | undefined {
  if (!EDITING_KINDS.includes(kind ?? "")) return undefined;
  const patch = patchInput.safeParse(rawInput).data ?? "";
  const diffs = (content ?? []).filter((part) => part.type === "diff");
  const paths = [...[...(locations ?? []), ...diffs].map(({ path }) => path), ...patchedFiles(patch)];
  return [...new Set(paths.map((path) => resolve(cwd, path)))];
}

// ACP says nothing of single model calls. Copilot does, to a client that subscribes to its own events.

export const SESSION_EVENT = "github.com/copilot/sessionEvent";
export const SUBSCRIPTION = { "github.com/copilot": { events: ["assistant.usage", "model.call_failure"] } };

const NANO = 1e9;

const callData = z.object({
  inputTokens: z.number().nullish(),
  finishReason: z.string().nullish(),
  copilotUsage: z.object({ totalNanoAiu: z.number().nonnegative().nullish() }).nullish(),
  statusCode: z.number().nullish(),
});
/** It is undocumented, so an event of another shape is read as saying nothing. */
export const sessionEventSchema = z.object({
  sessionId: z.string().catch(""),
  type: z.string().catch(""),
  data: callData.catch({}),
});

export type SessionEvent = z.infer<typeof sessionEventSchema>;

/** What the model calls of one exchange came to. */
export class ModelCalls {
  /** Copilot counts from the conversation's opening or loading. */
  usage?: Usage;
  credits = 0;
  /** Copilot asks the model twice to go on, and then ends the turn as if the reply were whole. */
  isCutOff = false;
  #isDelayed = false;
  #lastInput = 0;

  take({ type, data }: SessionEvent): AgentEvent[] {
    if (type === "assistant.usage") {
      this.credits += (data.copilotUsage?.totalNanoAiu ?? 0) / NANO;
      this.isCutOff = data.finishReason === "length";
      this.#isDelayed = false;
      this.#refuseTruncation(data.inputTokens ?? 0);
    }
    const status = data.statusCode ?? 0;
    if (this.#isDelayed || (status !== 429 && status < 500)) return [];
    this.#isDelayed = true;
    return [{ type: "delayed", fault: status === 429 ? "rate-limit" : "server" }];
  }

  /** A conversation only grows. Ollama cuts one to its context size, request and all, and answers as if it had not. */
  #refuseTruncation(input: number): void {
    const isStuck = input > 0 && input === this.#lastInput && input % 1024 === 0;
    this.#lastInput = input;
    if (!isStuck) return;
    const message = `The provider cuts each request to ${input} tokens, so the model does not see its whole job.`;
    const hint = "Start the server with a larger context, such as OLLAMA_CONTEXT_LENGTH=32768, and resume.";
    throw new ModelFailure("unknown", message, hint);
  }
}
