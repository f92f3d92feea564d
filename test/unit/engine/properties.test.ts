import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { KEY_VARIABLE } from "../../../src/engine/effects.ts";
import { runEngine } from "../../../src/engine/engine.ts";
import { Journal } from "../../../src/engine/journal/journal.ts";
import { compile } from "../../../src/teams/patterns/compile.ts";
import { turnBound } from "../../../src/teams/patterns/flow.ts";
import { anyPatterns, anyReply, dice, FLOOR, MAX_TASKS } from "../../support/any-run.ts";
import { begunJournal, fakeRun } from "../../support/engine.ts";
import { scratchFolder } from "../../support/sandbox.ts";

const NONSENSE = [
  "pass",
  '```json\n{"choice":"PASSED"}\n```',
  '```json\n{"choice":"pass","scores":{"quality":11},"tasks":[]}\n```',
  '```json\n{"choice":"pass","scores":{"quality":9}}\n```\n```json\n{"choice":',
];

const ending = (run) =>
  run.then(
    ({ status }) => status,
    (error) => error.code ?? Promise.reject(error),
  );

test("any pattern with any replies ends, within its limits, and passes only on a real pass", async () => {
  const seen = new Set();
  const property = fc.asyncProperty(anyPatterns, fc.nat(), async (specs, seed) => {
    const roll = dice(seed);
    const journal = begunJournal(scratchFolder(), specs, { verify: ["test"] });
    const said = new Map();
    let [calls, editing, testsPass] = [0, 0, false];
    const run = fakeRun(journal, {
      async say({ key, agent, continuing }) {
        const edits = agent.endsWith("maker") ? 1 : 0;
        editing += edits;
        await new Promise(setImmediate);
        expect(editing).toBeLessThanOrEqual(1);
        editing -= edits;
        const nonsense = roll(continuing ? 3 : 12, key, calls++) === 0;
        said.set(key, nonsense ? undefined : { ...anyReply(roll, key).block, testsPass });
        return nonsense ? NONSENSE[roll(NONSENSE.length, key)] : anyReply(roll, key).text;
      },
      execute(command) {
        const ok = roll(6, command, calls++) > 0;
        if (command === "test") testsPass = ok;
        return ok ? 0 : 1;
      },
    });

    const status = await ending(runEngine(run));
    seen.add(status);
    const turns = [...journal.state.turns.values()];
    const catalog = compile(specs);
    expect(turns.length).toBeLessThanOrEqual(turnBound(catalog, catalog.get("outer"), MAX_TASKS));
    for (const { key, step, round } of turns) {
      const max = key.startsWith(`${step}#`) && key.split("#").length === 2 && specs[0].steps[step].max;
      if (max) expect(round).toBeLessThanOrEqual(max);
    }
    if (status !== "passed" && status !== "unresolved") return;

    expect(turns.filter(({ role }) => role === "scribe")).toEqual([turns.at(-1)]);
    const last = turns.at(-2).step === "gate" && said.get(turns.at(-2).key);
    const earned = last?.choice === "pass" && last.scores.quality >= FLOOR && last.testsPass;
    expect(status).toBe(earned ? "passed" : "unresolved");
  });
  await fc.assert(property, { seed: 3, numRuns: 150 });
  expect([...seen].sort()).toEqual(["invalid-reply", "passed", "step-failed", "unresolved"]);
});

/** The outside world of one run. It outlives the run's deaths, and honours keys only for idempotent steps. */
function outside(folder, seed) {
  const roll = dice(seed);
  const bookings = [];
  const answered = () => [...new Journal(folder).state.turns.values()].filter(({ answer }) => answer);
  function runOf(journal, breathe) {
    let entry;
    return fakeRun(journal, {
      async say({ key }) {
        breathe();
        expect(journal.state.turns.get(key).answer, "a finished turn was paid for again").toBeUndefined();
        for (let ticks = roll(3, key); ticks > 0; ticks--) await new Promise(setImmediate);
        return anyReply(roll, key).text;
      },
      onActivity: (key) => {
        entry = key;
      },
      execute(command, env) {
        if (command === "test") return roll(6, entry) ? 0 : 1;
        const { name, idempotent } = [...journal.state.effects.values()].find(({ result }) => !result);
        const key = env[KEY_VARIABLE];
        breathe();
        if (!idempotent || !bookings.some((booking) => booking.key === key)) bookings.push({ name, key });
        breathe();
        return idempotent && roll(4, name) === 0 ? 1 : 0;
      },
      ask: async ({ id }) => (bookings.some(({ name }) => name === id) ? "yes" : "no"),
    });
  }
  return {
    /** Drives the run, in a process that dies at its `life`th write or call. */
    async drive(life = Number.POSITIVE_INFINITY) {
      let left = life;
      const breathe = () => {
        if (--left <= 0) throw Object.assign(new Error("Killed."), { code: "killed" });
      };
      const journal = new Journal(folder);
      const { record } = journal;
      journal.record = (...events) => {
        breathe();
        record(...events);
      };
      return ending(runEngine(runOf(journal, breathe)));
    },
    result: () => ({
      turns: answered()
        .map(({ key, answer }) => `${key} ${answer.choice}`)
        .sort(),
      bookings: bookings.map(({ name }) => name),
    }),
  };
}

test("any pattern, killed again and again, ends with the turns and side effects of an unbroken run", async () => {
  let [deaths, booked] = [0, 0];
  const lives = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 4, maxLength: 12 });
  const property = fc.asyncProperty(anyPatterns, fc.nat(), lives, async (specs, seed, spans) => {
    const [unbroken, broken] = [0, 1].map(() => {
      const { folder } = begunJournal(join(scratchFolder(), "run"), specs, { verify: ["test"] });
      return outside(folder, seed);
    });
    const expected = await unbroken.drive();
    for (const life of spans) if ((await broken.drive(life)) === "killed") deaths++;

    expect(await broken.drive()).toBe(expected);
    expect(broken.result()).toEqual(unbroken.result());
    booked += broken.result().bookings.length;
  });
  await fc.assert(property, { seed: 4, numRuns: 60 });
  expect(Math.min(deaths, booked)).toBeGreaterThan(50);
});
