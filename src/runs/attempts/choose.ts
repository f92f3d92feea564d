import { existsSync, rmSync } from "node:fs";
import { Checkout } from "../../git/checkout.ts";
import { openRepo } from "../../git/repo.ts";
import { removeWorktree } from "../../git/worktree.ts";
import { prepareLaunch } from "../../hosts/launch.ts";
import type { AttemptResult, JournalEvent } from "../../journal/events.ts";
import { type Journal, readEvents } from "../../journal/journal.ts";
import { isFinished } from "../../journal/store.ts";
import { RUN_VARIABLE } from "../../journal/variable.ts";
import { withCleanup } from "../../platform/cleanup.ts";
import { allFinished } from "../../platform/waiting.ts";
import { endingOf, type RunEnding, type StoppedRun } from "../finish.ts";
import { type ClaimedRun, withFiles, withHost } from "../launch.ts";
import type { Runtime } from "../runtime.ts";
import { attemptJournals, driveAttempt } from "./attempt.ts";
import { compareAttempts } from "./compare.ts";

type Stopped = { run: StoppedRun; ending: RunEnding };

/** Runs the attempts side by side, and makes the best one the run's own work. Gives the stop if that comes first. */
export async function chooseAttempt(claimed: ClaimedRun, runtime: Runtime): Promise<Stopped | undefined> {
  const { journal } = claimed;
  const all = attemptJournals(journal, runtime.env);
  const failure = await allFinished(all.map((_, index) => driveAttempt(claimed, all, index, runtime))).then(
    () => undefined,
    endingOf,
  );
  journal.record({ type: "attempted", results: all.map((attempt) => resultOf(attempt, false)) });
  const ending = failure ?? sharedStop(all);
  if (ending) return { run: withFiles(claimed), ending };

  let [winner, ...others] = bestOf(all);
  if (winner && others.length > 0 && winner.state.stop?.status === "passed") {
    const rivals = [winner, ...others];
    const compared = await withCleanup((defer) => {
      // A guard serves one launch, and the run's own is still to come.
      const env = { ...runtime.env, [RUN_VARIABLE]: journal.folder };
      const guard = prepareLaunch(runtime.host, claimed.start.origin, env, defer, claimed.start.ghAllow);
      return withHost({ ...claimed, guard }, runtime, async (run) => {
        winner = await compareAttempts(run, rivals);
        return { status: "passed" };
      });
    });
    if (compared.ending.status !== "passed") return compared;
  }
  if (winner) adopt(journal, winner, all);
  return undefined;
}

/** An attempt that failed or waits holds the run up only if no other has passed. A budget or a signal stops them all. */
function sharedStop(all: Journal[]): RunEnding | undefined {
  const stops = all.flatMap(({ state }) => state.stop ?? []);
  const hasPass = stops.some(({ status }) => status === "passed");
  const order = ["interrupted", "budget", ...(hasPass ? [] : ["waiting", "failed"])];
  const stop = order.map((status) => stops.find((each) => each.status === status)).find(Boolean);
  return (
    stop && {
      status: stop.status,
      reason: stop.reason,
      hint: stop.hint,
      subject: stop.subject,
      question: stop.question,
    }
  );
}

/** The attempts that code cannot tell apart, less those with the same files as another. */
function bestOf(all: Journal[]): Journal[] {
  const rank = ({ state: { stop } }: Journal): number => {
    const { checks = [], concerns = [], proven } = stop?.evidence ?? {};
    // In order of weight. A proof is worth little beside a concern, such as a test that was weakened.
    const merits = [
      stop?.status === "passed",
      checks.length > 0 && checks.every(({ after }) => after === 0),
      Boolean(stop?.files.length),
      concerns.length === 0,
      proven === true,
    ];
    return merits.reduce((sum, merit) => 2 * sum + Number(merit), 0);
  };
  const finished = all.filter(({ state }) => isFinished(state.stop?.status));
  const top = Math.max(...finished.map(rank));
  const best = finished.filter((attempt) => rank(attempt) === top);
  return best.filter(
    (attempt, index) =>
      best.findIndex(({ state }) => state.stop?.tree === attempt.state.stop?.tree) === index,
  );
}

/** The winner's turns and worktree become the run's. The others' files stay within reach until `runs clean`. */
function adopt(journal: Journal, winner: Journal, all: Journal[]): void {
  const { start } = winner.state;
  if (!start) return;
  const isKnown = (event: JournalEvent): boolean =>
    event.type === "said" && journal.state.messages.some(({ text }) => text === event.text);
  const events = readEvents(winner.folder).filter(
    (event) => !["started", "driven", "stopped"].includes(event.type) && !isKnown(event),
  );
  const results = all.map((attempt) => resultOf(attempt, attempt === winner));
  const { listener } = journal;
  // The person has watched these happen.
  journal.listener = undefined;
  journal.recordPast([
    ...events.map((event) => ({ ...event, past: true })),
    { type: "attempted", at: Date.now(), results, adopted: start.workspace },
  ]);
  journal.listener = listener;

  for (const { folder, state } of all.filter((attempt) => attempt !== winner)) {
    const { start: lost, files } = state;
    if (!lost || !existsSync(lost.workspace.root)) continue;
    removeWorktree(openRepo(lost.origin), lost.workspace.root);
    const checkout = new Checkout({ ...lost, workspace: { root: lost.origin } }, folder);
    for (const branch of [lost.workspace.branch, files.committed?.branch])
      if (branch) checkout.setBranch(branch, undefined);
    rmSync(`${folder}/snapshots`, { recursive: true, force: true });
  }
}

function resultOf({ state: { stop, usage, turns } }: Journal, isTaken: boolean): AttemptResult {
  const status = stop?.status ?? "failed";
  return {
    status,
    taken: isTaken,
    usage,
    turns: turns.size,
    tree: stop?.tree,
    proven: stop?.evidence?.proven ?? null,
    concerns: stop?.evidence?.concerns ?? [],
  };
}
