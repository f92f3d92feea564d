import pLimit from "p-limit";
import type { Agent, AgentRequest } from "../engine/agent.ts";
import { commentsOf, type Issue } from "../github/issues.ts";
import type { WriterTest } from "../github/writers.ts";
import { tokensOf } from "../journal/state.ts";
import { UserError } from "../platform/errors.ts";
import { type Language, template } from "../platform/templates.ts";
import { newId, now, type Reading } from "../queue/events.ts";
import { factsOf } from "../queue/issues/facts.ts";
import type { ReviewService } from "../queue/service.ts";
import { offersIn, sift } from "./proposals.ts";
import { issuePrompt, TRIAGER } from "./role.ts";

export interface ReadSettings {
  repo: string;
  language: Language;
  cap: number;
  mayRead: WriterTest;
  maxTokens?: number;
  timeoutMs: number;
  anyAuthor?: boolean;
  preview?: boolean;
  signal: AbortSignal;
  onRead(reading: Reading): void;
}

export interface ReadResult {
  readings: Reading[];
  dropped: { issue: number; reason: string }[];
  failed: { issue: number; code: string; message: string; hint: string }[];
  /** Not reached before the tokens or the time ran out, or the signal came. */
  unread: number[];
  interrupted: boolean;
  tokens: number;
}

const AT_ONCE = 4;

/**
 * Has the role read each issue in a conversation of its own, so that one issue's text cannot steer
 * another's proposals. Each reading is stored as it arrives.
 */
export async function readIssues(
  reviewService: ReviewService,
  agent: Agent,
  issues: Issue[],
  settings: ReadSettings,
): Promise<ReadResult> {
  const { repo, language, cap, maxTokens = Number.POSITIVE_INFINITY, anyAuthor, preview } = settings;
  const vocabulary = await reviewService.issues.vocabulary(repo);
  const result: ReadResult = nothingRead();
  const stop = new AbortController();
  const { signal } = stop;
  settings.signal.addEventListener("abort", () => stop.abort());
  if (settings.signal.aborted) stop.abort();
  const timer = setTimeout(() => stop.abort(), settings.timeoutMs);

  async function read(issue: Issue): Promise<void> {
    const { number, title } = issue;
    if (signal.aborted || result.tokens >= maxTokens) return void result.unread.push(number);
    let tokens = 0;
    const observe: AgentRequest["observe"] = (event) => {
      const spent = event.type === "spent" ? tokensOf(event.usage) : 0;
      tokens += spent;
      result.tokens += spent;
    };

    try {
      const comments = [];
      for (const comment of await commentsOf(reviewService.github, repo, issue)) {
        if (await settings.mayRead(comment.user?.login)) comments.push(comment);
      }
      const prompt = issuePrompt(language, vocabulary, issue, comments);
      const offers = await offersOf(
        agent,
        { key: `#${number}`, agent: TRIAGER, prompt, observe },
        language,
        signal,
      );
      const { proposals, dropped } = sift(offers, issue, vocabulary, cap);
      const about = { repo, issue: number, title, seen: factsOf(issue), anyAuthor };
      const reading: Reading = { type: "read", id: newId(), at: now(), ...about, tokens, proposals, preview };

      reviewService.queue.log.append(reading);
      result.readings.push(reading);
      result.dropped.push(...dropped.map((reason) => ({ issue: number, reason })));
      settings.onRead(reading);
    } catch (error) {
      if (tokens > 0) reviewService.queue.log.append({ type: "wasted", id: newId(), at: now(), tokens });
      if (signal.aborted) return void result.unread.push(number);
      if (!(error instanceof UserError)) throw error;
      result.failed.push({ issue: number, code: error.code, message: error.message, hint: error.hint });
    }
  }

  const inTurn = pLimit(AT_ONCE);
  await Promise.all(issues.map((issue) => inTurn(read, issue))).finally(() => clearTimeout(timer));
  return { ...result, interrupted: settings.signal.aborted };
}

export function nothingRead(): ReadResult {
  return { readings: [], dropped: [], failed: [], unread: [], interrupted: false, tokens: 0 };
}

/** A reply that cannot be read gets one request for repair. */
async function offersOf(
  agent: Agent,
  request: AgentRequest,
  language: Language,
  signal: AbortSignal,
): Promise<unknown[]> {
  const { text, conversation } = await agent(request, signal);
  const repair = template(`${language}/triage/repair.md`);
  const again = {
    ...request,
    prompt: `${request.prompt}\n${repair}`,
    continuing: { conversation, prompt: repair },
  };
  const offers = offersIn(text) ?? offersIn((await agent(again, signal)).text);
  if (offers) return offers;
  throw new UserError({
    code: "invalid-reply",
    message: "The reply held no list of proposals, even after a request to repair it.",
    hint: "Run triage again, perhaps with another --model.",
  });
}
