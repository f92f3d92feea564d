import * as z from "zod/mini";
import { splitReply } from "../../../engine/turns/reply.ts";
import type { AskSession } from "./answer.ts";
import { type Conversation, conversationSince } from "./conversation.ts";
import { hookPayload } from "./payload.ts";
import type { LimitRules } from "./rules.ts";
import { FRESH, readTally, type Setup, updateTally } from "./tally.ts";
import { readTranscript } from "./transcript.ts";

const payload = z.extend(hookPayload, { timestamp: z.number(), transcriptPath: z.string() });
const block = z.object({
  choice: z.optional(z.string()),
  tasks: z.optional(z.array(z.unknown())),
  blocked: z.optional(z.unknown()),
});

// A question mark that ends a sentence, unlike those in a URL or in code.
const QUESTION = /[?？][*_"'”)]*(\s|$)/;

/** The lead has ended its turn. If the work is over, it must not break a test, it owes the closing role, and the counts are reset. */
export async function onLeadStop(setup: Setup, input: unknown, ask: AskSession): Promise<object | undefined> {
  const { sessionId, timestamp, transcriptPath } = payload.parse(input);
  const { calls, refused, mayHaveEdited, sentBack = 0 } = readTally(setup, sessionId);
  if (calls.length === 0 && !mayHaveEdited) return undefined;

  const { finalRole } = setup;
  const since = calls[0]?.at;
  const isClosed = since === undefined || calls.at(-1)?.agent === finalRole?.agent;
  if (!isClosed) {
    const conversation = conversationSince(await readTranscript(transcriptPath, timestamp), since);
    if (conversation.awaitsBackground || (!refused && awaitsPerson(setup, conversation))) return undefined;
  }
  const rounds = Math.max(1, ...calls.map(({ agent }) => setup.roles[agent]?.rounds ?? 1));
  // Checks that cannot run are no reason to keep a lead. The person hears of them when the session ends.
  const reason =
    refused || !mayHaveEdited || sentBack >= rounds
      ? undefined
      : await ask({ round: sentBack + 1, rounds }).catch(() => undefined);
  return updateTally(setup, sessionId, (tally) => {
    if (reason) return { tally: { ...tally, sentBack: sentBack + 1 }, reply: { decision: "block", reason } };
    if (isClosed || !finalRole || tally.reminded) return { tally: FRESH };
    return { tally: { ...tally, reminded: true }, reply: { decision: "block", reason: finalRole.reminder } };
  });
}

/** After the team's last word, a question ("Shall I open a PR?") is about the next piece of work. */
export function awaitsPerson(rules: LimitRules, { leadSaid, replies }: Conversation): boolean {
  const progress = progressOf(rules, replies);
  return progress === "asks" || (progress === "open" && QUESTION.test(leadSaid));
}

/** The work has `ended` if the last role to speak gave a reply that ends it, and no task is left. */
export function progressOf(
  { roles }: LimitRules,
  replies: Conversation["replies"],
): "asks" | "ended" | "open" {
  const said = replies.flatMap(({ agent, text }) => {
    const role = roles[agent];
    if (!role) return [];
    const data = block.safeParse(splitReply(text).data).data ?? {};
    const ending = role.endings.find(({ choice }) => choice === undefined || choice === data.choice);
    return [{ ...data, ending }];
  });
  const last = said.at(-1);
  if (last?.blocked || last?.choice === "unsure") return "asks";

  const planned = said.findLast(({ tasks }) => tasks)?.tasks?.length ?? 0;
  const passed = said.filter(({ ending }) => ending?.ofTask).length;
  return last?.ending && (!last.ending.ofTask || passed >= planned) ? "ended" : "open";
}
