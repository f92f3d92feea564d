import { type Addressing, isFrom, type TranscriptEvent } from "./transcript.ts";

/** Where a piece of work stands, as its transcript tells it. */
export interface Conversation {
  /** The last thing that the lead said. */
  leadSaid: string;
  replies: { agent: string; text: string }[];
  /** A background agent is at work, or its reply has yet to reach the lead. */
  awaitsBackground: boolean;
}

/** The name of each background agent that a call reaches, by id. Other agents cannot be written to. */
export function addressees(events: readonly TranscriptEvent[], call: Addressing): Map<string, string> {
  const named = [call.agent_id, ...(call.agent_ids ?? [])];
  const background = events.filter(({ data }) => data.executionMode === "background");
  return new Map([...agentsOf(background)].filter(([id]) => call.scope || named.includes(id)));
}

export function conversationSince(events: readonly TranscriptEvent[], since: number): Conversation {
  const agents = agentsOf(events);
  const recent = events.filter(isFrom(since));
  const answers = recent.filter(isAnswer);
  return {
    leadSaid: answers.findLast(({ agentId }) => !agentId)?.data.content ?? "",
    replies: answers.flatMap(({ agentId = "", data }) => {
      const agent = agents.get(agentId);
      return agent ? [{ agent, text: data.content ?? "" }] : [];
    }),
    awaitsBackground: unheard(events, recent).size > 0,
  };
}

function agentsOf(events: readonly TranscriptEvent[]): Map<string, string> {
  return new Map(
    events.flatMap(({ type, agentId, data }) =>
      type === "subagent.started" && agentId && data.agentType ? [[agentId, data.agentType]] : [],
    ),
  );
}

function isAnswer({ type, data }: TranscriptEvent): boolean {
  return type === "assistant.message" && !data.toolRequests?.length;
}

/** A background agent works, then replies, and is heard once the lead is notified or reads the reply. */
function unheard(all: readonly TranscriptEvent[], recent: readonly TranscriptEvent[]): Map<string, string> {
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
