import { expect, test } from "vitest";
import { requireHooks } from "../../../src/copilot/settings.ts";
import { sandbox } from "../../support/sandbox.ts";

test.each([
  [".github/copilot/settings.json", true],
  [".github/copilot/settings.local.json", true],
  [".claude/settings.json", true],
  [".claude/settings.local.json", true],
  ["../home/.copilot/settings.json", false],
])("disableAllHooks in %s is refused exactly if Copilot would drop our hooks", async (file, drops) => {
  const box = sandbox();
  await box.model(() => "Hello.");
  const hooks = { agentStop: [{ type: "command", exec: "touch", args: [box.path("../fired")] }] };
  box.write("../plugin/plugin.json", '{"name":"probe"}');
  box.write("../plugin/hooks.json", JSON.stringify({ version: 1, hooks }));
  box.trustFolder();
  box.write(file, '{ "disableAllHooks": true }');
  await box.spawn("copilot", ["--plugin-dir", box.path("../plugin"), "-p", "Go."], { reject: true });

  expect(box.exists("../fired")).toBe(!drops);
  if (drops) expect(() => requireHooks(box.root)).toThrow(file);
  else expect(() => requireHooks(box.root)).not.toThrow();
});
