import { pendingEffects } from "../engine/effects.ts";
import { answerEvent, NO, YES } from "../engine/question.ts";
import type { Journal, NewEvent } from "../journal/journal.ts";
import { type Catalog, routes, UNSURE } from "../patterns/pattern.ts";
import { misuse } from "../platform/errors.ts";
import { suggest } from "../platform/text.ts";

/** What a person tells a waiting run on the command line. */
export interface Replies {
  answer?: string;
  happened?: string[];
  notHappened?: string[];
}

/** Refuses a reply to a question that the run has not asked. */
export function repliesAsEvents(
  journal: Journal,
  catalog: Catalog,
  { answer, happened = [], notHappened = [] }: Replies,
): NewEvent[] {
  const both = happened.find((name) => notHappened.includes(name));
  if (both !== undefined)
    throw misuse(`"${both}" cannot both have happened and not.`, "Give one of the two flags.");
  return [
    ...happened.map((name) => settle(journal, name, true)),
    ...notHappened.map((name) => settle(journal, name, false)),
    ...(answer === undefined ? [] : tell(journal, catalog, answer)),
  ];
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

function tell({ state }: Journal, catalog: Catalog, text: string): NewEvent[] {
  const unanswered = [...state.turns.values()].filter(({ told }) => told === undefined);
  const blocked = unanswered.filter(({ blocked, answer }) => blocked !== undefined && !answer);
  // Of several blocked roles, the answer is for the one whose question was shown.
  const asker = blocked.find(({ key }) => key === state.stop?.subject) ?? blocked[0];
  if (asker) return [answerEvent({ kind: "blocked", id: asker.key }, text)];

  const router = unanswered.findLast(({ answer }) => answer?.choice === UNSURE);
  if (!router) throw misuse("This run is not waiting for an answer.", "Resume without --answer.");
  const teams = [...catalog.values()].filter((pattern) => !routes(pattern)).map(({ name }) => name);
  if (!teams.includes(text))
    throw misuse(`"${text}" is not a team that the router can choose.`, suggest(text, teams));
  return [answerEvent({ kind: "route", id: router.key }, text)];
}
