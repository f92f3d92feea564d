// The hooks that hold a lead in Copilot's own interface to its pattern.

import { join } from "node:path";
import * as z from "zod/mini";
import { QUESTION, splitReply } from "../../engine/turns/reply.ts";
import { groupBy, without } from "../../platform/collections.ts";
import { errorMessage } from "../../platform/errors.ts";
import { namesIn, readText, writeText } from "../../platform/files.ts";
import { takeLock, withLock } from "../../platform/lock.ts";
import { abridge, asText, joinParts } from "../../platform/text.ts";
import { READING_AGENTS } from "../../teams/agents/tools.ts";
import type { Conversation } from "./transcript.ts";
import { addressees, addressing, conversationSince, lastCancel, readTranscript } from "./transcript.ts";

/** What a launch leaves for its hooks. */
export interface Setup extends LimitRules {
  /** For the tallies and their lock. */
  folder: string;
  /** The session's folder among the runs. */
  run: string;
  /** Where Copilot keeps each conversation's transcript. */
  sessions: string;
  /** From `--model`, which beats the model in a role's file. */
  model?: string;
}

/** The piece of work that a conversation has in hand. */
export interface Tally {
  /** Every call that was let through, in order, with its time in milliseconds. */
  calls: { agent: string; at: number }[];
  /** A limit has ended it. */
  refused?: boolean;
  reminded?: boolean;
  /** The lead has called an agent, of the team or not, that can change files. */
  mayHaveEdited?: boolean;
  /** The reasons with which the evidence has sent the lead back. */
  sentBack?: string[];
  /** When the last piece of work ended. */
  since?: number;
}

type Progress = "asks" | "ended" | "open";
type Decide<Reply> = (tally: Tally) => { tally: Tally; reply?: Reply };

const FRESH: Tally = { calls: [] };

const LOCK_TIMEOUT_MS = 20_000;

export function readSetup(folder: string): Setup | undefined {
  const text = readText(join(folder, "setup.json"));
  return text === undefined ? undefined : JSON.parse(text);
}

/** It is held until the session has its snapshot. */
export function startingLock({ folder }: Setup): string {
  return join(folder, "starting");
}

/** Those of the conversations in which the lead has called an agent. */
export function listTranscripts(setup: Setup): string[] {
  const ids = namesIn(talliesFolder(setup)).flatMap((name) => /^([\w-]+)\.json$/.exec(name)?.[1] ?? []);
  return ids.map((id) => join(setup.sessions, id, "events.jsonl"));
}

/** It does not exist until an agent is called. */
export function talliesFolder({ folder }: Setup): string {
  return join(folder, "tallies");
}

export function readTally(setup: Setup, session: string): Tally {
  const text = readText(join(talliesFolder(setup), `${session}.json`));
  return text === undefined ? FRESH : JSON.parse(text);
}

/** Replaces the tally and returns the reply that was decided with it. Hooks of parallel calls take turns. */
function updateTally<Reply>(setup: Setup, session: string, decide: Decide<Reply>): Reply | undefined {
  return withLock(join(setup.folder, "lock"), LOCK_TIMEOUT_MS, () => {
    const { tally, reply } = decide(readTally(setup, session));
    writeText(join(talliesFolder(setup), `${session}.json`), JSON.stringify(tally));
    return reply;
  });
}

// An id becomes part of a path.
const id = z.string().check(z.regex(/^[\w-]+$/));
/** What Copilot hands every hook. */
export const hookPayload = z.looseObject({ sessionId: id, parentAgentId: z.optional(id) });
const timed = z.extend(hookPayload, { timestamp: z.number() });
const payload = z.extend(timed, { toolName: z.string(), toolArgs: z.catch(addressing, {}) });

/** What a hook needs from the session: a judge's facts, or a reason for which the lead may not stop. */
export type SessionQuestion =
  { shown: "work" | "review"; prompt: string } | { round: number; rounds: number };
type AskSession = (question: SessionQuestion) => Promise<string | undefined>;
type Reply = Promise<object | undefined>;

/** The reply to a lead's preToolUse or agentStop hook. The second also fires for every sub-agent. */
export async function answerHook(setup: Setup, given: unknown, ask: AskSession): Reply {
  const input = hookPayload.parse(given);
  if ("toolName" in input) return onDelegation(setup, input, ask);
  return "agentId" in input ? undefined : onLeadStop(setup, input, ask);
}

