import * as z from "zod/mini";
import { hookPayload } from "./payload.ts";
import type { Setup } from "./tally.ts";

/** What a hook needs from the session: a judge's facts, or a reason for which the lead may not stop. */
export const sessionQuestion = z.union([
  z.object({ shown: z.enum(["work", "review"]), prompt: z.string() }),
  z.object({ round: z.number(), rounds: z.number() }),
]);

export type AskSession = (question: z.infer<typeof sessionQuestion>) => Promise<string | undefined>;

/** The reply to a lead's preToolUse or agentStop hook. */
export async function answerHook(
  setup: Setup,
  payload: unknown,
  ask: AskSession,
): Promise<object | undefined> {
  const input = hookPayload.parse(payload);
  if ("toolName" in input) return (await import("./delegation.ts")).onDelegation(setup, input, ask);
  // agentStop also fires for every sub-agent, which is no reason to load anything.
  return "agentId" in input ? undefined : (await import("./ending.ts")).onLeadStop(setup, input, ask);
}
