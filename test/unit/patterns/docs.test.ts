import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { jsonSchemas, PATTERN_SCHEMA_FILE } from "../../../src/setup/scaffold/pack.ts";
import { turnBound } from "../../../src/teams/patterns/flow.ts";
import { loadOwn } from "../../support/patterns.ts";

const page = readFileSync("docs/own-patterns.md", "utf8");

test("the manual's patterns load, and its manager picks the speaker under a cap", () => {
  const blocks = [...page.matchAll(/```yaml\n(name: (\w+)\n.*?)```/gs)];
  const { catalog } = loadOwn(Object.fromEntries(blocks.map(([, text, name]) => [name, text])));
  const chat = catalog.get("managed_chat");
  expect([...catalog.keys()]).toEqual(["managed_chat", "release_check"]);
  expect([...chat.steps[0].choices.values()]).toEqual(["planner", "analyst", "done"]);
  expect(turnBound(catalog, chat, 0)).toBe(8 * 2 + 1);
});

test("the manual has every word of the vocabulary", () => {
  const words = [];
  JSON.parse(jsonSchemas().get(PATTERN_SCHEMA_FILE), (key, value) => {
    if (key === "properties") words.push(...Object.keys(value));
    return value;
  });
  expect(words).toContain("idempotent");
  expect(words.filter((word) => !page.includes(`\`${word}\``))).toEqual([]);
});
