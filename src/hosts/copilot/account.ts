import type { Usage } from "../../journal/events.ts";
import type { Conversation } from "./limits/conversation.ts";
import { conversationSince } from "./limits/conversation.ts";
import { eventsIn, isFrom } from "./limits/transcript.ts";

/** What Copilot's transcripts say of a team's work. */
export interface Account extends Pick<Conversation, "leadSaid" | "replies"> {
  /** The first thing that the person asked. */
  request: string;
  /** Copilot reports it as it exits. */
  usage?: Usage;
}

/** `since` leaves out what a resumed conversation held before. */
export function accountOf(transcripts: readonly string[], since: number): Account {
  const events = transcripts.flatMap(eventsIn).sort((a, b) => a.timestamp.localeCompare(b.timestamp));
  const recent = events.filter(isFrom(since));
  const counts = recent.flatMap(({ type, data }) =>
    type === "session.shutdown" ? Object.values(data.modelMetrics ?? {}) : [],
  );
  const sum = (name: keyof (typeof counts)[number]["usage"]): number =>
    counts.reduce((total, { usage }) => total + (usage[name] ?? 0), 0);
  return {
    ...conversationSince(events, since),
    request: recent.find(({ type, agentId }) => type === "user.message" && !agentId)?.data.content ?? "",
    usage:
      counts.length > 0
        ? {
            inputTokens: sum("inputTokens"),
            outputTokens: sum("outputTokens"),
            cachedTokens: sum("cacheReadTokens"),
          }
        : undefined,
  };
}
