// What a launch's hooks and its watchdog start. Any output but progress and the one JSON reply would allow a call.

import { json } from "node:stream/consumers";
import { limitFileTool } from "../copilot/confinement.ts";
import { answerHook, readSetup } from "../copilot/limits/hooks.ts";
import { removeGuard } from "../guard/guard.ts";
import { guardPowerShell, mcpRefusal } from "../guard/hooks.ts";
import { GUARD_VARIABLE } from "../guard/variables.ts";
import type { Policy } from "../platform/confine.ts";
import { removeTree } from "../platform/files.ts";
import { killMarked } from "../platform/processes.ts";

const [job, folder = "", showsProgress] = process.argv.slice(2);
const reply = await answer();
if (reply) process.stdout.write(typeof reply === "string" ? reply : JSON.stringify(reply));

async function answer(): Promise<unknown> {
  // For MCP tools that write code to a remote. The hook's matcher has already decided.
  if (job === "deny") return mcpRefusal();
  // The run's own process has died.
  if (job === "clean-up") return killMarked(`${GUARD_VARIABLE}=${folder}`).then(() => removeGuard(folder));
  if (job === "remove") return removeTree(folder);
  if (job === "gh") return (await import("../guard/relay.ts")).relayGh(process.argv.slice(3));
  const payload = await json(process.stdin);
  if (job === "confine")
    return (await import("../platform/sandbox-runtime.ts")).libraryWords(payload as Policy);
  if (job === "files") return limitFileTool(folder, payload);
  if (job === "powershell") return guardPowerShell(payload);
  const setup = readSetup(folder);
  if (!setup) throw new Error(`${folder} is gone.`);
  // Most calls need no evidence, and must not wait for the checker to load.
  const load = () => import("../runs/sessions/session.ts");
  return answerHook(setup, payload, async (question) => (await load()).answerSession(setup, question, show));
}

/** Copilot shows such a line in its timeline, in place of the one before, and takes it for no part of the reply. */
function show(message: string): void {
  if (showsProgress)
    process.stdout.write(`${JSON.stringify({ type: "progress", message, temporary: true })}\n`);
}
