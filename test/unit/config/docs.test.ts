import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { jsonSchemas } from "../../../src/config/json-schemas.ts";
import { loadTeams } from "../../../src/config/project.ts";

const page = readFileSync("docs/config.md", "utf8");

test("the manual's config loads", () => {
  const { catalog } = loadTeams(undefined, /```yaml\n(.*?)```/s.exec(page)[1]);
  expect(catalog.get("code_generation").steps[1].max).toBe(2);
});

test("the manual has every key of the config", () => {
  const keys = [];
  JSON.parse(jsonSchemas().get("config.schema.json"), (key, value) => {
    if (key === "properties") keys.push(...Object.keys(value));
    return value;
  });
  expect(keys).toContain("authors");
  expect(keys.filter((key) => !page.includes(`\`${key}\``))).toEqual([]);
});
