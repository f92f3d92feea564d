import type { SessionUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { parseAgent } from "../../agents/agent-file.ts";
import { grants } from "../../agents/tools.ts";
import { type Language, template } from "../../platform/templates.ts";
import { outputOf } from "../acp/tool-calls.ts";

// Copilot's own note, on the last line of a shell tool's output.
const SHELL_NOTE = /<([^<>\n]*)\bshellId: ([^\s>]+)([^<>\n]*)>\s*$/;
const STILL_RUNNING = /started in background|still running/;
const AGENT_NOTE = /^Agent started in background with agent_id: ([\w-]+)/;
const ofSubAgent = z.object({ "github.com/copilot": z.object({ agentId: z.string() }) });

/** What a role has left in the background. Copilot keeps a turn open until all of it has ended. */
export class Background {
  readonly #shells = new Set<string>();
  readonly #agents = new Set<string>();

  get hasShells(): boolean {
    return this.#shells.size > 0;
  }

  take(update: SessionUpdate): void {
    if (update.sessionUpdate !== "tool_call_update" || update.status !== "completed") return;
    const output = outputOf(update);
    const agent = AGENT_NOTE.exec(output)?.[1];
    if (agent) this.#agents.add(agent);

    const [note, , id] = SHELL_NOTE.exec(output.slice(-1000)) ?? [];
    if (!note) return;
    const shell = `${ofSubAgent.safeParse(update._meta).data?.["github.com/copilot"].agentId}/${id}`;
    if (STILL_RUNNING.test(note)) this.#shells.add(shell);
    else this.#shells.delete(shell);
  }

  /** A role also stops to wait for a sub-agent. Only a stop after all of theirs is its last. */
  hasLastStop(conversation: string, stops: readonly string[]): boolean {
    const before = stops.slice(0, stops.lastIndexOf(conversation) + 1);
    return before.length > 0 && [...this.#agents].every((agent) => before.includes(agent));
  }
}

/** Copilot's own prompt tells a model to stop and await a notification, which here would end its turn. */
export function withBackgroundRule(
  agents: Record<string, string>,
  language: Language,
): Record<string, string> {
  const rule = template(`${language}/background.md`);
  return Object.fromEntries(
    Object.entries(agents).map(([name, file]) => [
      name,
      grants(parseAgent(name, file).tools, "execute") ? `${file}\n${rule}` : file,
    ]),
  );
}
