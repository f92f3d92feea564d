import { expect, test } from "vitest";
import { roleModel } from "../../../src/teams/overrides.ts";
import { loadOwn, patternText, refusal } from "../../support/patterns.ts";

const LOOPS = patternText("a: { max: 3 }\nb: { max: 2, next: { ok: done, again: a } }");

test.each([
  ["5", [5, 4]],
  ["1", [1, 1]],
  ["{ b: 7 }", [3, 7]],
])("the limit %s gives the steps a max of %j", (limit, expected) => {
  const { catalog } = loadOwn({ p: LOOPS }, `limits: { p: ${limit} }`);
  expect(catalog.get("p").steps.map(({ max }) => max)).toEqual(expected);
});

test("a model for one agent beats one for a role, which beats the pattern's", () => {
  const p = LOOPS.replaceAll("[read]", "[read], model: own");
  const models = (config) => {
    const teams = loadOwn({ p }, config);
    return teams.catalog.get("p").roles.map((role) => roleModel(teams.config, role));
  };
  expect(models("models: { a: role }")).toEqual(["role", "own"]);
  expect(models("models: { p-a: agent, a: role }")).toEqual(["agent", "own"]);
});

test("a setting may name a built-in that is not installed", () => {
  expect([...loadOwn({}, "patterns: [handoff]\nlimits: { magentic: 4 }").catalog.keys()]).toEqual([
    "handoff",
  ]);
});

test.each([
  ["models: { critik: m }", 'Unknown role "critik". Did you mean "critic"?'],
  ["limits: { debate: 2 }", 'Unknown pattern "debate". Did you mean "debate_critic"?'],
  ["limits: { magentic: { plna: 2 } }", 'Unknown step with a max "plna". Did you mean "plan"?'],
  ["limits: { concurrent: 2 }", '"concurrent" has no loop to limit. Remove this line.'],
  ["patterns: [handof]", 'Unknown pattern "handof". Did you mean "handoff"?'],
])("%s is refused with its line and fix", (line, words) => {
  expect(refusal(() => loadOwn({}, `version: 1\n${line}`))).toEqual([
    `agent-patterns/config.yaml:2: ${words}`,
  ]);
});
