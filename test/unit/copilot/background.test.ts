import { expect, test } from "vitest";
import { UpdateStream } from "../../../src/copilot/stream.ts";

function after(...outputs) {
  const background = new UpdateStream("/");
  for (const content of outputs)
    background.take({ sessionUpdate: "tool_call_update", status: "completed", rawOutput: { content } });
  return background;
}

test("a shell is in the background until Copilot reports its end", () => {
  const started = "<command started in background with shellId: 1>";
  expect(after(started, "ok\n<shellId: 2 completed with exit code 0>").hasShells).toBe(true);
  expect(after(started, "ok\n<shellId: 1 completed with exit code 0>").hasShells).toBe(false);
});

test("a stop to wait for a sub-agent is not the role's last", () => {
  const background = after("Agent started in background with agent_id: child. You'll be notified.");
  expect(background.hasLastStop("role", ["role", "child"])).toBe(false);
  expect(background.hasLastStop("role", ["role", "child", "role"])).toBe(true);
});
