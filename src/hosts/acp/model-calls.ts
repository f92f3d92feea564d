import * as z from "zod";
import { type AgentEvent, ModelFailure } from "../../engine/agent.ts";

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
      inputTokens: z.number().nullish(),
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
    throw new ModelFailure({
      fault: "unknown",
      message: `The provider cuts each request to ${input} tokens, so the model does not see its whole job.`,
      hint: "Start the server with a larger context, such as OLLAMA_CONTEXT_LENGTH=32768, and resume.",
    });
  }
}
