import { pendingEffects } from "../engine/effects.ts";
import { answerEvent, NO, type Question, YES } from "../engine/question.ts";
import { GUARD_VARIABLE } from "../guard/marker.ts";
import type { Journal, NewEvent } from "../journal/journal.ts";
import type { RunState } from "../journal/state.ts";
import { type Catalog, routes, UNSURE } from "../patterns/pattern.ts";
import { misuse, UserError } from "../platform/errors.ts";
import { suggest } from "../platform/text.ts";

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
export function repliesAsEvents(
  journal: Journal,
  catalog: Catalog,
  replies: Replies,
  env: NodeJS.ProcessEnv,
): NewEvent[] {
  const { answer, approve, message, happened = [], notHappened = [] } = replies;
  const both = happened.find((name) => notHappened.includes(name));
  if (both !== undefined)
    throw misuse(`"${both}" is given to both --happened and --not-happened.`, "Give one of the two flags.");
  const events = [
    ...happened.map((name) => settle(journal, name, true)),
    ...notHappened.map((name) => settle(journal, name, false)),
  ];

  const question = openQuestion(journal.state);
  const teams = [...catalog.values()].filter((pattern) => !routes(pattern)).map(({ name }) => name);
  if (approve || answer !== undefined) requirePerson(env);
  if (approve) {
    if (question?.kind !== "plan")
      throw misuse("This run has no plan that waits for approval.", "Resume without --approve.");
    return [
      ...events,
      answerEvent(question, YES),
      ...(answer ? [{ type: "said" as const, text: answer }] : []),
    ];
  }
  // The question is an attempt's. Each of them hears the answer.
  if (answer !== undefined && !question && journal.state.stop?.question && journal.state.attempts)
    return [...events, { type: "said", text: answer }];
  if (answer !== undefined && !question)
    throw misuse(
      "This run is not waiting for an answer.",
      "Resume without --answer, or use `agent-patterns say`.",
    );
  if (answer !== undefined && question?.kind === "route" && !teams.includes(answer))
    throw misuse(`"${answer}" is not a team that the router can choose.`, suggest(answer, teams));

  const text = answer ?? message;
  if (text === undefined) return events;
  if (question?.kind === "plan") return [...events, { type: "corrected", key: question.id, text }];
  if (question && (question.kind !== "route" || teams.includes(text)))
    return [...events, answerEvent(question, text)];
  // A router that was unsure tries again, with what it has now been told.
  return [
    ...events,
    { type: "said", text },
    ...(question ? [{ type: "voided" as const, key: question.id, because: "person" as const }] : []),
  ];
}

/** An agent must not speak for the person. */
export function requirePerson(env: NodeJS.ProcessEnv): void {
  if (!env[GUARD_VARIABLE]) return;
  throw new UserError({
    code: "guarded",
    message: "That is for a person, and cannot be done from under the guard.",
    hint: "Do not retry. Say what you need, and a person will do it in their own terminal.",
  });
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
  const failed = [...effects.values()].filter(
    (effect) => effect.result?.exitCode && (!effect.name.includes("#") || stop?.subject === effect.name),
  );
  const open = [...pendingEffects(journal), ...failed].map((effect) => effect.name);
  if (open.includes(name)) return answerEvent({ kind: "in-doubt", id: name }, happened ? YES : NO);
  throw misuse(`"${name}" is not a command that is in doubt or has failed.`, suggest(name, open));
}
