import { existsSync, readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import * as z from "zod/mini";

const text = z.optional(z.string());

/** The arguments of `task`, `read_agent` and `write_agent` that say which agents are meant. */
export const addressing = z.object({
  agent_type: z.catch(text, undefined),
  agent_id: z.catch(text, undefined),
  agent_ids: z.catch(z.optional(z.array(z.string())), undefined),
  scope: z.optional(z.unknown()),
});
export type Addressing = z.infer<typeof addressing>;

const tokens = z.optional(z.number());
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
const PATIENCE_MS = 3000;

/** Copilot's events.jsonl, once it has caught up with the hook that was fired at `moment`. */
export async function readTranscript(path: string, moment: number): Promise<TranscriptEvent[]> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const lines = linesOf(path);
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
  return linesOf(path).flatMap(parseEvent);
}

function linesOf(path: string): string[] {
  return existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];
}

export function isFrom(moment: number): (event: TranscriptEvent) => boolean {
  return ({ timestamp }) => Date.parse(timestamp) >= moment;
}

/** The format is Copilot's and grows with it, so a line of another shape is none of ours. */
function parseEvent(line: string): TranscriptEvent[] {
  try {
    return [event.parse(JSON.parse(line))];
  } catch {
    return [];
  }
}
