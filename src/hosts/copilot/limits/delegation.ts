import { join } from "node:path";
import * as z from "zod/mini";
import { addressees } from "./conversation.ts";
import { type Setup, type Tally, updateTally } from "./tally.ts";
import { addressing, lastCancel, readTranscript } from "./transcript.ts";

const id = z.string().check(z.regex(/^[\w-]+$/));
const payload = z.object({
  sessionId: id,
  parentAgentId: z.optional(id),
  timestamp: z.number(),
  toolName: z.string(),
  toolArgs: z.catch(addressing, {}),
});

/** Counts a call to the team's roles, or denies it. It never replies `allow`, which would beat --deny-tool. */
export async function onDelegation(setup: Setup, input: unknown): Promise<object | undefined> {
  const { sessionId, parentAgentId, timestamp, toolName, toolArgs } = payload.parse(input);
  // What a sub-agent delegates counts against its lead.
  const session = parentAgentId ?? sessionId;
  const transcript = join(setup.sessions, session, "events.jsonl");
  const called =
    toolName === "task"
      ? [toolArgs.agent_type ?? ""]
      : [...addressees(await readTranscript(transcript, timestamp), toolArgs).values()];
  const agents = called.filter((agent) => Object.hasOwn(setup.roles, agent));
  if (agents.length === 0) return undefined;

  const refusalAfter = (earlier: Tally["calls"]): string | undefined => {
    const all = [...earlier.map(({ agent }) => agent), ...agents];
    const caps = agents.map((agent) => ({ agent, cap: setup.roles[agent]?.cap }));
    return caps.find(({ agent, cap }) => cap && all.filter((name) => name === agent).length > cap.most)?.cap
      ?.refusal;
  };
  return updateTally(setup, session, (tally) => {
    // Work that the person broke off ended with no hook. Only a refusal is worth reading the transcript for.
    const cancelled = refusalAfter(tally.calls) === undefined ? 0 : lastCancel(transcript);
    const earlier = tally.calls.filter(({ at }) => at > cancelled);
    const refusal = refusalAfter(earlier);
    const calls = [...earlier, ...agents.map((agent) => ({ agent, at: timestamp }))];
    if (refusal === undefined) return { tally: { ...tally, calls, refused: false } };
    return {
      tally: { ...tally, refused: true },
      reply: { permissionDecision: "deny", permissionDecisionReason: refusal },
    };
  });
}
