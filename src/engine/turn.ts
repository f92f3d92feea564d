import type { Answer } from "../journal/events.ts";
import { canEdit } from "../patterns/pattern.ts";
import { route } from "../patterns/route.ts";
import { UserError } from "../platform/errors.ts";
import { abridge, oneLine, shorten } from "../platform/text.ts";
import { type AgentEvent, type AgentRequest, PERMISSIONS, type Turn } from "./agent.ts";
import { requireTokens, requireTurn, withinTurnTime } from "./budget.ts";
import { resolvePendingEffects } from "./commands.ts";
import { repairPrompt, turnPrompt } from "./prompt.ts";
import { askOrWait } from "./question.ts";
import { splitReply } from "./reply.ts";
import type { Run } from "./run.ts";
import type { TurnRequest } from "./turn-request.ts";
import { type ParsedReply, readReply } from "./verdict.ts";
import type { Walk } from "./walk-state.ts";

const MOST_OF_AN_ACTION = 2000;

/** A finished turn is answered from the journal, so resuming is walking again. */
export async function answerTurn({ run, queues }: Walk, request: TurnRequest): Promise<Answer> {
  const known = run.journal.state.turns.get(request.place.key)?.answer;
  if (known) return known;
  return (canEdit(request.role) ? queues.editors : queues.readers)(async () => {
    await queues.questions(() => resolvePendingEffects(run));
    return takeTurn(run, request);
  });
}

/** Has the role speak, and records its answer. A reply that cannot be read gets one request for repair. */
async function takeTurn(run: Run, request: TurnRequest): Promise<Answer> {
  const { journal, start, settings } = run;
  const { place, role, step, checks } = request;
  const { key } = place;
  run.signal.throwIfAborted();
  requireTurn(journal.state, settings, key);
  requireTokens(journal.state, settings);

  const earlier = journal.state.turns.get(key);
  const prompt = turnPrompt(journal, start, request, {
    diff: step && (step.verify || Object.keys(role.rubric).length > 0) ? run.checkout.diff() : undefined,
    hint: step?.returns === "pattern" ? routingHint(run, [...step.choices.keys()]) : undefined,
    // A turn whose conversation never opened has done nothing.
    earlier: earlier?.conversation === undefined ? undefined : earlier,
  });
  const read = ({ text }: Turn): ParsedReply =>
    step ? readReply(text, step, role, checks) : { answer: { text, vetoes: [] } };
  journal.record({ type: "asked", ...place });

  const reading = await withinTurnTime(settings, run.signal, async (signal) => {
    const exchange = (said: Pick<AgentRequest, "prompt" | "continuing">): Promise<Turn> =>
      run.agent(
        {
          key,
          agent: role.agent,
          model: start.agents[role.agent]?.model,
          observe: observer(run, key),
          permit: permitter(run, key),
          ...said,
        },
        signal,
      );

    // The whole prompt again, since the kill may have come before Copilot stored it.
    const continuing = earlier?.conversation ? { conversation: earlier.conversation, prompt } : undefined;
    const turn = await exchange({ prompt, continuing });
    const first = read(turn);
    if (!("fault" in first)) return first;

    requireTokens(journal.state, settings);
    const repair = repairPrompt(start, request, first.fault);
    const repaired = read(
      await exchange({
        prompt: `${prompt}\n${repair}`,
        continuing: { conversation: turn.conversation, prompt: repair },
      }),
    );
    // A repair is often the bare block, and the reasoning is in the first reply.
    const text = "answer" in repaired && `${splitReply(turn.text).prose}\n\n${repaired.answer.text}`.trim();
    return "answer" in repaired && text ? { answer: { ...repaired.answer, text } } : repaired;
  });

  if ("fault" in reading) {
    const message = `The reply of ${place.role} could not be read, even after a request to repair it. ${reading.fault}`;
    throw new UserError({
      code: "invalid-reply",
      message,
      hint: "Resume to ask again, perhaps with another --model.",
    });
  }
  if ("blocked" in reading) {
    journal.record({ type: "blocked", key, question: reading.blocked });
    const text = `${place.role} is blocked: ${shorten(oneLine(reading.blocked), 2000)}`;
    await askOrWait(
      run,
      { kind: "blocked", id: key, text },
      'Clear the way and resume, or reply with --answer "…".',
    );
    return takeTurn(run, request);
  }
  journal.record({ type: "answered", key, ...reading.answer });
  return reading.answer;
}

function observer({ journal, settings, ui }: Run, key: string): (event: AgentEvent) => void {
  return (event) => {
    if (event.type === "opened" || event.type === "spent") journal.record({ ...event, key });
    if (event.type === "estimate") requireTokens(journal.state, settings, event.tokens);
    if (event.type === "tool-started") {
      ui.onActivity(key, event.title);
      if (event.action) journal.record({ ...event, key, action: abridge(event.action, MOST_OF_AN_ACTION) });
    }
    if (event.type === "tool-finished" && journal.state.turns.get(key)?.actions.has(event.id)) {
      journal.record({ ...event, key, output: abridge(event.output, MOST_OF_AN_ACTION) });
    }
  };
}

function permitter({ ui }: Run, key: string): AgentRequest["permit"] {
  return async ({ title, detail }, signal) => {
    const answer = await ui.ask?.(
      { kind: "permission", id: key, text: title, detail, choices: PERMISSIONS },
      signal,
    );
    return PERMISSIONS.find((permission) => permission === answer) ?? "no";
  };
}

function routingHint({ start, catalog }: Run, choices: string[]): string {
  return JSON.stringify(
    route(
      start.request,
      choices.flatMap((name) => catalog.get(name) ?? []),
    ),
  );
}
