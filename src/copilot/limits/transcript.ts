// Reads Copilot's transcript of a conversation, events.jsonl.

import { existsSync, readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import * as z from "zod/mini";
import type { Usage } from "../../engine/journal/events.ts";
import { toArray } from "../../platform/collections.ts";
import { parseJson } from "../../platform/text.ts";

const text = z.optional(z.string());

/** The arguments of `task`, `read_agent` and `write_agent` that say which agents are meant. */
export const addressing = z.object({
  agent_type: z.catch(text, undefined),
  agent_id: z.catch(text, undefined),
  agent_ids: z.catch(z.optional(z.array(z.string())), undefined),
  scope: z.optional(z.unknown()),
});
export type Addressing = z.infer<typeof addressing>;

const tokens = z.catch(z.number(), 0);
const usage = z.object({ inputTokens: tokens, outputTokens: tokens, cacheReadTokens: tokens });

const event = z.object({
  type: z.string(),
  timestamp: z.string(),
  /** Absent from the lead's own events. */
  agentId: text,
  data: z.object({
    agentType: text,
    executionMode: text,
    content: text,
    /** Absent from what the person has typed. */
    source: text,
    toolRequests: z.optional(z.array(z.unknown())),
    toolCallId: text,
    toolName: text,
    arguments: z.catch(z.optional(addressing), undefined),
    success: z.optional(z.boolean()),
    modelMetrics: z.catch(z.optional(z.record(z.string(), z.object({ usage }))), undefined),
    kind: z.catch(z.optional(z.object({ agentId: text })), undefined),
  }),
});
export type TranscriptEvent = z.infer<typeof event>;

// Copilot writes the file about a tenth of a second late.
const TIMEOUT_MS = 3000;

/** Copilot's events.jsonl, once it has caught up with the hook that was fired at `moment`. */
export async function readTranscript(path: string, moment: number): Promise<TranscriptEvent[]> {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    const lines = readLines(path);
    const hasCaughtUp = lines.slice(-5).flatMap(parseEvent).some(isFrom(moment));
    if (hasCaughtUp || Date.now() > deadline) return lines.flatMap(parseEvent);
    await setTimeout(20);
  }
}

/** When the person last pressed Esc, or 0. */
export function lastCancel(path: string): number {
  const cancel = eventsIn(path).findLast(({ type, agentId }) => type === "abort" && !agentId);
  return cancel ? Date.parse(cancel.timestamp) : 0;
}

export function eventsIn(path: string): TranscriptEvent[] {
  return readLines(path).flatMap(parseEvent);
}

function readLines(path: string): string[] {
  return existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];
}

export function isFrom(moment: number): (event: TranscriptEvent) => boolean {
  return ({ timestamp }) => Date.parse(timestamp) >= moment;
}

/** The format is Copilot's and grows with it, so a line of another shape is none of ours. */
function parseEvent(line: string): TranscriptEvent[] {
  return toArray(event.safeParse(parseJson(line)).data);
}

/** Where a piece of work stands, as its transcript tells it. */
export interface Conversation {
  /** The last thing that the lead said. */
  leadSaid: string;
  /** All that the person has said. */
  requests: string[];
  replies: { agent: string; text: string }[];
  /** A background agent is at work, or its reply has yet to reach the lead. */
  awaitsBackground: boolean;
}

/** The name of each background agent that a call reaches, by id. Other agents cannot be written to. */
export function addressees(events: readonly TranscriptEvent[], call: Addressing): Map<string, string> {
  const named = [call.agent_id, ...(call.agent_ids ?? [])];
  const background = events.filter(({ data }) => data.executionMode === "background");
  return new Map([...agentsByCall(background)].filter(([id]) => call.scope || named.includes(id)));
}

export function conversationSince(events: readonly TranscriptEvent[], since: number): Conversation {
  const agents = agentsByCall(events);
  const recent = events.filter(isFrom(since));
  const answers = recent.filter(isAnswer);
  const replies = answers.flatMap(({ agentId = "", data: { content: text = "" } }) =>
    toArray(agents.get(agentId)).map((agent) => ({ agent, text })),
  );
  const leadSaid = answers.findLast(({ agentId }) => !agentId)?.data.content ?? "";
  const said = recent.filter(({ type, agentId }) => type === "user.message" && !agentId);
  const requests = said.flatMap(({ data }) => (data.source ? [] : (data.content ?? "")));
  return { leadSaid, requests, replies, awaitsBackground: unreadMessages(events, recent).size > 0 };
}

function agentsByCall(events: readonly TranscriptEvent[]): Map<string, string> {
  const started = events.filter(({ type, agentId }) => type === "subagent.started" && agentId);
  return new Map(started.map(({ agentId = "", data }) => [agentId, data.agentType ?? ""]));
}

function isAnswer({ type, data }: TranscriptEvent): boolean {
  return type === "assistant.message" && !data.toolRequests?.length;
}

/** A background agent works, then replies, and is heard once the lead is notified or reads the reply. */
function unreadMessages(all: readonly TranscriptEvent[], recent: TranscriptEvent[]): Map<string, string> {
  const states = new Map<string, "working" | "replied">();
  const started = new Map<string | undefined, TranscriptEvent["data"]>();
  for (const event of recent) {
    const { type, agentId = "", data } = event;
    if (type === "subagent.started" && data.executionMode === "background") states.set(agentId, "working");
    if (states.has(agentId) && isAnswer(event)) states.set(agentId, "replied");
    if (type === "subagent.failed") states.delete(agentId);
    if (type === "system.notification") states.delete(data.kind?.agentId ?? "");
    if (type === "tool.execution_start") started.set(data.toolCallId, data);
    if (type !== "tool.execution_complete" || !data.success) continue;

    const { toolName, arguments: call = {} } = started.get(data.toolCallId) ?? {};
    if (toolName === "write_agent") for (const id of addressees(all, call).keys()) states.set(id, "working");
    if (toolName === "read_agent" && states.get(call.agent_id ?? "") === "replied")
      states.delete(call.agent_id ?? "");
  }
  return states;
}

/** What Copilot's transcripts say of a team's work. */
export interface Account extends Conversation {
  /** For each model. Copilot reports them as it exits. */
  usages: Usage[];
}

/** `since` leaves out what a resumed conversation held before. */
export function readAccount(transcripts: readonly string[], since: number): Account {
  const events = transcripts.flatMap(eventsIn).sort((a, b) => a.timestamp.localeCompare(b.timestamp));
  const recent = events.filter(isFrom(since));
  const ends = recent.filter(({ type }) => type === "session.shutdown");
  const counts = ends.flatMap(({ data }) => Object.values(data.modelMetrics ?? {}));
  const usages = counts.map(({ usage }) => ({ ...usage, cachedTokens: usage.cacheReadTokens }));
  return { ...conversationSince(events, since), usages };
}
