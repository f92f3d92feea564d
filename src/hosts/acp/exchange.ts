import type { PromptResponse, RequestPermissionRequest } from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { AgentEvent, AgentRequest } from "../../engine/agent.ts";
import type { Usage } from "../../journal/events.ts";
import { oneLine, shorten } from "../../platform/text.ts";
import { delay, untilAborted } from "../../platform/waiting.ts";
import type { AcpLink, PromptWatch } from "./link.ts";
import type { ModelCalls } from "./model-calls.ts";
import { modelFailure } from "./model-failure.ts";
import { optionFor, permissionRequestOf, readsOnlyIn } from "./permissions.ts";
import { commandOf } from "./tool-calls.ts";
import { UpdateReader } from "./updates.ts";

export const CANCEL_GRACE_MS = 3000;
const LOOK_EVERY_MS = 100;

const counted = z
  .object({
    usage: z.object({
      inputTokens: z.number(),
      outputTokens: z.number(),
      cachedReadTokens: z.number().nullish(),
    }),
  })
  .transform(
    ({ usage: { cachedReadTokens, ...usage } }): Usage =>
      cachedReadTokens ? { ...usage, cachedTokens: cachedReadTokens } : usage,
  );

export interface Exchange {
  /** The role's answer, if it gave one. */
  text?: string;
  /** The last thing for which a permission was refused. */
  refused?: string;
  /** What the person typed when refusing. */
  words: string[];
  usage?: Usage;
  failure?: unknown;
}

/** Sends one prompt, and follows it to its end. */
export async function exchange(
  link: AcpLink,
  request: AgentRequest,
  { sessionId, prompt, calls }: { sessionId: string; prompt: string; calls: ModelCalls },
  signal: AbortSignal,
): Promise<Exchange> {
  signal.throwIfAborted();
  const { peer } = link;
  const reader = new UpdateReader(request.cwd ?? link.cwd);
  const watch = link.watch(sessionId);
  const stop = new AbortController();
  const follow = (): void => stop.abort(signal.reason);
  const refusals: Exchange = { words: [] };

  const pass = (read: () => AgentEvent[]): void => {
    // After a cancel, tools report an end that says nothing of their effect.
    if (stop.signal.aborted) return;
    try {
      for (const event of read()) request.observe(event);
    } catch (error) {
      stop.abort(error);
    }
  };

  link.listeners.set(sessionId, {
    update: (update) =>
      pass(() => {
        watch.take(update);
        return reader.take(update);
      }),
    event: (event) => pass(() => calls.take(event)),
    // ACP requires `cancelled` for every request that is open at a cancel, or comes after it.
    permit: (asked) =>
      decide(link, request, asked, refusals, stop.signal).catch((error) => void stop.abort(error)),
  });

  const answered = peer.request("session/prompt", { sessionId, prompt: [{ type: "text", text: prompt }] });
  /** A cancelled turn still says what it cost. */
  const cancel = (): Promise<PromptResponse | undefined> => {
    stop.abort();
    const cancelled = peer.notify("session/cancel", { sessionId }).then(() => answered);
    return Promise.race([cancelled.catch(() => undefined), delay(CANCEL_GRACE_MS)]);
  };
  signal.addEventListener("abort", follow);
  try {
    const response = await endOfTurn(answered, watch, stop.signal);
    const usage = counted.safeParse(response ?? (await cancel())).data;
    const hasFinished = await watch.hasFinished();
    const stopReason = hasFinished && calls.isCutOff ? "max_tokens" : (response?.stopReason ?? "end_turn");
    const text = stopReason === "end_turn" && hasFinished ? reader.answer.whole() : undefined;
    if (text !== undefined) return { text, words: refusals.words, usage };
    if (refusals.refused) return { ...refusals, usage };
    const said = (stopReason === "end_turn" && reader.answer.latest.trim()) || stopReason;
    return { ...refusals, usage, failure: modelFailure(request.agent, said, watch.retryAfterMs()) };
  } catch (failure) {
    if (!stop.signal.aborted) throw failure;
    return { ...refusals, usage: counted.safeParse(await cancel()).data, failure };
  } finally {
    signal.removeEventListener("abort", follow);
  }
}

/** Undefined if the model has finished, but the turn would stay open. */
async function endOfTurn(
  answered: Promise<PromptResponse>,
  watch: PromptWatch,
  signal: AbortSignal,
): Promise<PromptResponse | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const heldOpen = new Promise<undefined>((resolve, reject) => {
    timer = setInterval(
      () => watch.isHeldOpen().then((isHeld) => isHeld && resolve(undefined), reject),
      LOOK_EVERY_MS,
    );
  });
  try {
    return await untilAborted(Promise.race([answered, heldOpen]), signal);
  } finally {
    clearInterval(timer);
  }
}

async function decide(
  { readable }: AcpLink,
  request: AgentRequest,
  asked: RequestPermissionRequest,
  refusals: Exchange,
  signal: AbortSignal,
): Promise<string | undefined> {
  signal.throwIfAborted();
  if (readsOnlyIn(asked, readable)) return optionFor(asked, "yes");
  const answer = request.permit
    ? await untilAborted(request.permit(permissionRequestOf(asked), signal), signal)
    : "no";
  const { permission, words } = typeof answer === "string" ? { permission: answer, words: "" } : answer;
  if (words.trim() !== "") refusals.words.push(words.trim());
  if (permission === "no")
    refusals.refused =
      shorten(oneLine(commandOf(asked.toolCall) ?? asked.toolCall.title ?? ""), 200) || "a tool";
  return optionFor(asked, permission);
}
