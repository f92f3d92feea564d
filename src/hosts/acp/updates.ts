import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { AgentEvent } from "../../engine/agent.ts";
import { AnswerText } from "./answer.ts";
import { outputOf, toolStarted } from "./tool-calls.ts";

/** Turns one exchange's stream of updates into the role's answer and the engine's events. */
export class UpdateReader {
  readonly answer = new AnswerText();
  readonly #cwd: string;
  #estimate = 0;
  readonly #running = new Set<string>();

  constructor(cwd: string) {
    this.#cwd = cwd;
  }

  take(update: SessionUpdate): AgentEvent[] {
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        if (update.content.type === "text") this.answer.add(update.content.text);
        return [];
      case "usage_update":
        // Sent before each model call, with the size of what is about to be sent.
        this.#estimate += update.used;
        return [];
      case "tool_call":
        this.answer.endMessage();
        this.#running.add(update.toolCallId);
        return [toolStarted(update, this.#cwd)];
      case "tool_call_update": {
        if (update.status !== "completed" && update.status !== "failed") return [];
        this.#running.delete(update.toolCallId);
        // What was said while the tool ran is Copilot's notice or a sub-agent's reply.
        this.answer.latest = "";
        const finished: AgentEvent = {
          type: "tool-finished",
          id: update.toolCallId,
          output: outputOf(update),
        };
        // Between tools is the one moment at which a stop cuts nothing short.
        return this.#running.size > 0 ? [finished] : [finished, { type: "estimate", tokens: this.#estimate }];
      }
      default:
        return [];
    }
  }
}
