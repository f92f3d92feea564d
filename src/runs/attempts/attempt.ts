import { existsSync } from "node:fs";
import { join } from "node:path";
import { runEngine } from "../../engine/engine.ts";
import { openRepo } from "../../git/repo.ts";
import { branchFor } from "../../git/workspace.ts";
import { createWorktree } from "../../git/worktree.ts";
import { refuseStash } from "../../guard/shims.ts";
import { prepareLaunch } from "../../hosts/launch.ts";
import type { RunStart } from "../../journal/events.ts";
import { journalPath } from "../../journal/folders.ts";
import { type Journal, type NewEvent, openJournal } from "../../journal/journal.ts";
import { isFinished } from "../../journal/store.ts";
import { RUN_VARIABLE } from "../../journal/variable.ts";
import { compile } from "../../patterns/compile.ts";
import { type Catalog, SCRIBE } from "../../patterns/pattern.ts";
import { withCleanup } from "../../platform/cleanup.ts";
import { finish } from "../finish.ts";
import { type ClaimedRun, withHost } from "../launch.ts";
import { reopenFiles } from "../reopen.ts";
import { type Replies, repliesAsEvents } from "../replies.ts";
import type { Runtime } from "../runtime.ts";

// An attempt is a run of its own inside the run's folder, with its own journal, worktree and host.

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
  parent: ClaimedRun,
  all: Journal[],
  index: number,
  runtime: Runtime,
): Promise<void> {
  const own = all[index];
  if (!own || isFinished(own.state.stop?.status)) return;
  const { settings, authorize } = parent;
  const isNew = !existsSync(journalPath(own.folder)) || !own.state.start;
  const start = own.state.start ?? attemptStart(parent.start, index + 1);
  const events = isNew ? [] : reopenFiles(start, own);
  const journal = hearing(own, parent.journal);

  await withCleanup(async (defer) => {
    // With the run's own folder, so that `once` holds across all attempts.
    const env = { ...runtime.env, [RUN_VARIABLE]: parent.journal.folder };
    const guard = prepareLaunch(runtime.host, start.workspace.root, env, defer, start.ghAllow);
    refuseStash(guard.folder, start.workspace.root, runtime.env);
    const ui = {
      ...runtime.ui,
      onActivity: (key: string, title: string) => runtime.ui.onActivity(key, title, index + 1),
    };
    own.listener = (event) => ui.onEvent(event, own);
    journal.record(
      ...(isNew ? [{ type: "started" as const, ...start }] : []),
      { ...settings, type: "driven" },
      ...events,
    );
    const siblings = [parent.journal, ...all].filter((other) => other !== own).map(({ state }) => state);
    const claimed = { journal, start, settings, guard, authorize, siblings, catalog: compile(start.specs) };
    const { run, ending } = await withHost(claimed, { ...runtime, ui }, runEngine);
    finish(run, ending);
  });
}

function attemptStart({ attempts, ...start }: RunStart, attempt: number): RunStart {
  const id = `${start.id}-${attempt}`;
  const workspace = createWorktree(
    openRepo(start.origin),
    branchFor(id, attempts?.topic ?? ""),
    attempts?.commit ?? "HEAD",
    start.copy ?? [],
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
