import * as z from "zod";
import type { AgentRequest, Turn } from "../../engine/agent.ts";
import type { Usage } from "../../journal/events.ts";
import { UserError } from "../../platform/errors.ts";
import { type Language, template } from "../../platform/templates.ts";
import { oneLine, shorten } from "../../platform/text.ts";
import { delay, untilAborted } from "../../platform/waiting.ts";
import type { Connection } from "./connection.ts";
import { optionFor, permissionRequestOf } from "./permissions.ts";
import { commandOf, UpdateReader } from "./updates.ts";

/** A live connection, and what the protocol leaves to each host. */
export interface AcpLink extends Connection {
  cwd: string;
  language: Language;
  /** What the host puts before the names of our agents. */
  agentPrefix: string;
  /** Call before a prompt. The function that it returns says whether the model has finished since. */
  watch(conversation: string): () => Promise<boolean>;
}

const MOST_REFUSALS = 5;
const CANCEL_GRACE_MS = 3000;
const counted = z.object({ usage: z.object({ inputTokens: z.number(), outputTokens: z.number() }) });

/** One exchange with a role, in a conversation that is closed afterwards so that memory stays flat. */
export async function converse(link: AcpLink, request: AgentRequest, signal: AbortSignal): Promise<Turn> {
  const { sessionId, prompt } = await untilAborted(open(link, request), signal);
  // Copilot counts from the conversation's opening or loading.
  let usage: Usage | undefined;
  try {
    request.observe({ type: "opened", conversation: sessionId });
    let refused: string | undefined;
    for (let refusals = 0, text = prompt; refusals <= MOST_REFUSALS; refusals++) {
      const reply = await say(link, request, sessionId, text, signal);
      usage = reply.usage ?? usage;
      if (reply.failure) throw reply.failure;
      refused = reply.refused;
      if (refused === undefined) return { text: reply.text, conversation: sessionId };
      // A refusal ends Copilot's turn, but need not end the role's.
      text = template(`${link.language}/denied.md`);
    }
    throw new UserError({
      code: "no-permission",
      message: `${request.agent} keeps asking for a permission that it is not given: ${refused}`,
      hint: "Resume at a terminal, with --yolo, or with a grant such as: -- --allow-tool='shell(npm:*)'",
    });
  } finally {
    link.listeners.delete(sessionId);
    if (usage) request.observe({ type: "spent", usage });
    await Promise.race([
      link.peer.request("session/close", { sessionId }).catch(() => {}),
      delay(CANCEL_GRACE_MS),
    ]);
  }
}

async function open(
  { peer, cwd: hostCwd, agentPrefix }: AcpLink,
  { agent, model, prompt, continuing, cwd = hostCwd }: AgentRequest,
): Promise<{ sessionId: string; prompt: string }> {
  const loaded =
    continuing &&
    (await peer.request("session/load", { cwd, mcpServers: [], sessionId: continuing.conversation }).then(
      () => ({ sessionId: continuing.conversation, prompt: continuing.prompt }),
      () => undefined,
    ));
  const opened = loaded ?? {
    sessionId: (await peer.request("session/new", { cwd, mcpServers: [] })).sessionId,
    prompt,
  };

  const set = (configId: string, value: string): Promise<unknown> =>
    peer.request("session/set_config_option", { sessionId: opened.sessionId, configId, value });
  await set("agent", agentPrefix + agent);
  // With a custom provider, an agent file's own `model` is ignored at the top level.
  if (model) await set("model", model);
  return opened;
}

interface Said {
  text: string;
  /** The last thing for which a permission was refused. */
  refused?: string;
  usage?: Usage;
  failure?: unknown;
}

async function say(
  link: AcpLink,
  request: AgentRequest,
  sessionId: string,
  text: string,
  signal: AbortSignal,
): Promise<Said> {
  signal.throwIfAborted();
  const { peer } = link;
  const transcript = new UpdateReader();
  const stop = new AbortController();
  const follow = (): void => stop.abort(signal.reason);
  let refused: string | undefined;

  link.listeners.set(sessionId, {
    update(update) {
      try {
        // After a cancel, tools report an end that says nothing of their effect.
        if (!stop.signal.aborted) for (const event of transcript.take(update)) request.observe(event);
      } catch (error) {
        stop.abort(error);
      }
    },
    async permit(asked) {
      const permission =
        (await request
          .permit?.(permissionRequestOf(asked), stop.signal)
          .catch((error) => void stop.abort(error))) ?? "no";
      if (permission === "no")
        refused = shorten(oneLine(commandOf(asked.toolCall) ?? asked.toolCall.title ?? ""), 200) || "a tool";
      return optionFor(asked, permission);
    },
  });

  const hasFinished = link.watch(sessionId);
  const answered = peer.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  signal.addEventListener("abort", follow);
  try {
    const response = await untilAborted(answered, stop.signal);
    const usage = counted.safeParse(response).data?.usage;
    const finished = response.stopReason === "end_turn" && (await hasFinished());
    if (finished && transcript.text.trim() !== "") return { text: transcript.text, usage };
    return {
      text: "",
      refused,
      usage,
      failure: refused ? undefined : modelFailure(request, transcript.text || response.stopReason),
    };
  } catch (failure) {
    if (!stop.signal.aborted) throw failure;
    // The cancelled turn still says what it cost.
    const cancelled = peer.notify("session/cancel", { sessionId }).then(() => answered);
    const response = await Promise.race([cancelled.catch(() => {}), delay(CANCEL_GRACE_MS)]);
    return { text: "", refused, usage: counted.safeParse(response).data?.usage, failure };
  } finally {
    signal.removeEventListener("abort", follow);
  }
}

function modelFailure({ agent }: AgentRequest, said: string): UserError {
  return new UserError({
    code: "model-failed",
    message: `The model gave ${agent} no answer: ${shorten(oneLine(said), 500)}`,
    hint: "Check the model's name, your sign-in and the provider, then try again.",
  });
}
