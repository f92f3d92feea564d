import { expect, test } from "vitest";
import { tallyText } from "../../../src/cli/commands/eval.ts";
import { modelFailure } from "../../../src/copilot/model-failure.ts";
import { pairedInterval, tally } from "../../../src/eval/tally.ts";
import { isOutage } from "../../../src/eval/trial.ts";
import { mean } from "../../../src/platform/collections.ts";

const times = (length, make) => Array.from({ length }, (_, index) => make(index));

function seeded(seed) {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

// Each world has equally likely kinds of task: the chance that one side resolves it, and that the other does.
const WORLDS = {
  "two coins": { kinds: [[0.5, 0.5]] },
  "a clear gain": { kinds: [[0.8, 0.4]] },
  "mostly ties": { kinds: [[1, 0], ...times(9, () => [1, 1])] },
  "mostly wins": { kinds: [[1, 1], ...times(9, () => [1, 0])] },
  "a rare loss among small gains": { kinds: [[0, 1], ...times(9, () => [1, 0.8])], repeats: 5 },
  "repeats that always agree": { kinds: times(2, (side) => [side, 1 - side]), repeats: 5 },
};

function simulate({ kinds, repeats = 1 }, tasks, random) {
  return times(1500, () =>
    pairedInterval(
      times(tasks, () => {
        const [one, other] = kinds[Math.floor(random() * kinds.length)];
        return mean(times(repeats, () => Number(random() < one) - Number(random() < other)));
      }),
    ),
  );
}

test.each(Object.entries(WORLDS))("the interval covers the true difference: %s", (_name, world) => {
  const truth = mean(world.kinds.map(([one, other]) => one - other));
  const random = seeded(20261226);
  for (const tasks of [1, 2, 3, 5, 8, 12, 20, 40]) {
    const covered = simulate(world, tasks, random).map(({ low, high }) => +(low <= truth && truth <= high));
    expect(mean(covered), `${tasks} tasks`).toBeGreaterThan(0.93);
  }
});

test("it is narrow enough to find a gain of 10 points in 200 tasks", () => {
  const kinds = [[0, 1], ...times(3, () => [1, 0]), ...times(16, () => [1, 1])];
  expect(mean(simulate({ kinds }, 200, seeded(7)).map(({ low }) => +(low > 0)))).toBeGreaterThan(0.85);
});

const spent = { inputTokens: 90, outputTokens: 10, cachedTokens: 0, elapsedMs: 2000 };
const results = (tasks, repeats, resolves) =>
  times(tasks, (task) =>
    times(repeats, (repeat) =>
      ["a", "b"].map((pattern) => ({
        ...{ task: `t${task}`, pattern, repeat: repeat + 1 },
        score: { ...spent, status: "passed", resolved: resolves(pattern, task, repeat) },
      })),
    ),
  ).flat(2);

test("repeats do not count as more tasks", () => {
  const [once, often] = [1, 20].map((repeats) =>
    tally(
      ["a", "b"],
      results(5, repeats, (name) => name === "b"),
    ),
  );
  expect(often.comparisons).toEqual(once.comparisons);
  expect(often.results[1]).toMatchObject({ tasks: 5, resolved: 5, runs: 100, tokensPerResolved: 100 });
  expect(tallyText(often)).toContain("5 tasks are too few to tell");
});

test("a run with no score takes the other side of its pair along", () => {
  const all = results(2, 2, (_name, _task, repeat) => repeat === 0);
  all[1] = { ...all[1], score: undefined, leftOut: "The provider failed." };
  const report = tally(["a", "b"], all);
  const each = { tasks: 2, runs: 3, resolved: 0.5, falsePasses: 1.5, tokensPerResolved: 300 };
  expect(report.results).toMatchObject([each, each]);
  expect(tallyText(report)).toContain("t0: The provider failed.");
});

test("the table names a winner or a tie only when the interval does", () => {
  const text = (tasks, resolves) => tallyText(tally(["a", "b"], results(tasks, 1, resolves)));
  expect(text(12, (name) => name === "a")).toMatch(/b against a: -100 points .*\n {2}a resolves more/);
  expect(text(12, () => true)).toContain("too few to tell");
  expect(text(200, () => true)).toContain("within 5 points");
});

test("a full context or a reply that is too long is the team's failure, and no outage", () => {
  const said = ["Error: 503", "Error: 429", "Error: 401", "context length exceeded", "max_tokens"];
  expect(said.map((each) => isOutage(modelFailure("solo-developer", each)))).toEqual([
    true,
    true,
    true,
    false,
    false,
  ]);
});
