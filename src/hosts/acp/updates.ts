import type { SessionUpdate, ToolCall, ToolCallContent } from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { AgentEvent } from "../../engine/agent.ts";

const RETRY_NOTICE = /^Info: .*Retrying\W*$/s;
const HARMLESS_KINDS = ["read", "search", "think", "fetch"];
const shellInput = z.object({ command: z.string() });

/** Turns one exchange's stream of updates into the role's last message and the engine's events. */
export class UpdateReader {
  /** What was said since the last tool call. What came before is a running commentary, not the answer. */
  text = "";
  #estimate = 0;
  readonly #running = new Set<string>();

  take(update: SessionUpdate): AgentEvent[] {
    switch (update.sessionUpdate) {
      case "agent_message_chunk": {
        const chunk = update.content.type === "text" ? update.content.text : "";
        // A retry starts the message again.
        this.text = RETRY_NOTICE.test(chunk) ? "" : this.text + chunk;
        return [];
      }
      case "usage_update":
        // Sent before each model call, with the size of what is about to be sent.
        this.#estimate += update.used;
        return [];
      case "tool_call":
        this.text = "";
        this.#running.add(update.toolCallId);
        return [
          { type: "tool-started", id: update.toolCallId, title: update.title, action: actionOf(update) },
        ];
      case "tool_call_update": {
        if (update.status !== "completed" && update.status !== "failed") return [];
        this.#running.delete(update.toolCallId);
        const finished: AgentEvent = {
          type: "tool-finished",
          id: update.toolCallId,
          output: outputOf(update.content ?? []),
        };
        // Between tools is the one moment at which a stop cuts nothing short.
        return this.#running.size > 0 ? [finished] : [finished, { type: "estimate", tokens: this.#estimate }];
      }
      default:
        return [];
    }
  }
}

export function commandOf({ rawInput }: { rawInput?: unknown }): string | undefined {
  return shellInput.safeParse(rawInput).data?.command;
}

function actionOf({ kind, title, rawInput }: ToolCall): string | undefined {
  if (HARMLESS_KINDS.includes(kind ?? "")) return undefined;
  if (kind === "edit") return title;
  return commandOf({ rawInput }) ?? `${title} ${JSON.stringify(rawInput ?? {})}`;
}

function outputOf(content: ToolCallContent[]): string {
  return content
    .map((part) => (part.type === "content" && part.content.type === "text" ? part.content.text : ""))
    .join("");
}
