import type { Answer, CheckResult } from "../journal/events.ts";
import { type AskStep, canAct, type Role, UNRESOLVED, UNSURE } from "../patterns/pattern.ts";
import { listOf } from "../platform/shape.ts";
import { oneLine, shorten } from "../platform/text.ts";
import { allFinished } from "../platform/waiting.ts";
import { verify } from "./commands.ts";
import { noteOfChecks, noteOfTurn } from "./notes.ts";
import { askOrWait } from "./question.ts";
import type { Run } from "./run.ts";
import { remember, type Scope, setLast, visibleNotes } from "./scope.ts";
import { answerTurn } from "./turn.ts";
import type { Entry, Exit, Walk } from "./walk-state.ts";

interface Spoken {
  key: string;
  role: Role;
  answer: Answer;
}

export async function walkAsk(walk: Walk, step: AskStep, { scope, key: entry, round }: Entry): Promise<Exit> {
  const keyOf = (role: Role): string => (step.roles.length > 1 ? `${entry}/${role.name}` : entry);
  const checks = step.verify ? await checksFor(walk.run, entry, step.roles.map(keyOf)) : [];
  const checkNotes = noteOfChecks(entry, checks);
  const notes = [...visibleNotes(scope), ...checkNotes];

  const spoken = await allFinished(
    step.roles.map(async (role): Promise<Spoken> => {
      const key = keyOf(role);
      const place = {
        key,
        entry,
        round,
        role: role.name,
        agent: role.agent,
        step: step.name,
        task: scope.task?.id,
      };
      return {
        key,
        role,
        answer: await answerTurn(walk, { place, role, step, task: scope.task, notes, checks }),
      };
    }),
  );

  const left = [...checkNotes, ...spoken.map(({ key, answer }) => noteOfTurn(key, answer))];
  remember(scope, step, entry, left);
  walk.history.push(...left);
  if (step.verify) walk.unverified = checks.some(({ exitCode }) => exitCode !== 0);
  if (step.roles.some(canAct)) walk.unverified = true;
  const tasks = spoken[0]?.answer.tasks;
  if (tasks) setLast(scope.plans, step.name, tasks);
  scope.answer = answerOf(scope, step, spoken) ?? scope.answer;

  if (spoken[0]?.answer.choice === UNSURE && step.returns === "pattern") {
    return { target: await askForTeam(walk.run, entry, [...step.choices.keys()]) };
  }
  return exitOf(
    step,
    spoken.map(({ answer }) => answer),
  );
}

/** A judge who has yet to speak gets fresh results: the files may have changed since the stop. */
async function checksFor(run: Run, entry: string, turnKeys: string[]): Promise<CheckResult[]> {
  const { checks, turns } = run.journal.state;
  const known = checks.get(entry);
  return known && turnKeys.every((key) => turns.get(key)?.answer) ? known : verify(run, entry);
}

/** A person's choice, where the router was unsure. */
async function askForTeam(run: Run, key: string, choices: string[]): Promise<string> {
  const turn = run.journal.state.turns.get(key);
  if (turn?.told !== undefined && choices.includes(turn.told)) return turn.told;
  const text =
    `The router is unsure which team fits. ${shorten(oneLine(turn?.answer?.text ?? ""), 500)}`.trim();
  return askOrWait(
    run,
    { kind: "route", id: key, text, choices },
    `Resume with --answer and one of: ${choices.join(", ")}.`,
  );
}

/** Where several roles choose, one dissent decides. */
function exitOf(step: AskStep, answers: Answer[]): Exit {
  const usual = step.choices.get(step.passing.includes("pass") ? "pass" : (step.passing[0] ?? ""));
  const deciding =
    answers.find(({ choice = "" }) => !step.passing.includes(choice)) ??
    answers.find(({ choice = "" }) => step.choices.get(choice) !== usual) ??
    answers[0];
  if (step.choices.size === 0) return { target: step.next };
  // No choice is left when a pass was vetoed at a step whose every choice passes.
  const target = step.choices.get(deciding?.choice ?? "");
  return target === undefined
    ? { target: UNRESOLVED, reason: `The pass of "${step.name}" was vetoed.` }
    : { target };
}

/** Unless the pattern names its `answer`, it is the latest turn that is not a verdict on another. */
function answerOf({ pattern }: Scope, step: AskStep, spoken: Spoken[]): string | undefined {
  const named = listOf(pattern.spec.answer);
  const judges = step.choices.has("pass") || step.returns === "pattern";
  const answering = spoken.filter(({ role }) => (named.length > 0 ? named.includes(role.name) : !judges));
  if (answering.length <= 1) return answering[0]?.answer.text;
  return answering.map(({ role, answer }) => `## ${role.name}\n\n${answer.text}`).join("\n\n");
}
