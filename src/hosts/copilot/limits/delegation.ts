import { join } from "node:path";
import * as z from "zod/mini";
import { READING_AGENTS } from "../../../agents/built-in.ts";
import { messageOf } from "../../../platform/errors.ts";
import { takeLock } from "../../../platform/lock.ts";
import type { AskSession } from "./answer.ts";
import { addressees } from "./conversation.ts";
import { hookPayload } from "./payload.ts";
import { type Setup, startingLock, type Tally, updateTally } from "./tally.ts";
import { addressing, lastCancel, readTranscript } from "./transcript.ts";

const payload = z.extend(hookPayload, {
  timestamp: z.number(),
  toolName: z.string(),
  toolArgs: z.catch(addressing, {}),
});

/**
 * Counts a call to the team's roles, or denies it, and gives a judge its facts. It never replies `allow`, which
 * would beat --deny-tool.
 */
export async function onDelegation(
  setup: Setup,
  input: Record<string, unknown>,
  ask: AskSession,
): Promise<object | undefined> {
  // No role may change a file before the session has its snapshot.
  takeLock(startingLock(setup), setup.patienceMs)?.();
  const { sessionId, parentAgentId, timestamp, toolName, toolArgs } = payload.parse(input);
  // What a sub-agent delegates counts against its lead.
  const session = parentAgentId ?? sessionId;
  const transcript = join(setup.sessions, session, "events.jsonl");
  const called =
    toolName === "task"
      ? [toolArgs.agent_type ?? ""]
      : [...addressees(await readTranscript(transcript, timestamp), toolArgs).values()];
  const agents = called.filter((agent) => Object.hasOwn(setup.roles, agent));
  const acts = called.some((agent) => setup.roles[agent]?.acts ?? !READING_AGENTS.includes(agent));

  const refusalAfter = (earlier: Tally["calls"]): string | undefined => {
    const all = [...earlier.map(({ agent }) => agent), ...agents];
    const caps = agents.map((agent) => ({ agent, cap: setup.roles[agent]?.cap }));
    return caps.find(({ agent, cap }) => cap && all.filter((name) => name === agent).length > cap.most)?.cap
      ?.refusal;
  };
  const refusal = updateTally(setup, session, (tally) => {
    // Work that the person broke off ended with no hook. Only a refusal is worth reading the transcript for.
    const cancelled = refusalAfter(tally.calls) === undefined ? 0 : lastCancel(transcript);
    const earlier = tally.calls.filter(({ at }) => at > cancelled);
    const reply = refusalAfter(earlier);
    const calls = [...earlier, ...agents.map((agent) => ({ agent, at: timestamp }))];
    if (reply === undefined)
      return {
        tally: {
          ...tally,
          calls,
          mayHaveEdited: tally.mayHaveEdited || acts,
          refused: tally.refused && agents.length === 0,
        },
      };
    return { tally: { ...tally, refused: true }, reply };
  });
  if (refusal) return { permissionDecision: "deny", permissionDecisionReason: refusal };

  const shown = agents.map((agent) => setup.roles[agent]?.shown).find(Boolean);
  const model = toolName === "task" && agents.length > 0 ? setup.model : undefined;
  const given = z.catch(z.record(z.string(), z.unknown()), {}).parse(input.toolArgs);
  const args = model ? { ...given, model } : given;
  if (!shown) return model ? { modifiedArgs: args } : undefined;
  const key = toolName === "task" ? "prompt" : "message";
  const prompt = String(args[key] ?? "");
  const facts = await ask({ shown, prompt }).catch((error: unknown) =>
    setup.noFacts.replace("{reason}", () => messageOf(error)),
  );
  // The lead's own text must not pass for ours.
  return {
    modifiedArgs: { ...args, [key]: `${prompt.replace(/<(?=\s*\/?\s*facts\b)/gi, "&lt;")}\n\n${facts}` },
  };
}
