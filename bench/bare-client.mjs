// The least that any client must do for 13 turns: no guard, no journal, and no prompt to build.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const copilot = spawn("copilot", ["--acp"], { stdio: ["pipe", "pipe", "inherit"] });
const waiting = new Map();
createInterface({ input: copilot.stdout }).on("line", (line) => {
  const { id, result, error } = JSON.parse(line);
  if (error) throw new Error(error.message);
  waiting.get(id)?.(result);
});

function request(method, params) {
  const id = waiting.size;
  copilot.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
  return new Promise((resolve) => waiting.set(id, resolve));
}

await request("initialize", { protocolVersion: 1, clientCapabilities: {} });
for (let turn = 0; turn < 13; turn++) {
  const { sessionId } = await request("session/new", { cwd: process.cwd(), mcpServers: [] });
  await request("session/set_config_option", {
    sessionId,
    configId: "agent",
    value: "debate_critic-proposer",
  });
  await request("session/prompt", { sessionId, prompt: [{ type: "text", text: "Hello" }] });
  request("session/close", { sessionId });
}
copilot.stdin.end();
