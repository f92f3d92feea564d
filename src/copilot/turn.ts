// One turn of a role, over the Agent Client Protocol.

import { createReadStream, statSync } from "node:fs";
import { text } from "node:stream/consumers";
import type * as acp from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { AgentRequest } from "../engine/agent.ts";
import { delay, sleep, untilAborted } from "../platform/async.ts";
import { isInside } from "../platform/paths.ts";
import { abridge, oneLine, shorten } from "../platform/text.ts";
import { withoutFirstLine } from "./confinement.ts";
import type { HostSetup } from "./host.ts";
import { modelFailure, watchRetryAfter } from "./model-failure.ts";
import { type ModelCalls, type SessionEvent, UpdateStream } from "./stream.ts";

export const CANCEL_GRACE_MS = 3000;
const POLL_MS = 100;
const OPTION_KINDS = { yes: ["allow_once"], always: ["allow_always", "allow_once"], no: ["reject_once"] };

const tokens = z.number();
const counts = z
  .object({ inputTokens: tokens, outputTokens: tokens, cachedReadTokens: tokens.nullish() })
  .transform(({ cachedReadTokens, ...rest }) => ({ ...rest, cachedTokens: cachedReadTokens || undefined }));
const optional = z.string().optional();
const command = z.string().transform(withoutFirstLine).optional();
const details = z.object({ command, diff: optional, url: optional, path: optional });

/** A running `copilot --acp`, as a turn needs it. */
export interface Link {
  peer: acp.ClientContext;
  sessionId: string;
  setup: HostSetup;
  /** Where Copilot keeps its logs, and the file to which its agentStop hook appends. */
  logs: string;
  stops: string;
}

/** One prompt, from its sending to its end. */
export class Exchange {
  /** What the person typed when refusing a tool. */
  readonly words: string[] = [];
  /** The last thing for which a permission was refused. */
  refused?: string;
  readonly #stream: UpdateStream;
  readonly #stop = new AbortController();
  readonly #stopsFrom: number;

  constructor(
    private link: Link,
    private request: AgentRequest,
    private calls: ModelCalls,
  ) {
    this.#stream = new UpdateStream(request.cwd ?? link.setup.cwd);
    this.#stopsFrom = statSync(link.stops).size;
  }

  take(news: acp.SessionUpdate | SessionEvent): void {
    // After a cancel, tools report an end that says nothing of their effect.
    if (this.#stop.signal.aborted) return;
    try {
      const events = "sessionUpdate" in news ? this.#stream.take(news) : this.calls.take(news);
      for (const event of events) this.request.observe(event);
    } catch (error) {
      this.#stop.abort(error);
    }
  }

  /** The id of the chosen option. ACP requires `cancelled` for every request that is open at a cancel, or comes after it. */
  async permit({ toolCall, options }: acp.RequestPermissionRequest): Promise<string | undefined> {
    const permission = await this.#decide(toolCall).catch((error) => this.#stop.abort(error));
    const kinds = permission ? OPTION_KINDS[permission] : [];
    return kinds.flatMap((wanted) => options.filter(({ kind }) => kind === wanted))[0]?.optionId;
  }

  /** Gives the role's answer. Undefined if a refused permission has ended Copilot's turn. */
  async send(text: string, signal: AbortSignal): Promise<string | undefined> {
    const [{ calls }, { peer, logs, sessionId }] = [this, this.link];
    const follow = (): void => this.#stop.abort(signal.reason);
    const retryAfterMs = watchRetryAfter(logs);
    signal.throwIfAborted();
    signal.addEventListener("abort", follow);
    const answered = peer.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
    let response: acp.PromptResponse | undefined;
    try {
      response = await untilAborted(Promise.race([answered, this.#heldOpen()]), this.#stop.signal);
    } finally {
      signal.removeEventListener("abort", follow);
      this.#stop.abort();
      // A cancelled turn still says what it cost.
      const cancel = (): Promise<unknown> =>
        peer.notify("session/cancel", { sessionId }).then(() => answered);
      const last = response ?? (await Promise.race([cancel().catch(() => {}), delay(CANCEL_GRACE_MS)]));
      calls.usage = z.object({ usage: counts }).safeParse(last).data?.usage ?? calls.usage;
    }
    const hasFinished = (await this.#stopped()).includes(sessionId);
    const reason = hasFinished && calls.isCutOff ? "max_tokens" : (response?.stopReason ?? "end_turn");
    const answer = reason === "end_turn" && hasFinished ? this.#stream.answer() : undefined;
    if (answer !== undefined || this.refused) return answer;
    const said = (reason === "end_turn" && this.#stream.latest.trim()) || reason;
    throw modelFailure(this.request.agent, said, retryAfterMs());
  }

  /** Resolves once the model has finished, and only a command in the background keeps the turn open. */
  async #heldOpen(): Promise<undefined> {
    do await sleep(POLL_MS, this.#stop.signal);
    while (!(this.#stream.hasShells && this.#stream.hasLastStop(this.link.sessionId, await this.#stopped())));
  }

  /**
   * The conversations whose model has finished since the prompt. A failed model call also ends as `end_turn`, with the
   * error as its text. Only the agentStop hook tells the two apart, by not firing.
   */
  async #stopped(): Promise<string[]> {
    const log = await text(createReadStream(this.link.stops, { start: this.#stopsFrom }));
    return log.match(/(?<="sessionId":")[^"]+/g) ?? [];
  }

  async #decide(call: acp.RequestPermissionRequest["toolCall"]): Promise<keyof typeof OPTION_KINDS> {
    const [{ signal }, { readable }] = [this.#stop, this.link.setup];
    signal.throwIfAborted();
    // Under ACP, Copilot asks about a folder even if `--add-dir` names it.
    const paths = call.kind === "read" ? (call.locations ?? []) : [];
    if (readable && paths.length > 0 && paths.every(({ path }) => isInside(readable, path))) return "yes";
    const { command, diff, url, path } = details.safeParse(call.rawInput).data ?? {};
    const title = call.title ?? "";
    // A command is shown whole, because all of it would run.
    const detail =
      command ?? url ?? abridge(diff?.trim() ?? path ?? JSON.stringify(call.rawInput ?? {}), 3000);
    const asking = this.request.permit?.({ title, detail }, signal);
    const answer = asking && (await untilAborted(asking, signal));
    if (answer === "yes" || answer === "always") return answer;
    if (typeof answer === "object") this.words.push(answer.words.trim());
    this.refused = shorten(oneLine(command ?? title), 200) || "a tool";
    return "no";
  }
}
