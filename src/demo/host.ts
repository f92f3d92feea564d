import { join } from "node:path";
import type { Agent } from "../engine/agent.ts";
import type { AgentHost } from "../hosts/host.ts";
import { executor } from "../platform/execute.ts";
import { readText, writeText } from "../platform/files.ts";
import type { ScriptedTurn } from "./script.ts";

/** What a scripted role has just done. */
export type DemoAction =
  | { type: "edit"; file: string; from: string; to: string }
  | { type: "command"; command: string; output: string }
  | { type: "reply"; text: string };

/** Plays the turns in place of Copilot, so that the demo needs nothing installed. Their commands run under the real guard. */
export function scriptedHost(
  turns: Record<string, ScriptedTurn>,
  onAction: (action: DemoAction) => void,
): AgentHost {
  return {
    check() {},
    grantsTools: () => true,
    start(guard, { cwd }) {
      const agent: Agent = async ({ key, observe }, signal) => {
        const turn = turns[key];
        if (!turn) throw new Error(`The demo's script has no turn ${key}.`);
        const { edits = [], command, says, reply } = turn;
        observe({ type: "opened", conversation: key });
        for (const edit of edits) {
          const path = join(cwd, edit.file);
          writeText(path, (readText(path) ?? "").replace(edit.from, edit.to));
          onAction({ type: "edit", ...edit });
        }
        if (command) {
          const chunks: Buffer[] = [];
          await executor(guard.env)(command, { cwd, signal, onOutput: (chunk) => chunks.push(chunk) });
          onAction({ type: "command", command, output: Buffer.concat(chunks).toString() });
        }
        onAction({ type: "reply", text: says });
        return { text: reply?.(says) ?? says, conversation: key };
      };
      return { agent, close: async () => {} };
    },
  };
}
