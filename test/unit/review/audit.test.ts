import fc from "fast-check";
import { expect, test } from "vitest";
import { now } from "../../../src/review/events.ts";
import { calibrate, wilson } from "../../../src/review/issues/audit.ts";
import { Queue } from "../../../src/review/queue.ts";
import { triageSchema } from "../../../src/teams/config.ts";
import { scratchFolder } from "../../support/sandbox.ts";
import { proposal, reading } from "../../support/triage.ts";

test("each end of Wilson's interval is the rate from which the outcome lies 1.96 deviations away", () => {
  const outcomes = fc.tuple(fc.integer({ min: 1, max: 5000 }), fc.integer({ min: 1, max: 5000 }));
  fc.assert(
    fc.property(outcomes, ([right, wrong]) => {
      const trials = right + wrong;
      const deviations = (rate) => (right / trials - rate) / Math.sqrt((rate * (1 - rate)) / trials);
      expect(wilson(right, trials).map(deviations)).toEqual([
        expect.closeTo(1.96, 3),
        expect.closeTo(-1.96, 3),
      ]);
    }),
    { seed: 1 },
  );
  expect([wilson(0, 0), wilson(10, 10)]).toEqual([
    [0, 1],
    [expect.closeTo(0.7225, 4), 1],
  ]);
});

test.each([
  ["add_label", "medium", { approved: 300, dismissed: 2 }, "loosen"],
  ["set_type", "high", { approved: 200 }, "loosen"],
  ["add_label", "medium", { approved: 199 }, null],
  ["add_label", "medium", { approved: 20, applied: 500, pending: 500 }, null],
  ["add_label", "medium", { approved: 288, reverted: 12 }, null],
  ["add_label", "low", { approved: 300 }, null],
  ["add_label", "high", { approved: 300 }, null],
  ["close_issue", "high", { approved: 300 }, null],
  ["add_label", "high", { approved: 160, undone: 40 }, "tighten"],
])("%s at %s confidence with %j: the advice is %s", (action, confidence, counts, advice) => {
  const states = Object.entries(counts).flatMap(([state, count]) => Array(count).fill(state));
  const queue = new Queue(scratchFolder());
  queue.log.append(
    ...states.flatMap((state, index) => {
      const read = reading({ number: index + 1 }, [proposal(action, "x", confidence)]);
      return [read, { type: "settled", id: read.proposals[0].id, at: now(), state }];
    }),
  );
  expect(calibrate(queue, triageSchema.parse({}).apply).rows).toMatchObject([{ advice }]);
});
