import { parseReply } from "../engine/turns/parse-reply.ts";
import { vetoText, withVetoes } from "../engine/turns/vetoes.ts";
import type { RunUi } from "../engine/ui.ts";
import { changedFiles } from "../git/patches.ts";
import { changedPaths } from "../git/trees.ts";
import { type Account, accountOf } from "../hosts/copilot/account.ts";
import { progressOf } from "../hosts/copilot/limits/ending.ts";
import { type Setup, transcriptsOf } from "../hosts/copilot/limits/tally.ts";
import type { RunStart } from "../journal/events.ts";
import { startedAt } from "../journal/folders.ts";
import type { NewEvent } from "../journal/journal.ts";
import type { StoredRun } from "../journal/store.ts";
import { compile } from "../patterns/compile.ts";
import { allSteps, patternNamed, patternsUnder, rolesUnder, SCRIBE } from "../patterns/pattern.ts";
import { messageOf } from "../platform/errors.ts";
import { recordStop } from "../runs/finish.ts";
import { describeDrafts } from "./drafts.ts";
import { evidenceKey, findingsOfWork, vetoesOf } from "./evidence.ts";
import { journalSession, type Session, treeOfSession } from "./session.ts";

/** Makes a run of what the session has done so far. With no `ui`, no check is started. Undefined if it has done nothing. */
export async function endSession(
  session: Session,
  setup: Setup,
  ui: Pick<RunUi, "signal" | "onActivity"> | undefined,
  env: NodeJS.ProcessEnv,
): Promise<StoredRun | undefined> {
  const { journal, store } = session;
  const account = accountOf(transcriptsOf(setup), startedAt(session.start.id));
  const closers = [setup.finalRole?.agent, SCRIBE.agent];
  const replies = account.replies.filter(({ agent }) => setup.roles[agent] && !closers.includes(agent));
  const baseline = session.start.workspace?.baseline;
  if (replies.length === 0 && !journal.state.start && (!baseline || treeOfSession(session) === baseline))
    return undefined;

  journalSession(session, account.request);
  const { start } = session;
  journal.record(...turnEvents(start, account).filter((event) => !journal.state.turns.has(event.key)));
  const failure = ui && (await findingsOfWork(session, ui, env).then(() => undefined, messageOf));
  const tree = baseline && treeOfSession(session);
  const files = baseline && tree ? changedFiles(store, baseline, tree) : [];
  const gathered = journal.state.checks.evidence;
  // A team that changed nothing may have reviewed the person's change.
  const evidence =
    baseline && tree && files.length > 0
      ? gathered.get(evidenceKey(baseline, tree))
      : [...gathered.values()].at(-1);
  // The team wrote in the person's files at once.
  if (baseline && tree) {
    const inPlace = { from: baseline, paths: changedPaths(store, baseline, tree) };
    journal.record({ type: "applied", tree, inPlace });
  }

  const vetoes = evidence && files.length > 0 ? vetoesOf(session, evidence) : [];
  const verdict = [...journal.state.turns.values()].findLast(({ answer }) => answer?.passes !== undefined);
  const isUnchecked = !evidence || (!session.isTrusted && start.verify.length > 0);
  const reason =
    (vetoes.length > 0 && `The work is in your files, and does not pass. ${vetoText(vetoes)}`) ||
    (files.length > 0 &&
      isUnchecked &&
      `The work is in your files, and was not checked. ${failure ?? "To check it: agent-patterns check"}`) ||
    (verdict?.answer?.passes === false &&
      `The last verdict of ${verdict.role} was ${verdict.answer.choice}.`) ||
    (progressOf(setup, replies) !== "ended" && "The lead stopped before the team's last step.") ||
    undefined;
  const status = reason ? "unresolved" : "passed";
  await describeDrafts(session, { status, reason }, ui, env);
  recordStop(session, { status, reason, answer: account.leadSaid, evidence, files, tree });
  return { journal, start, status };
}

type TurnEvent = Extract<NewEvent, { type: "asked" | "answered" | "spent" }>;

/** The replies of the team's roles, as the turns of a run. All tokens go to the last, since Copilot gives only a total. */
function turnEvents({ specs, pattern }: RunStart, { replies, usage }: Account): TurnEvent[] {
  const catalog = compile(specs);
  const root = patternNamed(catalog, pattern);
  const steps = patternsUnder(catalog, root).flatMap((each) =>
    allSteps(each.steps).filter((step) => step.kind === "ask"),
  );
  const roles = rolesUnder(catalog, root);
  const events = replies.flatMap(({ agent, text }, index): TurnEvent[] => {
    const role = roles.find((each) => each.agent === agent);
    if (!role) return [];
    const step = steps.find((each) => each.roles.includes(role));
    const round = replies.slice(0, index + 1).filter((reply) => reply.agent === agent).length;
    const key = `${agent}#${round}`;
    const parsed = step && parseReply(text, step, role);
    const answer =
      step && parsed && "answer" in parsed ? withVetoes(parsed.answer, step, role, []) : { text, vetoes: [] };
    const isVerdict = step?.judges || step?.choices.has("pass");
    return [
      { type: "asked", key, entry: key, role: role.name, agent, step: step?.name ?? "finally", round },
      {
        type: "answered",
        key,
        ...answer,
        passes: isVerdict && "passes" in answer ? answer.passes : undefined,
      },
    ];
  });
  const key = events.at(-1)?.key;
  return key && usage ? [...events, { type: "spent", key, usage }] : events;
}
