import { createReadStream, statSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import type { PromptWatch } from "../acp/link.ts";
import { Background } from "./background.ts";
import type { Hooks } from "./plugin.ts";

// Over ACP a failed model call looks like an answer: `end_turn`, with the error as message text. Only the
// agentStop hook tells them apart, by not firing. errorOccurred will not do: it also fires for a failure
// that a retry then fixes.

export interface StopLog {
  hooks: Hooks;
  env: Record<string, string>;
  /** As `NAME=value`. Only this Copilot and what it starts have it. */
  marker: string;
  watch(conversation: string): Omit<PromptWatch, "retryAfterMs">;
}

const VARIABLE = "AGENT_PATTERNS_STOPS";
const STOPPED = /"sessionId":"([^"]+)"/g;

export function stopLog(path: string): StopLog {
  writeFileSync(path, "");
  // A shell's append, because starting Node for every turn would cost as much as the turn.
  const append = {
    type: "command",
    bash: `cat >> "$${VARIABLE}"`,
    powershell: `$input | Add-Content -LiteralPath $env:${VARIABLE}`,
  };
  return {
    hooks: { agentStop: [append] },
    env: { [VARIABLE]: path },
    marker: `${VARIABLE}=${path}`,
    watch(conversation) {
      const start = statSync(path).size;
      const background = new Background();
      const stops = async (): Promise<string[]> =>
        [...(await text(createReadStream(path, { start }))).matchAll(STOPPED)].map(([, id = ""]) => id);
      return {
        take: (update) => background.take(update),
        hasFinished: async () => (await stops()).includes(conversation),
        isHeldOpen: async () => background.hasShells && background.hasLastStop(conversation, await stops()),
      };
    },
  };
}
