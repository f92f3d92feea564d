import * as z from "zod/mini";
import { splitReply } from "../../../engine/turns/reply.ts";
import { type Conversation, conversationSince } from "./conversation.ts";
import type { LimitRules } from "./rules.ts";
import { FRESH, readTally, type Setup, updateTally } from "./tally.ts";
import { readTranscript } from "./transcript.ts";

const payload = z.object({
  sessionId: z.string().check(z.regex(/^[\w-]+$/)),
  timestamp: z.number(),
  transcriptPath: z.string(),
});
const block = z.object({
  choice: z.optional(z.string()),
  tasks: z.optional(z.array(z.unknown())),
  blocked: z.optional(z.unknown()),
});

// A question mark that ends a sentence, unlike those in a URL or in code.
const QUESTION = /[?？][*_"'”)]*(\s|$)/;

/** The lead has ended its turn. If the work is over, it owes the closing role, and the counts are reset. */
export async function onLeadStop(setup: Setup, input: unknown): Promise<object | undefined> {
  const { sessionId, timestamp, transcriptPath } = payload.parse(input);
  const { calls, refused } = readTally(setup, sessionId);
  const since = calls[0]?.at;
  if (since === undefined) return undefined;

  const { finalRole } = setup;
  const isClosed = calls.at(-1)?.agent === finalRole?.agent;
  if (!isClosed) {
    const conversation = conversationSince(await readTranscript(transcriptPath, timestamp), since);
    if (conversation.awaitsBackground || (!refused && awaitsPerson(setup, conversation))) return undefined;
  }
  return updateTally(setup, sessionId, (tally) =>
    isClosed || !finalRole || tally.reminded
      ? { tally: FRESH }
      : { tally: { ...tally, reminded: true }, reply: { decision: "block", reason: finalRole.reminder } },
  );
}

/** After the team's last word, a question ("Shall I open a PR?") is about the next piece of work. */
export function awaitsPerson({ roles }: LimitRules, { leadSaid, replies }: Conversation): boolean {
  const said = replies.flatMap(({ agent, text }) => {
    const role = roles[agent];
    if (!role) return [];
    const data = block.safeParse(splitReply(text).data).data ?? {};
    const ending = role.endings.find(({ choice }) => choice === undefined || choice === data.choice);
    return [{ ...data, ending }];
  });
  const last = said.at(-1);
  if (last?.blocked || last?.choice === "unsure") return true;

  const planned = said.findLast(({ tasks }) => tasks)?.tasks?.length ?? 0;
  const passed = said.filter(({ ending }) => ending?.ofTask).length;
  const hasEnded = last?.ending && (!last.ending.ofTask || passed >= planned);
  return !hasEnded && QUESTION.test(leadSaid);
}