/**
 * Counts a call to the team's roles, or denies it, and gives a judge its facts. It never replies `allow`, which
 * would beat --deny-tool.
 */
async function onDelegation(setup: Setup, input: Record<string, unknown>, ask: AskSession): Reply {
  // No role may change a file before the session has its snapshot.
  takeLock(startingLock(setup), setup.patienceMs)?.();
  const { sessionId, parentAgentId, timestamp, toolName, toolArgs } = payload.parse(input);
  // What a sub-agent delegates counts against its lead.
  const session = parentAgentId ?? sessionId;
  const transcript = join(setup.sessions, session, "events.jsonl");
  const isNew = toolName === "task";
  const running = isNew ? undefined : addressees(await readTranscript(transcript, timestamp), toolArgs);
  const called = running ? [...running.values()] : [toolArgs.agent_type ?? ""];
  const agents = called.filter((agent) => Object.hasOwn(setup.roles, agent));
  const acts = called.some((agent) => setup.roles[agent]?.acts ?? !READING_AGENTS.includes(agent));

  const refusalAfter = (earlier: Tally["calls"]): string | undefined => {
    const all = [...earlier.map(({ agent }) => agent), ...agents];
    const isOver = (agent: string): boolean =>
      all.filter((name) => name === agent).length > (setup.roles[agent]?.cap?.most ?? all.length);
    return setup.roles[agents.find(isOver) ?? ""]?.cap?.refusal;
  };
  const refusal = updateTally(setup, session, (tally) => {
    // Work that the person broke off ended with no hook. Only a refusal is worth reading the transcript for.
    const cancelled = refusalAfter(tally.calls) === undefined ? 0 : lastCancel(transcript);
    const earlier = tally.calls.filter(({ at }) => at > cancelled);
    const reply = refusalAfter(earlier);
    const calls = [...earlier, ...agents.map((agent) => ({ agent, at: timestamp }))];
    if (reply) return { tally: { ...tally, refused: true }, reply };
    const [mayHaveEdited, refused] = [tally.mayHaveEdited || acts, tally.refused && agents.length === 0];
    return { tally: { ...tally, calls, mayHaveEdited, refused } };
  });
  if (refusal) return { permissionDecision: "deny", permissionDecisionReason: refusal };
  if (agents.length === 0) return undefined;

  const shown = agents.map((agent) => setup.roles[agent]?.shown).find(Boolean);
  const model = isNew ? setup.model : undefined;
  const given = z.catch(z.record(z.string(), z.unknown()), {}).parse(input.toolArgs);
  const args = model ? { ...given, model } : given;
  const key = isNew ? "prompt" : "message";
  const prompt = String(args[key] ?? "");
  const { since = 0, sentBack = [] } = readTally(setup, session);
  const said = conversationSince(await readTranscript(transcript, timestamp), since);
  // Copilot records what a hook tells the lead as if the person had said it.
  said.requests = without(said.requests, [...sentBack, setup.finalRole?.reminder ?? ""]);
  const context = handOver(setup, agents[0] ?? "", prompt, said);
  const fault = (error: unknown): string => setup.noFacts.replace("{reason}", () => errorMessage(error));
  const facts = shown && (await ask({ shown, prompt }).catch(fault));
  if (!model && !context && !facts) return undefined;
  return { modifiedArgs: { ...args, [key]: joinParts([asText(prompt), context, facts], "\n\n") } };
}

const MAX_REPLY = 16_000;

/** The person's words and the team's replies, less those that the lead has typed into the `prompt` itself. */
function handOver(rules: LimitRules, agent: string, prompt: string, said: Conversation): string {
  const { peers = [], hearsAll } = rules.roles[agent] ?? {};
  const byAgent = [...groupBy(said.replies, (reply) => reply.agent)];
  const rounds = said.replies.filter((reply) => reply.agent === agent).length;
  const heard = byAgent.flatMap(([name, all]) =>
    all.slice(0, peers.includes(name) ? rounds : undefined).slice(hearsAll ? 0 : -1),
  );
  const isNews = (text: string): boolean => !prompt.includes(text);
  const requests = said.requests.filter(isNews).map((text) => `<request>\n${asText(text)}\n</request>`);
  const replies = said.replies
    .filter((reply) => heard.includes(reply) && isNews(reply.text))
    .map(({ agent, text }) => `<reply from="${agent}">\n${asText(abridge(text, MAX_REPLY))}\n</reply>`);
  return requests.length + replies.length > 0 ? [rules.handedOn, ...requests, ...replies].join("\n\n") : "";
}

