// Stands in for `copilot --acp` where the real one cannot be made to act so. It logs each message that it gets.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const options = ["allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
const ask = (id) =>
  send({
    id,
    method: "session/request_permission",
    params: { sessionId: "s", toolCall: { toolCallId: id }, options },
  });
const results = {
  initialize: { protocolVersion: 1, agentInfo: { name: "Copilot", version: process.env.PEER_VERSION } },
  "session/new": { sessionId: "s" },
};

let prompt;
for await (const line of createInterface({ input: process.stdin })) {
  appendFileSync(process.env.PEER_LOG, `${line}\n`);
  const { id, method } = JSON.parse(line);
  if (method === "session/prompt") {
    prompt = id;
    ask("before");
  } else if (method === "session/cancel") ask("after");
  else if (method) send({ id, result: results[method] ?? {} });
  else if (id === "after") send({ id: prompt, result: { stopReason: "cancelled" } });
}
