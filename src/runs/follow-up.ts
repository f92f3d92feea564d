import { posix } from "node:path";
import { titleOf } from "../engine/title.ts";
import type { Repo } from "../git/repo.ts";
import { prepareLaunch } from "../hosts/launch.ts";
import type { Answer, RunStart, Settings } from "../journal/events.ts";
import { newRunId, runFolder } from "../journal/folders.ts";
import { type NewEvent, openJournal } from "../journal/journal.ts";
import type { RunState } from "../journal/state.ts";
import { claimRun, lineageOf, type StoredRun } from "../journal/store.ts";
import { RUN_VARIABLE } from "../journal/variable.ts";
import { compile } from "../patterns/compile.ts";
import { patternNamed } from "../patterns/pattern.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { slug } from "../platform/text.ts";
import { authorizer } from "./authorize.ts";
import { drive } from "./drive.ts";
import { type Handover, planHandover } from "./handover.ts";
import { followHead } from "./reopen.ts";
import { lastObjections } from "./report/summary.ts";
import { DEFAULT_SETTINGS } from "./request.ts";
import type { Runtime } from "./runtime.ts";

/** Continues a finished run in a new one, on the same files, branch and draft, with fresh limits. */
export function startFollowUp(
  repo: Repo,
  parent: StoredRun,
  text: string,
  changed: Partial<Settings>,
  runtime: Runtime,
): Promise<StoredRun> {
  const { env, host, ui } = runtime;
  const { state } = parent.journal;
  const { origin, pattern, specs, ghAllow } = parent.start;
  const catalog = compile(specs);
  const settings = { ...DEFAULT_SETTINGS, ...state.settings, title: undefined, ...changed };
  return withCleanup(async (defer) => {
    // So that two follow-ups never share its files.
    defer(claimRun(parent.journal.folder));
    const id = newRunId();
    const folder = runFolder(repo, id);
    const topic = slug(parent.journal.redact(text)) || pattern;
    const record = posix.join(posix.dirname(parent.start.record), `${id}-${topic}.md`);
    const { isInPlace, takeOver } = planHandover(lineageOf(repo, parent, env), { id, folder, record });
    const sharedRoot = isInPlace ? origin : undefined;
    const authorize = authorizer(runtime, { catalog, settings, sharedRoot }, defer);
    authorize(patternNamed(catalog, pattern));
    const guard = prepareLaunch(host, origin, { ...env, [RUN_VARIABLE]: folder }, defer, ghAllow);

    const handover = takeOver();
    const start = { ...followUpStart(parent, handover), id, record };
    defer(claimRun(folder));
    const journal = openJournal(folder, env);
    journal.listener = (event) => ui.onEvent(event, journal);
    const messages = [...state.messages, { text }].map((message): NewEvent => ({ type: "said", ...message }));
    journal.record(
      { type: "started", ...start },
      { ...settings, type: "driven", secrets: [...state.secrets] },
      ...messages,
      ...handover.events,
    );
    followHead(start, journal);
    return drive({ journal, start, settings, catalog, guard, authorize }, runtime);
  });
}

function followUpStart(
  { start, journal, status }: StoredRun,
  { workspace, tree, work, isDiscarded, passedElsewhere }: Handover,
): RunStart {
  const { stop } = journal.state;
  const objections = status === "unresolved" && lastObjections(journal.state);
  const plan = [...journal.state.turns.values()].findLast(({ answer }) => answer?.tasks)?.answer?.tasks;
  const earlier = [
    ...(plan ? [{ from: `run ${start.id}: its tasks`, text: JSON.stringify(plan) }] : []),
    {
      from: `run ${start.id}: what was done`,
      text: [
        `${status}. ${stop?.reason ?? ""}`.trim(),
        stop?.answer,
        stop?.files.map(({ path }) => path).join("\n"),
      ]
        .filter(Boolean)
        .join("\n\n"),
    },
    ...(objections
      ? [{ from: `run ${start.id}: the last objections, by ${objections.role}`, text: objections.text }]
      : []),
  ];
  return {
    ...start,
    plan: false,
    attempts: undefined,
    workspace,
    // The person may have committed the change under review since.
    reviewBase: start.reviewBase ?? (workspace.baseline ? undefined : workspace.head),
    material: [...(start.material ?? []), ...earlier],
    subject: work ? titleOf(journal) : start.subject,
    parent: {
      id: start.id,
      passed: status === "passed",
      tree,
      work,
      isDiscarded,
      passedElsewhere,
      answers: standingAnswers(start, journal.state),
    },
  };
}

/** The routing and the design that led to an author's work. A list of tasks does not stand, since those have been done. */
function standingAnswers(start: RunStart, { turns }: RunState): Record<string, Answer> {
  const all = [...turns.values()];
  const opening = all.slice(
    0,
    Math.max(
      0,
      all.findIndex(({ acts, answer }) => acts || answer?.tasks),
    ),
  );
  const entries = opening.flatMap(({ key, answer, told }) => {
    // A revised design takes the place of the first, and a person's choice that of an unsure router.
    const place = key.replace(/\/(again|revised)#\d+/g, "");
    return answer ? [[place, answer.choice === "unsure" ? { ...answer, choice: told } : answer]] : [];
  });
  return { ...start.parent?.answers, ...Object.fromEntries(entries) };
}
