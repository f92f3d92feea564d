import type { Repo } from "../../git/repo.ts";
import type { AttemptResult, JournalEvent } from "../../journal/events.ts";
import { type Journal, readEvents } from "../../journal/journal.ts";
import { isFinished } from "../../journal/store.ts";
import { allFinished } from "../../platform/waiting.ts";
import { removeCopy } from "../../workspace/private-copy.ts";
import { endingOf, type RunEnding } from "../finish.ts";
import { withHost } from "../host.ts";
import type { OpenRun } from "../open.ts";
import type { Runtime } from "../runtime.ts";
import { attemptJournals, driveAttempt } from "./attempt.ts";
import { compareAttempts } from "./compare.ts";

/** Runs the attempts side by side, and makes the best one the run's own work. Gives the stop if that comes first. */
export async function chooseAttempt(
  repo: Repo,
  run: OpenRun,
  runtime: Runtime,
): Promise<RunEnding | undefined> {
  const { journal } = run;
  const all = attemptJournals(journal, runtime.env);
  const failure = await allFinished(all.map((_, index) => driveAttempt(repo, run, all, index, runtime))).then(
    () => undefined,
    endingOf,
  );
  journal.record({ type: "attempted", results: all.map((attempt) => resultOf(attempt, false)) });
  const ending = failure ?? sharedStop(all);
  if (ending) return ending;

  let [winner, ...others] = bestOf(all);
  if (winner && others.length > 0 && winner.state.stop?.status === "passed") {
    const rivals = [winner, ...others];
    const compared = await withHost(run, runtime, async (hosted) => {
      winner = await compareAttempts(hosted, rivals);
      return { status: "passed" };
    });
    if (compared.status !== "passed") return compared;
  }
  if (winner) adopt(repo, journal, winner, all);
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

/** The winner's turns and copy become the run's. The others' trees stay in the store. */
function adopt(repo: Repo, journal: Journal, winner: Journal, all: Journal[]): void {
  const { start } = winner.state;
  if (!start) return;
  const isKnown = (event: JournalEvent): boolean =>
    event.type === "said" && journal.state.messages.some(({ text }) => text === event.text);
  const events = readEvents(winner.folder).filter(
    (event) => !["started", "driven", "stopped", "moved"].includes(event.type) && !isKnown(event),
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

  for (const { state } of all.filter((attempt) => attempt !== winner)) {
    const root = state.start?.workspace?.root;
    if (root) removeCopy(repo, root);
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
