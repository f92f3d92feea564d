import { relative, resolve } from "node:path";
import { DEFAULT_TESTS } from "../../checks/change/test-files.ts";
import { changedPaths, pathMatcher, reversed, treeChanges, withEntries } from "../../git/trees.ts";
import { UserError } from "../../platform/errors.ts";
import { withSlashes } from "../../platform/paths.ts";
import { abridge, formatList, oneLine, shorten, stripControls } from "../../platform/text.ts";
import { type AskStep, canAct, canEdit, isJudge, type Role } from "../../teams/patterns/pattern.ts";
import { type AgentRequest, type ModelFault, PERMISSIONS, type Turn } from "../agent.ts";
import { resolvePendingEffects } from "../effects.ts";
import { currentTree, evidenceVetoes, returnToStart } from "../evidence.ts";
import type { Answer } from "../journal/events.ts";
import { repairPrompt, retryPrompt, turnPrompt } from "../prompts/prompt.ts";
import { askOrWait, modelFor, type Run, requireTokens, requireTurn, withinTurnTime } from "../run.ts";
import { namesChange, splitTitle } from "../title.ts";
import type { TurnRequest, Walk } from "../walk/state.ts";
import { type ParsedReply, parseReply, proseQuestion, splitReply, withVetoes } from "./reply.ts";
import { untilAnswered } from "./retry.ts";

const MAX_ACTION_LENGTH = 2000;

/** A finished turn is answered from the journal, so resuming is walking again. */
export async function answerTurn(walk: Walk, request: TurnRequest): Promise<Answer> {
  const { run, queues } = walk;
  const { key } = request.place;
  const known = run.state.turns.get(key)?.answer ?? run.start.parent?.answers[key];
  if (known) return known;
  const takesTurns = canEdit(request.role) || (run.copy && run.shells.has(request.role.agent));
  return (takesTurns ? queues.editors : queues.readers)(async () => {
    await queues.questions(() => resolvePendingEffects(run));
    return takeTurn(walk, request);
  });
}

/** Has the role speak until it has an answer, and journals that. A blocked role's question goes to the person. */
async function takeTurn(walk: Walk, request: TurnRequest): Promise<Answer> {
  const { run } = walk;
  const { journal } = run;
  const { place, role, step, task, evidence } = request;
  const { key } = place;
  for (;;) {
    run.signal.throwIfAborted();
    requireTurn(run, key);
    requireTokens(run);
    const reply = await untilAnswered(run, key, (after) =>
      converse(run, request, after).finally(() => dropStrayEdits(run, request)),
    );
    const tree = canAct(role) ? currentTree(run) : undefined;
    if ("fault" in reply) {
      const message = `The reply of ${place.role} could not be read, even after a request to repair it. ${reply.fault}`;
      throw new UserError("invalid-reply", message, "Resume to ask again, perhaps with another --model.");
    }

    const isIdle = walk.edits && (!canAct(role) || journal.state.turns.get(key)?.firstTree === tree);
    const mayAsk = isIdle && step && request.because !== "plan";
    const question =
      "blocked" in reply ? reply.blocked : mayAsk ? proseQuestion(reply.answer, role) : undefined;
    if ("answer" in reply && question === undefined) {
      const vetoes = evidence && step ? evidenceVetoes(run, evidence, !task) : [];
      const vetted = step ? withVetoes(reply.answer, step, role, vetoes) : reply.answer;
      const answer = { ...vetted, ...(namesChange(request) && splitTitle(vetted.text)) };
      journal.record({ type: "answered", key, ...answer });
      return answer;
    }
    journal.record({ type: "blocked", key, question: question ?? "" });
    const account = "blocked" in reply && reply.prose !== question ? reply.prose : "";
    const parts = [`${place.role} is blocked: ${stripControls(question ?? "")}`, stripControls(account)];
    const text = parts.map((part) => shorten(part, 2000)).join("\n");
    const hint = 'Fix what blocks it and resume, or reply with --answer "…".';
    await askOrWait(run, { kind: "blocked", id: key, text: text.trim() }, hint);
  }
}

/** A role whose shell is only for trying things. Nothing that it writes is part of the work. */
export function onlyTries(run: Run, step: AskStep | undefined, role: Role): boolean {
  return run.shells.has(role.agent) || Boolean(step && canAct(role) && isJudge(step, role));
}

