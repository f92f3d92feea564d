import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parseYaml } from "../../../src/platform/data-files.ts";
import { jsonSchemas } from "../../../src/setup/scaffold/pack.ts";
import { personalSchema } from "../../../src/teams/config.ts";
import { loadTeams, parseConfig } from "../../../src/teams/project.ts";

const page = readFileSync("docs/config.md", "utf8");
const triage = readFileSync("docs/triage.md", "utf8");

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
  const all = [...keys, ...Object.keys(personalSchema.shape)];
  expect(all.filter((key) => !new RegExp(`\`${key}\`|\\b${key}: `).test(page + triage))).toEqual([]);
});

test("the manual's personal config loads", () => {
  const [, [, text]] = page.matchAll(/```yaml\n(.*?)```/gs);
  expect(parseYaml("config.yaml", text, personalSchema).value.bell).toBe(60);
});

test("the triage policy that the manual calls the default is that", () => {
  expect(parseConfig(/```yaml\n(.*?)```/s.exec(triage)[1]).value.triage).toEqual(
    parseConfig("").value.triage,
  );
});
