import fc from "fast-check";
import { expect, test } from "vitest";
import { checkFlow } from "../../../src/teams/patterns/check.ts";
import { compile } from "../../../src/teams/patterns/compile.ts";
import { maxCalls, maxEntries, turnBound } from "../../../src/teams/patterns/flow.ts";
import { loadTeams } from "../../../src/teams/project.ts";

const { catalog } = loadTeams(undefined, "");

test.each([
  ["debate_critic", 3 * 4 + 1],
  ["code_generation", 1 + 3 * 2 + 1],
  ["planner_executor", 3 * (1 + 5 * 2) + 1],
  ["orchestrator", 1 + 3 * (1 + 5 * 2) + 1],
])("with five tasks, %s takes at most %i turns", (name, turns) => {
  expect(turnBound(catalog, catalog.get(name), 5)).toBe(turns);
});

test("a role under each has no fixed number of calls", () => {
  const calls = maxCalls(catalog, catalog.get("planner_executor").steps);
  expect(Object.fromEntries([...calls].map(([role, times]) => [role.name, times]))).toEqual({
    planner: 3,
    executor: Number.POSITIVE_INFINITY,
    validator: Number.POSITIVE_INFINITY,
  });
});

const target = fc.constantFrom("a", "b", "c", "done", "unresolved");
const step = fc.record({
  ask: fc.constant("role"),
  next: fc.record({ x: target, y: target }),
  max: fc.option(fc.integer({ min: 1, max: 2 }), { nil: undefined, freq: 3 }),
  else: target,
});

/** Every walk that the choices allow, as the steps entered. It overflows the stack on an endless loop. */
function walks(steps, name = "a", entered = []) {
  const step = steps[name];
  if (!step) return [entered];
  if (entered.filter((other) => other === name).length === step.max) return walks(steps, step.else, entered);
  return [...new Set(Object.values(step.next))].flatMap((next) => walks(steps, next, [...entered, name]));
}

test("every walk of a pattern that loads ends, and stays within the bounds", () => {
  const property = fc.property(fc.record({ a: step, b: step, c: step }), (steps) => {
    const compiled = compile([{ name: "p", description: "d", roles: { role: { tools: [] } }, steps }]);
    const pattern = compiled.get("p");
    fc.pre(checkFlow(pattern, compiled).length === 0);

    const all = walks(steps);
    expect(Math.max(...all.map((walk) => walk.length))).toBeLessThanOrEqual(turnBound(compiled, pattern, 0));
    for (const [{ name }, most] of maxEntries(pattern.steps)) {
      const entries = all.map((walk) => walk.filter((entered) => entered === name).length);
      expect(Math.max(...entries)).toBeLessThanOrEqual(most);
    }
  });
  fc.assert(property, { seed: 6, numRuns: 300 });
});
