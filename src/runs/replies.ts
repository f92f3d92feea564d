import { pendingEffects } from "../engine/effects.ts";
import type { Journal, NewEvent } from "../engine/journal/journal.ts";
import type { Effect, RunState } from "../engine/journal/state.ts";
import { answerEvent, NO, type Question, YES } from "../engine/run.ts";
import { requirePerson } from "../guard/variables.ts";
import { compact } from "../platform/collections.ts";
import { misuse } from "../platform/errors.ts";
import { suggest } from "../platform/spelling.ts";
import { type Catalog, UNSURE } from "../teams/patterns/pattern.ts";
import { attemptJournals } from "./store.ts";

/** What a person tells a stopped run on the command line. */
export interface Replies {
  answer?: string;
  approve?: boolean;
  happened?: string[];
  notHappened?: string[];
  /** From `say`. Unlike an `answer`, it needs no question. */
  message?: string;
}

type Open = Pick<Question, "kind" | "id">;

/** Refuses a reply to a question that the run has not asked. */
export function repliesAsEvents(journal: Journal, catalog: Catalog, replies: Replies): NewEvent[] {
  const { answer, approve, message, happened = [], notHappened = [] } = replies;
  const both = happened.find((name) => notHappened.includes(name));
  if (both !== undefined)
    throw misuse(`"${both}" is given to both --happened and --not-happened.`, "Give one of the two flags.");
  const events = [...happened, ...notHappened].map((name) => settle(journal, name, happened.includes(name)));

  const question = openQuestion(journal.state);
  const teams = [...catalog.values()].filter((pattern) => !pattern.routes).map(({ name }) => name);
  if (approve || answer !== undefined) requirePerson();
  const said: NewEvent[] = answer ? [{ type: "said", text: answer }] : [];
  if (approve && question?.kind === "plan") return [...events, answerEvent(question, YES), ...said];
  if (approve) throw misuse("This run has no plan that waits for approval.", "Resume without --approve.");
  // The question is an attempt's. Each of them hears the answer.
  if (answer !== undefined && !question && journal.state.stop?.question && journal.state.attempts)
    return [...events, { type: "said", text: answer }];
  const hint = "Resume without --answer, or use `agent-patterns say`.";
  if (answer !== undefined && !question) throw misuse("This run is not waiting for an answer.", hint);
  if (answer !== undefined && question?.kind === "route" && !teams.includes(answer))
    throw misuse(`"${answer}" is not a team that the router can choose.`, suggest(answer, teams));

  const text = answer ?? message;
  if (text === undefined) return events;
  if (question?.kind === "plan") return [...events, { type: "corrected", key: question.id, text }];
  if (question && (question.kind !== "route" || teams.includes(text)))
    return [...events, answerEvent(question, text)];
  // A router that was unsure tries again, with what it has now been told.
  const voided = question && ({ type: "voided", key: question.id, because: "person" } as const);
  return compact<NewEvent>([...events, { type: "said", text }, voided]);
}

/** Of several questions, the one that was shown when the run stopped. */
function openQuestion({ turns, stop, voided }: RunState): Open | undefined {
  if (stop?.question?.kind === "plan" && stop.subject) return { kind: "plan", id: stop.subject };
  const open = [...turns.values()].flatMap(({ key: id, told, blocked, answer }): Open[] => {
    if (told !== undefined || voided.has(id)) return [];
    if (blocked !== undefined && !answer) return [{ kind: "blocked", id }];
    return answer?.choice === UNSURE ? [{ kind: "route", id }] : [];
  });
  return open.find(({ id }) => id === stop?.subject) ?? open[0];
}

function settle(journal: Journal, name: string, happened: boolean): NewEvent {
  const { effects, stop } = journal.state;
  // A failed command is open to a person's word too, unless it is a step whose `fail` edge has been taken.
  const hasFailed = ({ name, result }: Effect): unknown =>
    result?.exitCode && (!name.includes("#") || stop?.subject === name);
  const failed = [...effects.values()].filter(hasFailed);
  const open = [...pendingEffects(journal), ...failed].map((effect) => effect.name);
  if (open.includes(name)) return answerEvent({ kind: "in-doubt", id: name }, happened ? YES : NO);
  throw misuse(`"${name}" is not a command that is in doubt or has failed.`, suggest(name, open));
}

/** The run's question is really its attempts', so each that waits with it gets the reply. */
export function replyToAttempts(run: Journal, catalog: Catalog, { answer, message }: Replies): void {
  const kind = run.state.stop?.question?.kind;
  if (run.state.attempts?.adopted || (kind !== "route" && kind !== "blocked")) return;
  for (const attempt of attemptJournals(run).filter(({ state }) => state.stop?.question?.kind === kind))
    attempt.record(...repliesAsEvents(attempt, catalog, { answer, message }));
}
