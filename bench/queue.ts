import { now } from "../src/review/events.ts";
import { label, queueOf, reading } from "../test/support/triage.ts";

const STATES = ["pending", "approved", "applied", "approved", "dismissed"];

/** Two proposals for each issue, of which four in five have been decided. */
export function fillQueue(box, items) {
  const rationale =
    "The report gives steps that end in a stack trace, and says that the last release worked.";
  const readings = Array.from({ length: items / 2 }, (_, index) =>
    reading({ number: index + 1 }, [
      label("bug", "high", { rationale }),
      label("docs", "medium", { rationale }),
    ]),
  );
  const decisions = readings
    .flatMap(({ proposals }) => proposals)
    .flatMap(({ id }, index) => {
      const state = STATES[index % STATES.length];
      const settled = { type: "settled", id, at: now(), state };
      if (state === "pending") return [];
      return state === "dismissed" ? [settled] : [{ type: "started", id, at: now() }, settled];
    });
  queueOf(box).log.transact(() => [...readings, ...decisions]);
}
