import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { ModelFailure, type ModelFault } from "../engine/agent.ts";
import { namesIn } from "../platform/files.ts";
import { oneLine, shorten } from "../platform/text.ts";

// Copilot passes a provider's error on as text, so its words are all there is to go by. The first match wins.
const CAUSES: { sign: RegExp; fault: ModelFault; cause: string; hint: string }[] = [
  {
    sign: /insufficient_quota|exceeded your current quota|quota.{0,20}(exceeded|exhausted)|(no|out of|insufficient) (AI )?(quota|credits)|Error: 402\b/i,
    fault: "quota",
    cause: "the quota is used up",
    hint: "Raise the quota or wait for it to renew, or choose another --model. Then try again.",
  },
  {
    sign: /(?<![\d,.-])429(?![\d,-])|rate.?limit|too many requests/i,
    fault: "rate-limit",
    cause: "the provider's rate limit was reached",
    hint: "Wait a few minutes and try again, or choose another --model.",
  },
  {
    sign: /context.(length|window|size|limit|budget)|(prompt|input|request) (is )?too (long|large)|prompt.token.count|max_prompt_tokens|too many tokens|Error: 413\b/i,
    fault: "context",
    cause: "the conversation does not fit the model's context window",
    hint: "Choose a --model with a larger context window, or split the request into smaller ones. For a local model, start its server with a larger context.",
  },
  {
    sign: /does not support tools|tools param requires/i,
    fault: "unknown",
    cause: "the model or its server takes no tool calls",
    hint: "Choose a --model that supports tools. Start llama-server with --jinja.",
  },
  {
    sign: /^max_tokens$/,
    fault: "cut-off",
    cause: "the reply was cut off at the model's output limit",
    hint: "Choose a --model with a higher output limit, or split the request into smaller ones.",
  },
  {
    sign: /^(Error: No response was returned|end_turn$)/,
    fault: "empty",
    cause: "its reply was empty",
    hint: "Try again, perhaps with another --model.",
  },
  {
    sign: /(Error:|HTTP|status) 5\d\d\b|overloaded/i,
    fault: "server",
    cause: "the provider failed",
    hint: "Wait a few minutes and try again, or choose another --model.",
  },
  {
    sign: /not found on provider/,
    fault: "unknown",
    cause: "the provider does not know the model or the address",
    hint: "Check the model's name, and the path of COPILOT_PROVIDER_BASE_URL, which mostly ends in /v1.",
  },
  {
    sign: /error sending request|could not connect|connection (closed|refused|reset)|timed out|ECONN|ENOTFOUND|EAI_AGAIN|Error: 408\b/i,
    fault: "network",
    cause: "the provider could not be reached",
    hint: "Check the network and the provider's address, then try again.",
  },
];

/** `said` is Copilot's last message, or else the reason for which the turn stopped. */
export function modelFailure(agent: string, said: string, retryAfterMs?: number): ModelFailure {
  const known = CAUSES.find(({ sign }) => sign.test(said));
  const detail = said === "end_turn" ? "." : `: ${shorten(oneLine(said), 500)}`;
  const message = `The model gave ${agent} no answer${known ? `, because ${known.cause}` : ""}${detail}`;
  const hint = known?.hint ?? "Check the model's name, your sign-in and the provider, then try again.";
  return new ModelFailure(known?.fault ?? "unknown", message, hint, retryAfterMs);
}

// Copilot waits out a short Retry-After itself. At a long one it gives up, and only its log has the figure.

const FAILED_CALL = /Model provider request failed (.*)/g;

/** Gives a function for the Retry-After of the latest call that has failed since now, in any conversation. */
export function watchRetryAfter(logs: string): () => number | undefined {
  const files = (): string[] =>
    namesIn(logs).flatMap((name) => (name.endsWith(".log") ? join(logs, name) : []));
  const sizes = new Map(files().map((path) => [path, statSync(path).size]));
  return () => {
    const added = files().map((path) => readFileSync(path).toString("utf8", sizes.get(path)));
    const latest = [...added.join("\n").matchAll(FAILED_CALL)].at(-1)?.[1] ?? "";
    return Number(/"retry_after_ms":(\d+)/.exec(latest)?.[1]) || undefined;
  };
}