const stopPayload = z.extend(timed, { transcriptPath: z.string() });
const block = z.partial(z.object({ choice: z.string(), tasks: z.array(z.unknown()), blocked: z.unknown() }));

/** The lead has ended its turn. If the work is over, it must not break a test, it owes the closing role, and the counts are reset. */
async function onLeadStop(setup: Setup, input: unknown, ask: AskSession): Reply {
  const { sessionId, timestamp, transcriptPath } = stopPayload.parse(input);
  const { calls, refused, mayHaveEdited, sentBack = [] } = readTally(setup, sessionId);
  if (calls.length === 0 && !mayHaveEdited) return undefined;

  const { finalRole } = setup;
  const since = calls[0]?.at;
  const isClosed = since === undefined || calls.at(-1)?.agent === finalRole?.agent;
  if (!isClosed) {
    const conversation = conversationSince(await readTranscript(transcriptPath, timestamp), since);
    if (conversation.awaitsBackground || (!refused && awaitsPerson(setup, conversation))) return undefined;
  }
  const rounds = Math.max(1, ...calls.map(({ agent }) => setup.roles[agent]?.rounds ?? 1));
  // Checks that cannot run are no reason to keep a lead. The person hears of them when the session ends.
  const mayGoOn = !refused && mayHaveEdited && sentBack.length < rounds;
  const reason = mayGoOn && (await ask({ round: sentBack.length + 1, rounds }).catch(() => undefined));
  return updateTally(setup, sessionId, (tally) => {
    if (reason)
      return { tally: { ...tally, sentBack: [...sentBack, reason] }, reply: { decision: "block", reason } };
    if (isClosed || !finalRole || tally.reminded) return { tally: { ...FRESH, since: timestamp } };
    return { tally: { ...tally, reminded: true }, reply: { decision: "block", reason: finalRole.reminder } };
  });
}

/** After the team's last word, a question ("Shall I open a PR?") is about the next piece of work. */
export function awaitsPerson(rules: LimitRules, { leadSaid, replies }: Conversation): boolean {
  const progress = stepProgress(rules, replies);
  return progress === "asks" || (progress === "open" && QUESTION.test(leadSaid));
}

/** The work has `ended` if the last role to speak gave a reply that ends it, and no task is left. */
export function stepProgress({ roles }: LimitRules, replies: Conversation["replies"]): Progress {
  const said = replies.flatMap(({ agent, text }) => {
    const role = roles[agent];
    if (!role) return [];
    const data = block.safeParse(splitReply(text).data).data ?? {};
    const ending = role.endings.find(({ choice }) => choice === undefined || choice === data.choice);
    return [{ ...data, ending }];
  });
  const last = said.at(-1);
  if (last?.blocked || last?.choice === "unsure") return "asks";

  const planned = said.findLast(({ tasks }) => tasks)?.tasks?.length ?? 0;
  const passed = said.filter(({ ending }) => ending?.ofTask).length;
  return last?.ending && (!last.ending.ofTask || passed >= planned) ? "ended" : "open";
}

/** All that the hooks know of a pattern. */
export interface LimitRules {
  /** By agent name. */
  roles: Record<string, RoleRule>;
  /** The pattern's `finally` role, and what a lead that forgot it is told. */
  finalRole?: { agent: string; reminder: string };
  /** What a judge is told in place of its facts. `{reason}` stands for why. */
  noFacts: string;
  /** What stands before the request and the replies that a role is handed, and what tells the lead of that. */
  handedOn: string;
  handsOn: string;
  /** How long a hook waits for the checks. It is under Copilot's limit, at which the call would go on untold. */
  patienceMs: number;
}

export interface RoleRule {
  cap?: { most: number; refusal: string };
  endings: FinalReply[];
  /** The change that is added to its prompt. */
  shown?: "work" | "review";
  /** Its pattern's limit of rounds. */
  rounds: number;
  /** Those who speak beside it, and whose reply of the same round it must not see. */
  peers: string[];
  /** It is given every reply, and not only each role's latest. */
  hearsAll: boolean;
  /** It can change files. */
  acts: boolean;
}

/** A reply after which the team has nothing left to do. */
export interface FinalReply {
  /** Absent where the step offers no choice. */
  choice?: string;
  /** It ends one task, and so ends the work only if that task is the last. */
  ofTask: boolean;
}
