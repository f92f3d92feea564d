import { disarmBlocks, splitReply } from "../../engine/turns/reply.ts";

const RETRY_NOTICE = /^Info: .*Retrying\W*$/s;
// Copilot opens a turn with this under --excluded-tools.
const TOOLS_NOTICE = /^Info: Disabled tools: [^\n]*\s*$/;
// Copilot's stand-in for an empty reply, after which the turn ends as if all were well. A warning may come first.
const NO_RESPONSE = /^(Warning: [^\n]*)?Error: No response was returned\b/;
/** A shorter message before a tool call is mostly commentary: "Let me look at the tests." */
const SUBSTANTIAL = 200;

/** Puts a role's answer together from the messages that it writes between its tool calls. */
export class AnswerText {
  /** What was said since the last tool call. */
  latest = "";
  readonly #earlier: string[] = [];

  add(chunk: string): void {
    if (TOOLS_NOTICE.test(chunk)) return;
    // A retry starts the message again.
    this.latest = RETRY_NOTICE.test(chunk) ? "" : this.latest + chunk;
  }

  endMessage(): void {
    if (this.latest.trim() !== "") this.#earlier.push(this.latest.trim());
    this.latest = "";
  }

  /** Undefined if the model gave no answer. */
  whole(): string | undefined {
    if (NO_RESPONSE.test(this.latest)) return undefined;
    const earlier = [...this.#earlier];
    const isSilent = this.latest.trim() === "";
    const last = isSilent ? (earlier.pop() ?? "") : this.latest;
    const { prose, data } = splitReply(last);
    if (isSilent && data === undefined && last.length < SUBSTANTIAL) return undefined;

    const isOnlyVerdict = data !== undefined && prose.length < SUBSTANTIAL;
    const kept = earlier.filter(
      (message) =>
        isOnlyVerdict || message.length >= Math.min(SUBSTANTIAL, prose.length) || message.includes("```"),
    );
    // A verdict from before a tool's result must not stand in for a missing one.
    return [...(data === undefined ? kept.map(disarmBlocks) : kept), last].join("\n\n");
  }
}
