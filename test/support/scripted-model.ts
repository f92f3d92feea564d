import { sendReply, serveModel } from "../../src/setup/doctor/scripted-model.ts";

/** Doctor's scripted model, with the failures, the limits and the token counts of a real provider. */
export async function serveScript(script) {
  const { env, close } = await serveModel(
    async ({ request: { model, messages, tools = [] }, ...call }, response) => {
      const system = messages.flatMap(({ role, content }) => (role === "system" ? content : [])).join("\n");
      const agent = /^Role: (\S+)/m.exec(system)?.[1];
      const reply = await script({
        ...call,
        model,
        agent,
        system,
        messages,
        tools: tools.map((tool) => tool.function.name),
      });
      const { text, status, headers, inputTokens = 100, cachedTokens = 0, credits, isCutOff } = reply;
      if (status)
        return response
          .writeHead(status, headers)
          .end(JSON.stringify({ error: { message: text ?? "scripted failure" } }));
      sendReply(response, reply, {
        ...(isCutOff && { choices: [{ index: 0, delta: {}, finish_reason: "length" }] }),
        usage: {
          prompt_tokens: inputTokens,
          completion_tokens: 10,
          total_tokens: inputTokens + 10,
          prompt_tokens_details: { cached_tokens: cachedTokens },
        },
        copilot_usage: credits && { total_nano_aiu: credits * 1e9, token_details: [] },
      });
    },
  );
  return { env: { ...env, COPILOT_AUTO_UPDATE: "false" }, close };
}
