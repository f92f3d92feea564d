import type { Answer } from "../../journal/events.ts";
import { teamEdits, UNSURE } from "../../patterns/pattern.ts";
import { onlyAsks } from "../../patterns/route.ts";
import type { Run } from "../run.ts";
import type { Entry } from "./state.ts";

/** A router cannot give a request that only asks to a team that edits. That becomes `unsure`, and the person decides. */
export function checkedRoute(
  { catalog, journal, start }: Run,
  { key, scope }: Entry,
  answer: Answer,
): Answer {
  const { turns, messages } = journal.state;
  const turn = turns.get(key);
  const team = catalog.get(answer.choice ?? "");
  if (!turn || !team || !teamEdits(catalog, team)) return answer;
  // An earlier release may have let the team begin.
  const hasBegun = [...turns.keys()].some((other) => other.startsWith(`${scope.prefix}${team.name}#`));
  const said = messages.slice(0, turn.heard ?? 0).map(({ text }) => text);
  if (hasBegun || ![scope.task?.task ?? start.request, ...said].every(onlyAsks)) return answer;

  const text = `It chose ${team.name}, which edits files, but the request only asks.\n\n${answer.text}`;
  const unsure = { ...answer, choice: UNSURE, text };
  journal.record({ type: "answered", key, ...unsure });
  return unsure;
}
