import { guardFiles, guardHook } from "../../src/guard/hooks.ts";

/** Writes what `init --guard` would, and nothing else. */
export function writeGuardHook(box, root, ghAllow = []) {
  for (const [path, text] of guardFiles(ghAllow)) box.write(`${root}/${path}`, text);
}

/** The committed hook's reply to a call of a tool, asked as Copilot asks. test/e2e/guard-hook.test.ts has Copilot itself. */
export async function askGuardHook(box, toolName, toolArgs, { cwd = box.root, env } = {}) {
  const input = JSON.stringify({ sessionId: "s", timestamp: 1, cwd, toolName, toolArgs, agentType: "task" });
  const { stdout } = await box.spawn("bash", ["-c", guardHook().bash], { cwd, env, input, reject: true });
  return stdout ? JSON.parse(stdout) : undefined;
}

/** The shell line that Copilot would run in place of `command`. */
export async function hooked(box, command, options) {
  return (await askGuardHook(box, "bash", { command }, options)).modifiedArgs.command;
}
