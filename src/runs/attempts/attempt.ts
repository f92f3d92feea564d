import { join } from "node:path";
import { runEngine } from "../../engine/engine.ts";
import type { Repo } from "../../git/repo.ts";
import type { JournalEvent, RunStart } from "../../journal/events.ts";
import { type Journal, type NewEvent, openJournal } from "../../journal/journal.ts";
import { isFinished } from "../../journal/store.ts";
import { type Catalog, SCRIBE } from "../../patterns/pattern.ts";
import { withCleanup } from "../../platform/cleanup.ts";
import { branchFor } from "../../workspace/branch.ts";
import { copyPath } from "../../workspace/workspace.ts";
import { finish } from "../finish.ts";
import { withHost } from "../host.ts";
import type { OpenRun } from "../open.ts";
import { copiesOf, openRun } from "../open.ts";
import { type Replies, repliesAsEvents } from "../replies.ts";
import type { Runtime } from "../runtime.ts";
import { fromCommit } from "../starting-point.ts";

// An attempt is a run of its own inside the run's folder, with its own journal, copy and host.

export function attemptJournals({ folder, state }: Journal, env: NodeJS.ProcessEnv): Journal[] {
  return Array.from({ length: state.start?.attempts?.count ?? 0 }, (_, index) =>
    openJournal(join(folder, "attempts", String(index + 1)), env),
  );
}

/** The run's question is really its attempts', so each that waits with it gets the reply. */
export function replyToAttempts(
  run: Journal,
  catalog: Catalog,
  { answer, message }: Replies,
  env: NodeJS.ProcessEnv,
): void {
  const kind = run.state.stop?.question?.kind;
  if (run.state.attempts?.adopted || (kind !== "route" && kind !== "blocked")) return;
  for (const attempt of attemptJournals(run, env).filter(({ state }) => state.stop?.question?.kind === kind))
    attempt.record(...repliesAsEvents(attempt, catalog, { answer, message }, env));
}

/** Drives one attempt to its next stop. */
export async function driveAttempt(
  repo: Repo,
  parent: OpenRun,
  all: Journal[],
  index: number,
  runtime: Runtime,
): Promise<void> {
  const own = all[index];
  if (!own || isFinished(own.state.stop?.status)) return;
  const start = own.state.start
    ? { ...own.state.start, origin: parent.start.origin }
    : attemptStart(parent, index + 1, runtime);
  const ui = {
    ...runtime.ui,
    onEvent: (event: JournalEvent) => runtime.ui.onEvent(event, own),
    onActivity: (key: string, title: string) => runtime.ui.onActivity(key, title, index + 1),
  };
  const siblings = [parent.journal, ...all].filter((other) => other !== own).map(({ state }) => state);
  const opening = {
    journal: hearing(own, parent.journal),
    start,
    settings: parent.settings,
    owner: { journal: parent.journal, siblings },
  };
  own.listener = ui.onEvent;
  await withCleanup(async (defer) => {
    const run = openRun(repo, opening, { ...runtime, ui }, defer);
    finish(run, await withHost(run, { ...runtime, ui }, runEngine));
  });
}

function attemptStart(
  { start: { attempts, ...start }, store }: OpenRun,
  attempt: number,
  runtime: Runtime,
): RunStart {
  const id = `${start.id}-${attempt}`;
  const root = copyPath(copiesOf(store.repo, runtime), store.repo, id);
  const { workspace } = fromCommit(
    store,
    root,
    attempts?.commit ?? "HEAD",
    branchFor(id, attempts?.topic ?? ""),
  );
  // The Scribe speaks once, about the attempt that wins.
  const specs = start.specs.map((spec) =>
    spec.finally === SCRIBE.name ? { ...spec, finally: undefined } : spec,
  );
  return { ...start, id, attempt, specs, workspace };
}

/** The attempt's journal, which also takes in what the person says to the run. */
function hearing(own: Journal, parent: Journal): Journal {
  return {
    ...own,
    refresh() {
      parent.refresh();
      own.refresh();
      const unheard = parent.state.messages.filter(
        ({ text }) => !own.state.messages.some((heard) => heard.text === text),
      );
      own.record(...unheard.map((message): NewEvent => ({ type: "said", ...message })));
    },
  };
}
