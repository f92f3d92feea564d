import * as z from "zod";
import type { AgentEvent } from "../../engine/agent.ts";

// ACP says nothing of single model calls. Copilot does, to a client that subscribes to its own events.

export const SESSION_EVENT = "github.com/copilot/sessionEvent";
export const SUBSCRIPTION = { "github.com/copilot": { events: ["assistant.usage", "model.call_failure"] } };

const NANO = 1e9;

/** It is undocumented, so an event of another shape is read as saying nothing. */
export const sessionEventSchema = z.object({
  sessionId: z.string().catch(""),
  type: z.string().catch(""),
  data: z
    .object({
      finishReason: z.string().nullish(),
      copilotUsage: z.object({ totalNanoAiu: z.number().nonnegative().nullish() }).nullish(),
      statusCode: z.number().nullish(),
    })
    .catch({}),
});

export type SessionEvent = z.infer<typeof sessionEventSchema>;

/** What the model calls of one exchange came to. */
export class ModelCalls {
  credits = 0;
  /** Copilot asks the model twice to go on, and then ends the turn as if the reply were whole. */
  isCutOff = false;
  #isDelayed = false;

  take({ type, data }: SessionEvent): AgentEvent[] {
    if (type === "assistant.usage") {
      this.credits += (data.copilotUsage?.totalNanoAiu ?? 0) / NANO;
      this.isCutOff = data.finishReason === "length";
      this.#isDelayed = false;
    }
    const status = data.statusCode ?? 0;
    if (this.#isDelayed || (status !== 429 && status < 500)) return [];
    this.#isDelayed = true;
    return [{ type: "delayed", fault: status === 429 ? "rate-limit" : "server" }];
  }
}
