// The preToolUse and agentStop hook of Copilot's own UI. Any output but the one JSON reply would allow a call.
import { readFileSync } from "node:fs";
import type { Setup } from "../../hosts/copilot/limits/tally.ts";

const input: object = JSON.parse(readFileSync(0, "utf8"));
const setup: Setup = JSON.parse(readFileSync(process.argv[2] ?? "", "utf8"));

async function decide(): Promise<object | undefined> {
  if ("toolName" in input)
    return (await import("../../hosts/copilot/limits/delegation.ts")).onDelegation(setup, input);
  // agentStop also fires for every sub-agent, which is no reason to load anything.
  if ("agentId" in input) return undefined;
  return (await import("../../hosts/copilot/limits/ending.ts")).onLeadStop(setup, input);
}

const reply = await decide();
if (reply) process.stdout.write(JSON.stringify(reply));
