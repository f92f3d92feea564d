import { parseAgent } from "../../agents/agent-file.ts";

/**
 * Copilot gives every agent `sql`, listed or not. It adds 5,000 characters to each request, and lets a judge
 * search the authors' conversations. It stays if one of the agents asks for it.
 */
export function unusedToolFlags(agents: Record<string, string>): string[] {
  const isWanted = Object.entries(agents).some(
    ([name, text]) => parseAgent(name, text).tools?.some((tool) => /^(sql|\*)$/i.test(tool)) ?? true,
  );
  return isWanted ? [] : ["--excluded-tools=sql"];
}
