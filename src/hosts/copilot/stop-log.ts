import { createReadStream, statSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import type { Hooks } from "./plugin.ts";

// Over ACP a failed model call looks like an answer: `end_turn`, with the error as message text. Only the
// agentStop hook tells them apart, by not firing. errorOccurred will not do: it also fires for a failure
// that a retry then mends.

export interface StopLog {
  hooks: Hooks;
  env: Record<string, string>;
  /** Call before a prompt. The function that it returns says whether the model has finished since. */
  watch(conversation: string): () => Promise<boolean>;
}

const VARIABLE = "AGENT_PATTERNS_STOPS";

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
    watch(conversation) {
      const start = statSync(path).size;
      return async () =>
        (await text(createReadStream(path, { start }))).includes(`"sessionId":"${conversation}"`);
    },
  };
}
