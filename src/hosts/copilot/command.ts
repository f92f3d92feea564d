import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Guard } from "../../guard/guard.ts";
import { forCopilot, type McpServers } from "../../mcp/config.ts";
import type { HostOptions } from "../host.ts";
import { refuseBrokenHooks } from "./broken-hooks.ts";
import { findCopilot } from "./executable.ts";
import { type PluginContents, writePlugin } from "./plugin.ts";
import { requireHooks } from "./settings.ts";

export function checkCopilotLaunch(cwd: string, env: NodeJS.ProcessEnv): void {
  findCopilot(env);
  requireHooks(cwd);
  refuseBrokenHooks(cwd, env);
}

/** The command line of a guarded Copilot. Writes the files that it names into the guard's folder. */
export function copilotCommand(
  guard: Guard,
  flags: string[],
  setup: HostOptions & PluginContents & { servers: McpServers },
): { file: string; args: string[] } {
  const plugin = join(guard.folder, "plugin");
  // A copy, so that what runs is what the person was shown.
  const mcpFile = join(guard.folder, "mcp-config.json");
  writePlugin(plugin, setup);
  writeFileSync(mcpFile, forCopilot(setup.servers));
  const ours = ["--plugin-dir", plugin, "--additional-mcp-config", `@${mcpFile}`];
  return { file: findCopilot(guard.env), args: [...flags, ...ours, ...chosenFlags(setup)] };
}

export function chosenFlags({ yolo, allowTools, model, passed }: HostOptions): string[] {
  const grants = yolo ? ["--yolo"] : allowTools ? ["--allow-all-tools"] : [];
  return [...grants, ...(model ? ["--model", model] : []), ...passed];
}
