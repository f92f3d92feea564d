import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import * as z from "zod";

const content = z
  .union([z.string(), z.array(z.object({ text: z.string().default("") }))])
  .nullish()
  .transform((parts) => (Array.isArray(parts) ? parts.map(({ text }) => text).join("") : (parts ?? "")));
const completionRequest = z.object({
  model: z.string(),
  messages: z.array(z.object({ role: z.string(), content })),
  tools: z.array(z.object({ function: z.object({ name: z.string() }) })).default([]),
});

/** One request from Copilot to its model. */
export interface Call {
  model: string;
  /** From the `Role:` line of the agent file in the system prompt. */
  agent?: string;
  system: string;
  /** The latest message from the user's side. */
  prompt: string;
  /** What tools have returned since that message. */
  results: string[];
  tools: string[];
  messages: { role: string; content: string }[];
}

export interface ScriptedReply {
  text?: string;
  calls?: { tool: string; args: object }[];
  /** Fail with this HTTP status. */
  status?: number;
  /** Headers for that failure, such as `retry-after`. */
  headers?: Record<string, string>;
  /** The input tokens to report. */
  inputTokens?: number;
  /** How many of the input tokens to report as read from the cache. */
  cachedTokens?: number;
  /** The AI credits to report, as GitHub's own endpoint does. */
  credits?: number;
  /** End as a reply does that has hit the output limit. */
  isCutOff?: boolean;
}

export type Script = (call: Call) => ScriptedReply | string | Promise<ScriptedReply | string>;

export interface ScriptedModel {
  /** Points Copilot at this model, and at nothing else. */
  env: Record<string, string>;
  close(): void;
}

/** Serves OpenAI's chat completions on loopback, from a script. No model takes part. */
export async function serveScript(script: Script): Promise<ScriptedModel> {
  const server = createServer(async (request, response) => {
    try {
      const reply = await script(toCall(completionRequest.parse(await json(request))));
      send(response, typeof reply === "string" ? { text: reply } : reply);
    } catch (error) {
      send(response, { status: 400, text: String(error) });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    env: {
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_MODEL: "scripted",
      COPILOT_PROVIDER_BASE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    },
    close: () => server.close().closeAllConnections(),
  };
}

function toCall({ model, messages, tools }: z.infer<typeof completionRequest>): Call {
  const system = messages
    .filter(({ role }) => role === "system")
    .map(({ content }) => content)
    .join("\n");
  const latest = messages.findLastIndex(({ role }) => role === "user");
  return {
    model,
    agent: /^Role: (\S+)/m.exec(system)?.[1],
    system,
    prompt: messages[latest]?.content ?? "",
    results: messages.slice(latest).flatMap(({ role, content }) => (role === "tool" ? [content] : [])),
    tools: tools.map((tool) => tool.function.name),
    messages,
  };
}

function send(
  response: ServerResponse,
  { text, calls, status, headers, inputTokens = 100, cachedTokens = 0, credits, isCutOff }: ScriptedReply,
): void {
  if (status) {
    response
      .writeHead(status, headers)
      .end(JSON.stringify({ error: { message: text ?? "scripted failure" } }));
    return;
  }
  const toolCalls = calls?.map(({ tool, args }, index) => ({
    index,
    id: `call_${crypto.randomUUID()}`,
    type: "function",
    function: { name: tool, arguments: JSON.stringify(args) },
  }));
  const usage = {
    prompt_tokens: inputTokens,
    completion_tokens: 10,
    total_tokens: inputTokens + 10,
    prompt_tokens_details: { cached_tokens: cachedTokens },
  };
  const events = [
    { choices: [{ index: 0, delta: { role: "assistant", content: text, tool_calls: toolCalls } }] },
    {
      choices: [{ index: 0, delta: {}, finish_reason: isCutOff ? "length" : calls ? "tool_calls" : "stop" }],
      usage,
      copilot_usage: credits && { total_nano_aiu: credits * 1e9, token_details: [] },
    },
  ].map((chunk) =>
    JSON.stringify({ id: "scripted", object: "chat.completion.chunk", model: "scripted", ...chunk }),
  );
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end([...events, "[DONE]"].map((event) => `data: ${event}\n\n`).join(""));
}
