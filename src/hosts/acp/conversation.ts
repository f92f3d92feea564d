import type { AgentRequest, Turn } from "../../engine/agent.ts";
import type { Usage } from "../../journal/events.ts";
import { UserError } from "../../platform/errors.ts";
import { fill } from "../../platform/templates.ts";
import { delay, untilAborted } from "../../platform/waiting.ts";
import { PLAIN_AGENT } from "../host.ts";
import { CANCEL_GRACE_MS, exchange } from "./exchange.ts";
import type { AcpLink } from "./link.ts";
import { ModelCalls } from "./model-calls.ts";

const MOST_REFUSALS = 5;

/** One turn of a role, in a conversation that is closed afterwards so that memory stays flat. */
export async function converse(link: AcpLink, request: AgentRequest, signal: AbortSignal): Promise<Turn> {
  const opened = await untilAborted(open(link, request), signal);
  const { sessionId } = opened;
  // Copilot counts from the conversation's opening or loading.
  let usage: Usage | undefined;
  const calls = new ModelCalls();
  let hasActed = false;
  const observe: AgentRequest["observe"] = (event) => {
    hasActed ||= event.type === "tool-started" && event.action !== undefined;
    request.observe(event);
  };
  try {
    request.observe({ type: "opened", conversation: sessionId });
    let refused: string | undefined;
    for (let refusals = 0, { prompt } = opened; refusals <= MOST_REFUSALS; ) {
      const reply = await exchange(link, { ...request, observe }, { sessionId, prompt, calls }, signal);
      usage = reply.usage ?? usage;
      if (reply.failure) throw reply.failure;
      const words = reply.words.join("\n\n");
      if (reply.text !== undefined && !words) return { text: reply.text, conversation: sessionId };
      refused = reply.refused;
      // A person who answers in words is steering the role, and may do so for as long as they like.
      if (!words) refusals++;
      // A refusal ends Copilot's turn, but need not end the role's.
      prompt = fill(`${link.language}/denied.md`, { words });
    }
    throw new UserError({
      code: "no-permission",
      message: `${request.agent} keeps asking for a permission that it is not given: ${refused}`,
      hint: `Resume at a terminal, ${link.mayAdviseYolo ? "with --yolo, " : ""}or with a grant such as: -- --allow-tool='shell(npm:*)'`,
    });
  } finally {
    link.listeners.delete(sessionId);
    if (usage)
      request.observe({ type: "spent", usage: calls.credits ? { ...usage, credits: calls.credits } : usage });
    const closed = link.peer.request("session/close", { sessionId }).catch(() => {});
    link.closing.set(sessionId, Promise.race([closed, delay(CANCEL_GRACE_MS)]));
    // A turn that only read has left nothing running, so the next one need not wait.
    if (hasActed) await link.closing.get(sessionId);
  }
}

async function open(
  { peer, closing, cwd: hostCwd, agentPrefix, checkSession }: AcpLink,
  { agent, model, prompt, continuing, cwd = hostCwd }: AgentRequest,
): Promise<{ sessionId: string; prompt: string }> {
  if (continuing) await closing.get(continuing.conversation);
  const loaded =
    continuing &&
    (await peer.request("session/load", { cwd, mcpServers: [], sessionId: continuing.conversation }).then(
      (session) => ({ ...session, sessionId: continuing.conversation, prompt: continuing.prompt }),
      () => undefined,
    ));
  const opened = loaded ?? { ...(await peer.request("session/new", { cwd, mcpServers: [] })), prompt };
  checkSession(opened);

  const set = (configId: string, value: string): Promise<unknown> =>
    peer.request("session/set_config_option", { sessionId: opened.sessionId, configId, value });
  if (agent !== PLAIN_AGENT) await set("agent", agentPrefix + agent);
  // With a custom provider, an agent file's own `model` is ignored at the top level.
  if (model) await set("model", model);
  return opened;
}
