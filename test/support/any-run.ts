import { createHash } from "node:crypto";
import fc from "fast-check";
import { checkFlow, checkWords } from "../../src/teams/patterns/check.ts";
import { compile } from "../../src/teams/patterns/compile.ts";
import { withBlock } from "./script.ts";

export const FLOOR = 5;
export const MAX_TASKS = 3;

const roles = {
  reader: { tools: ["read"] },
  maker: { tools: ["edit"] },
  judge: { tools: ["read"], rubric: { quality: FLOOR } },
};

const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });

/** A step that leads to `below` or, by a choice or a spent `max`, to any of `targets`. */
function anyStep(below, targets, kinds) {
  const target = fc.constantFrom(...targets);
  const choosing = (other) =>
    fc.oneof(fc.constant(below), fc.record({ pass: fc.constant(below), [other]: target }));
  const work = {
    ask: fc.record({
      ask: fc.subarray(Object.keys(roles), { minLength: 1 }),
      verify: fc.boolean(),
      next: choosing("revise"),
    }),
    run: fc.record({ run: fc.constant("book"), idempotent: fc.boolean(), next: choosing("fail") }),
    use: fc.record({ use: fc.constant("inner"), next: choosing("fail") }),
    each: kinds.includes("each")
      ? fc.record({ each: fc.constant("plan"), steps: anySteps(["x", "y"], "done", targets, ["ask", "run"]) })
      : undefined,
  };
  const limit = fc.record({ max: fc.integer({ min: 1, max: 2 }), else: optional(fc.constant(below)) });
  return fc
    .tuple(fc.oneof(...kinds.map((kind) => work[kind])), fc.option(limit, { freq: 4 }))
    .map(([step, bound]) => ({ ...step, ...bound }));
}

function anySteps(names, after, outer, kinds) {
  const steps = names.map((name, at) => [name, anyStep(names[at + 1] ?? after, [...names, ...outer], kinds)]);
  return fc.record(Object.fromEntries(steps));
}

/** Two valid patterns that use the whole vocabulary. `outer` can reach `done` only by its last step's pass. */
export const anyPatterns = fc
  .record({
    inner: anySteps(["a", "b"], "done", ["unresolved"], ["ask", "run"]),
    outer: anySteps(["a", "b", "c"], "gate", ["plan", "unresolved"], ["ask", "run", "use", "each"]),
    retry: fc.constantFrom("plan", "a", "c", "unresolved"),
  })
  .map(({ inner, outer, retry }) => [
    {
      name: "outer",
      description: "Outer.",
      roles,
      steps: {
        plan: { ask: "reader", returns: "tasks", max: 2 },
        ...outer,
        gate: { ask: "judge", verify: true, max: 2, next: { pass: "done", revise: retry } },
      },
      finally: "scribe",
    },
    { name: "inner", description: "Inner.", roles, steps: inner, finally: "scribe" },
  ])
  .map((specs) => JSON.parse(JSON.stringify(specs)))
  .filter((specs) => {
    const catalog = compile(specs);
    return specs.every(
      (spec) => [...checkWords(spec), ...checkFlow(catalog.get(spec.name), catalog)].length === 0,
    );
  });

/** Dice that fall the same way for the same words, however often and in whatever order they are thrown. */
export function dice(seed) {
  return (sides, ...words) =>
    createHash("sha256")
      .update([seed, ...words].join("\n"))
      .digest()
      .readUInt32BE() % sides;
}

/** What a role says at `key`. Its prose always claims a pass. */
export function anyReply(roll, key) {
  const tasks = Array.from({ length: 1 + roll(MAX_TASKS, key, "tasks") }, (_, n) => ({
    id: `t${n}`,
    task: `Version ${roll(2, key, n)}`,
    after: n > 0 && roll(2, key, n, "after") ? [`t${n - 1}`] : [],
  }));
  const block = {
    choice: roll(5, key) ? "pass" : "revise",
    scores: { quality: 4 + roll(7, key, "score") },
    tasks,
  };
  return { block, text: withBlock("APPROVED. I pass this.", block) };
}
