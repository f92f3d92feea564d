import pLimit from "p-limit";
import { type AgentHost, startAgents } from "../../copilot/host.ts";
import type { Agent, AgentRequest, Turn } from "../../engine/agent.ts";
import { totalTokens } from "../../engine/journal/state.ts";
import { type Issue, listComments } from "../../github/issues.ts";
import { thisRepository, type WriterTest, writerTest } from "../../github/repository.ts";
import { installGuard } from "../../guard/guard.ts";
import { type Defer, withCleanup, withDeadline } from "../../platform/async.ts";
import { unique } from "../../platform/collections.ts";
import { interruption, UserError, userErrorOnly } from "../../platform/errors.ts";
import { type Language, template } from "../../platform/templates.ts";
import { count, oneLine } from "../../platform/text.ts";
import type { Config } from "../../teams/config.ts";
import { loadConfig } from "../../teams/project.ts";
import { newId, now, type Reading } from "../events.ts";
import { issueFacts } from "../issues/facts.ts";
import { mayApply } from "../issues/policy.ts";
import { type IssueItem, type Item, readingItems } from "../queue.ts";
import type { ReviewService } from "../service.ts";
import { type Chosen, chooseIssues, type Wanted } from "./choose.ts";
import { issuePrompt, offersIn, sift, TRIAGER, triagerFile } from "./role.ts";

export interface TriageRequest extends Partial<Pick<Wanted, "limit" | "labelled" | "again" | "anyAuthor">> {
  numbers: number[];
  host: AgentHost;
  model?: string;
  maxTokens?: number;
  timeout?: number;
  dryRun?: boolean;
  note(text: string): void;
  signal: AbortSignal;
}

export interface Triage extends Chosen {
  items: IssueItem[];
  /** Those that policy may apply. */
  allowed: Item[];
  dropped: { issue: number; reason: string }[];
  failed: { issue: number; code: string; message: string; hint: string }[];
  /** Not reached before the tokens or the time ran out, or the signal came. */
  unread: number[];
  tokens: number;
}

type Ask = (request: AgentRequest) => Promise<Turn>;

const AT_ONCE = 4;
const DEFAULT_TIMEOUT_MS = 30 * 60_000;

/**
 * Has the role read each issue in a conversation of its own, so that one issue's text cannot steer another's
 * proposals. Each reading is stored as it arrives. Nothing is applied.
 */
export async function triageIssues(service: ReviewService, request: TriageRequest): Promise<Triage> {
  const { queue, github } = service;
  const { numbers, dryRun: preview, maxTokens = Infinity, note } = request;
  const config = loadConfig(service.repo);
  const { language, triage } = config;
  queue.log.refresh();
  const repo = (await thisRepository(github)).name;
  const anyAuthor = request.anyAuthor || triage.authors === "anyone";
  const mayRead: WriterTest = anyAuthor ? async () => true : writerTest(github, repo);
  const limit = request.limit ?? (numbers.length || triage.limit);
  const chosen = await chooseIssues(github, queue, { ...request, repo, anyAuthor, mayRead, limit });
  // A mistyped number is caught before anything is paid for.
  const missing = chosen.skipped.find(({ reason }) => reason === "missing");
  if (missing)
    throw new UserError("no-issue", `${repo} has no issue #${missing.issue}.`, "Check the number.");
  const lists = { items: [], allowed: [], dropped: [], failed: [], unread: [] };
  const result: Triage = { ...chosen, ...lists, tokens: 0 };
  const readings = [...chosen.previews];

  async function read(issue: Issue, agent: Agent, signal: AbortSignal): Promise<void> {
    const vocabulary = await service.issues.vocabulary(repo);
    const { number, title } = issue;
    if (signal.aborted || result.tokens >= maxTokens) return void result.unread.push(number);
    let tokens = 0;
    const observe: AgentRequest["observe"] = (event) => {
      const spent = event.type === "spent" ? totalTokens(event.usage) : 0;
      tokens += spent;
      result.tokens += spent;
    };
    try {
      const comments = [];
      for (const comment of await listComments(github, repo, issue))
        if (await mayRead(comment.user?.login)) comments.push(comment);
      const prompt = issuePrompt(language, vocabulary, issue, comments);
      const asked = { key: `#${number}`, agent: TRIAGER, prompt, observe };
      const offers = await askForOffers((each) => agent(each, signal), asked, language);
      const { proposals, dropped } = sift(offers, issue, vocabulary, triage.cap);
      const about = { repo, issue: number, title, seen: issueFacts(issue), anyAuthor };
      const reading: Reading = { type: "read", id: newId(), at: now(), ...about, tokens, proposals, preview };
      queue.log.append(reading);
      readings.push(reading);
      result.dropped.push(...dropped.map((reason) => ({ issue: number, reason })));
      note(`#${number} ${oneLine(title)}: ${count(proposals.length, "proposal")}`);
    } catch (error) {
      if (tokens > 0) queue.log.append({ type: "wasted", id: newId(), at: now(), tokens });
      if (signal.aborted) return void result.unread.push(number);
      const { code, message, hint } = userErrorOnly(error);
      result.failed.push({ issue: number, code, message, hint });
    }
  }

  if (chosen.issues.length > 0)
    await withCleanup(async (defer) => {
      note(`Reading ${count(chosen.issues.length, "issue")} of ${repo}…`);
      const agent = startTriager(request, github.root, config, defer);
      await withDeadline(request.timeout ?? DEFAULT_TIMEOUT_MS, interruption, request.signal, (signal) =>
        pLimit(AT_ONCE).map(chosen.issues, (issue) => read(issue, agent, signal)),
      );
    });
  if (!preview) queue.log.append(...chosen.previews.map((each) => ({ ...each, preview: undefined })));
  readings.sort((a, b) => a.issue - b.issue);
  const proposed = readings.flatMap((reading) => (preview ? readingItems(reading) : queue.itemsOf(reading)));
  // What an earlier triage held, or was killed before applying.
  const leftOver = chosen.skipped
    .flatMap(({ issue, reason }) => (reason === "unchanged" ? queue.historyOf({ repo, issue }).items : []))
    .filter(({ reading }) => anyAuthor || !reading.anyAuthor);
  const allowed = [...proposed, ...leftOver].filter((item) => mayApply(triage.apply, item, queue));
  return { ...result, items: unique([...proposed, ...allowed]), allowed };
}

/** A guarded host that knows the triage role alone. */
function startTriager({ host, model }: TriageRequest, cwd: string, config: Config, defer: Defer): Agent {
  const { language, triage } = config;
  const agents = { [TRIAGER]: triagerFile(language, triage.cap) };
  const bare = { servers: {}, passed: [], toolless: true };
  const setup = { ...bare, cwd, language, agents, model: model ?? triage.model };
  host.check(cwd, setup);
  const guard = installGuard(cwd, process.env);
  defer(guard.dispose);
  return startAgents(host, guard, setup, defer);
}

/** A reply that cannot be read gets one request for repair. */
async function askForOffers(ask: Ask, request: AgentRequest, language: Language): Promise<unknown[]> {
  const { text, conversation } = await ask(request);
  const prompt = template(`${language}/triage/repair.md`);
  const again = { ...request, prompt: `${request.prompt}\n${prompt}`, continuing: { conversation, prompt } };
  const offers = offersIn(text) ?? offersIn((await ask(again)).text);
  if (offers) return offers;
  const message = "The reply held no list of proposals, even after a request to repair it.";
  throw new UserError("invalid-reply", message, "Run triage again, perhaps with another --model.");
}
