import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { execa } from "execa";
import { PLAIN_AGENT } from "../../src/copilot/host.ts";
import { modelFailure } from "../../src/copilot/model-failure.ts";
import { untilAborted } from "../../src/platform/async.ts";
import { parseAgent } from "../../src/teams/agents/agent-file.ts";
import { grants } from "../../src/teams/agents/tools.ts";

const GROUPS = { bash: "execute", create: "edit" };

/** An AgentHost that plays the same scripts as the scripted model, with a real shell under the real guard. */
export function fakeHost(script) {
  const conversations = new Map();
  return {
    check() {},
    grantsTools: ({ yolo }) => yolo,
    start(guard, setup) {
      async function agent(request, signal) {
        const known = conversations.get(request.continuing?.conversation);
        const conversation = known ? request.continuing.conversation : randomUUID();
        const { body: system, tools } =
          request.agent === PLAIN_AGENT
            ? { body: "" }
            : parseAgent(request.agent, setup.agents[request.agent]);
        const prompt = known ? request.continuing.prompt : request.prompt;
        const messages = [
          ...(known ?? [{ role: "system", content: system }]),
          { role: "user", content: prompt },
        ];
        const offered = Object.keys(GROUPS).filter((tool) => grants(tools, GROUPS[tool]));
        const model = request.model ?? setup.model ?? "scripted";
        const place = { cwd: request.cwd ?? setup.cwd, env: guard.env, signal };
        const results = [];
        const usage = { inputTokens: 0, outputTokens: 0 };
        conversations.set(conversation, messages);
        request.observe({ type: "opened", conversation });
        try {
          for (;;) {
            const call = {
              agent: /^Role: (\S+)/m.exec(system)?.[1] ?? request.agent,
              model,
              system,
              prompt,
              tools: offered,
            };
            const said = script({ ...call, results: [...results], messages: [...messages] });
            const reply = await untilAborted(Promise.resolve(said), signal);
            const {
              text = "",
              calls,
              status,
              headers,
              isCutOff,
              credits,
            } = typeof reply === "string" ? { text: reply } : reply;
            if (status)
              throw modelFailure(
                request.agent,
                `Error: ${status} ${text}`,
                headers?.["retry-after"] * 1000 || undefined,
              );
            if (credits) usage.credits = (usage.credits ?? 0) + credits;
            usage.inputTokens += 100;
            usage.outputTokens += 10;
            messages.push({ role: "assistant", content: text });
            if (isCutOff) throw modelFailure(request.agent, "max_tokens");
            if (!calls) return { text, conversation };
            for (const toolCall of calls) {
              const isOffered = offered.includes(toolCall.tool);
              results.push(isOffered ? await useTool(toolCall, request, place) : "There is no such tool.");
            }
            request.observe({ type: "estimate", tokens: usage.inputTokens });
          }
        } finally {
          if (usage.inputTokens > 0) request.observe({ type: "spent", usage });
        }
      }
      return { agent, close: async () => {} };
    },
  };
}

async function useTool({ tool, args, id = randomUUID() }, { observe }, { cwd, env, signal }) {
  let output = "Created.";
  if (tool === "create") {
    const path = resolve(cwd, args.path);
    observe({
      type: "tool-started",
      id,
      title: `Creating ${path}`,
      action: `Creating ${path}`,
      paths: [path],
    });
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, args.file_text);
  } else {
    observe({ type: "tool-started", id, title: args.description, action: args.command });
    const options = { cwd, env, extendEnv: false, stdin: "ignore", all: true, reject: false };
    const { all, exitCode } = await untilAborted(execa("bash", ["-c", args.command], options), signal);
    output = `${all}\n<exited with exit code ${exitCode}>`;
  }
  observe({ type: "tool-finished", id, output });
  return output;
}
