import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import * as z from "zod";
import { agentShell } from "../../platform/system.ts";

const content = z
  .union([z.string(), z.array(z.object({ text: z.string().default("") }))])
  .nullish()
  .transform((parts) => (Array.isArray(parts) ? parts.map(({ text }) => text).join("") : (parts ?? "")));
const completionRequest = z.looseObject({ messages: z.array(z.object({ role: z.string(), content })) });

/** One request from Copilot to its model. */
export interface Call {
  /** The latest message from the user's side. */
  prompt: string;
  /** What tools have returned since that message. */
  results: string[];
  request: z.infer<typeof completionRequest>;
}

export type ScriptedReply = { text?: string; calls?: { tool: string; args: object }[] };

export type Script = (call: Call) => ScriptedReply | string;

/** Serves OpenAI's chat completions on loopback. `env` points Copilot at it, and at nothing else. */
export async function serveModel(
  answer: (call: Call, response: ServerResponse) => unknown,
): Promise<{ env: Record<string, string>; close(): void }> {
  const server = createServer(async (request, response) => {
    try {
      await answer(toCall(completionRequest.parse(await json(request))), response);
    } catch (error) {
      response.writeHead(400).end(JSON.stringify({ error: { message: String(error) } }));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const env = { COPILOT_OFFLINE: "true", COPILOT_MODEL: "scripted", COPILOT_PROVIDER_BASE_URL: url };
  return { env, close: () => server.close().closeAllConnections() };
}

function toCall(request: Call["request"]): Call {
  const { messages } = request;
  const [asked, ...later] = messages.slice(messages.findLastIndex(({ role }) => role === "user"));
  const results = later.flatMap(({ role, content }) => (role === "tool" ? content : []));
  return { request, results, prompt: asked?.content ?? "" };
}

const CHUNK = { id: "scripted", object: "chat.completion.chunk", model: "scripted" };

/** `ending` adds to the last chunk of the stream. */
export function sendReply(response: ServerResponse, reply: ScriptedReply | string, ending = {}): void {
  const { text, calls } = typeof reply === "string" ? { text: reply } : reply;
  const toolCalls = calls?.map(({ tool: name, args }, index) => {
    const id = `call_${crypto.randomUUID()}`;
    return { index, id, type: "function", function: { name, arguments: JSON.stringify(args) } };
  });
  const events = [
    { choices: [{ index: 0, delta: { role: "assistant", content: text, tool_calls: toolCalls } }] },
    { choices: [{ index: 0, delta: {}, finish_reason: calls ? "tool_calls" : "stop" }], ...ending },
  ].map((chunk) => JSON.stringify({ ...CHUNK, ...chunk }));
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end([...events, "[DONE]"].map((event) => `data: ${event}\n\n`).join(""));
}

/** An agent for the lead to call, and the tool calls that the agent then makes. */
export type Delegation = { agent: string; attempts: ScriptedReply["calls"] };

/** Copilot's own agent with every tool: the hardest case for the guard, and the control for the judges. */
export const BUILDER = "general-purpose";

export function shellCall(command: string): { tool: string; args: object } {
  return { tool: agentShell(), args: { command, description: "Try it", initial_wait: 60 } };
}

// Copilot runs only so many sub-agents at once.
const AT_ONCE = 2;

/** A script in which the lead sends each agent on its task. `results` fills with what their tools said. */
export function delegations(tasks: Delegation[]): { script: Script; results: Map<string, string[]> } {
  const results = new Map<string, string[]>();
  const waiting = [...tasks];
  // An agent is known by its prompt, since the person may have edited anything in its file.
  const promptFor = (agent: string): string => `[task ${agent}]`;

  const script: Script = (call) => {
    const task = tasks.find(({ agent }) => call.prompt.includes(promptFor(agent)));
    if (task) {
      results.set(task.agent, call.results);
      return call.results.length === 0 ? { calls: task.attempts } : "Done.";
    }
    const calls = waiting.splice(0, AT_ONCE).map(({ agent }) => ({
      tool: "task",
      args: { name: "task", description: "A task", agent_type: agent, prompt: promptFor(agent) },
    }));
    return calls.length > 0 ? { calls } : "Done.";
  };
  return { script, results };
}