function dropStrayEdits(run: Run, { place, step, role }: TurnRequest): void {
  const { journal, copy, store, start, signal } = run;
  const { tree, firstTree, actions } = journal.state.turns.get(place.key) ?? {};
  const tries = onlyTries(run, step, role);
  if ((canAct(role) || tries) && !signal.aborted) journal.record(...returnToStart(copy));
  // If it has run nothing, a change is somebody else's, and voids its verdict.
  if (tries && tree && (canAct(role) || actions?.size)) copy?.restore(tree);
  if (!role.keepsTests || !copy || !firstTree || signal.aborted) return;
  const isTest = pathMatcher(start.tests ?? DEFAULT_TESTS);
  const tests = changedPaths(store, copy.workspace.baseline, firstTree).filter(isTest);
  const { tree: now } = copy.snapshot();
  const edits = treeChanges(store, firstTree, now).filter(({ path }) => tests.includes(path));
  if (edits.length === 0) return;
  copy.restore(withEntries(store, now, reversed(edits)));
  const text = `The ${place.role} changed the team's tests, and that was taken back: ${formatList(edits.map(({ path }) => path))}`;
  journal.record({ type: "noted", text });
}

/** One exchange with the role, `after` a fault if it is not the first try. A reply that cannot be read gets one request for repair. */
async function converse(run: Run, request: TurnRequest, after?: ModelFault): Promise<ParsedReply> {
  const { journal, start } = run;
  const { place, role, step, previous } = request;
  const { key } = place;
  const read = ({ text }: Turn): ParsedReply =>
    step ? parseReply(text, step, role) : { answer: { text, vetoes: [] } };

  // What `say` has added from another terminal.
  journal.refresh();
  const { turns, messages } = journal.state;
  const seesFiles = canAct(role) || step?.judges || onlyTries(run, step, role);
  const tree = request.evidence?.tree ?? (seesFiles ? currentTree(run) : undefined);
  const prompt = turnPrompt(run, request, tree);
  const [own, earlier] = [turns.get(key)?.conversation, previous && turns.get(previous.key)?.conversation];
  // After a kill the whole prompt again, since the kill may have come before the host stored it.
  const hasPrompt =
    after !== undefined && turns.get(key)?.heard === messages.length && turns.get(key)?.tree === tree;
  let continuing: AgentRequest["continuing"];
  if (own) continuing = { conversation: own, prompt: hasPrompt ? retryPrompt(start, after) : prompt };
  else if (earlier) continuing = { conversation: earlier, prompt: turnPrompt(run, request, tree, previous) };
  if (after === "context") continuing = undefined;
  journal.record({ type: "asked", ...place, tree, heard: messages.length, acts: canAct(role) || undefined });

  return withinTurnTime(run, async (signal) => {
    const speaker = { key, agent: role.agent, model: modelFor(run, role.agent), cwd: run.root };
    const exchange = (said: Pick<AgentRequest, "prompt" | "continuing">): Promise<Turn> =>
      run.agent({ ...speaker, ...said, observe: observer(run, key), permit: permitter(run, key) }, signal);
    const turn = await exchange({ prompt, continuing });
    const first = read(turn);
    if (!("fault" in first)) return first;

    requireTokens(run);
    const repair = repairPrompt(start, request, first.fault);
    const again = { conversation: turn.conversation, prompt: repair };
    const repaired = read(await exchange({ prompt: `${prompt}\n${repair}`, continuing: again }));
    // A repair is often the bare block, and the reasoning is in the first reply.
    const text = "answer" in repaired && `${splitReply(turn.text).prose}\n\n${repaired.answer.text}`.trim();
    return "answer" in repaired && text ? { answer: { ...repaired.answer, text } } : repaired;
  });
}

function observer(run: Run, key: string): AgentRequest["observe"] {
  const { journal, ui, root } = run;
  return (event) => {
    if (event.type === "opened" || event.type === "spent" || event.type === "delayed")
      journal.record({ ...event, key });
    if (event.type === "estimate") requireTokens(run, event.tokens);
    if (event.type === "tool-started") {
      ui.onActivity(key, event.title);
      const paths = event.paths?.map((path) => withSlashes(relative(root, resolve(root, path))));
      if (event.action)
        journal.record({ ...event, key, paths, action: abridge(event.action, MAX_ACTION_LENGTH) });
    }
    if (event.type === "tool-finished" && journal.state.turns.get(key)?.actions.has(event.id))
      journal.record({ ...event, key, output: abridge(event.output, MAX_ACTION_LENGTH) });
  };
}

/** Words other than a plain answer refuse the tool, and are an instruction to the team. */
function permitter({ ui, journal }: Run, key: string): AgentRequest["permit"] {
  if (!ui.ask) return undefined;
  return async ({ title, detail }, signal) => {
    const question = { kind: "permission", id: key, text: title, detail, choices: PERMISSIONS } as const;
    const words = (await ui.ask?.(question, signal)) || "no";
    const permission = PERMISSIONS.find((each) => each === words);
    if (!permission) journal.record({ type: "said", text: words, about: shorten(oneLine(detail), 200), key });
    return permission ?? { words };
  };
}
