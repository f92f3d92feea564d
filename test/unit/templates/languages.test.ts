import { readdirSync, readFileSync } from "node:fs";
import Mustache from "mustache";
import { expect, test } from "vitest";
import { template } from "../../../src/platform/templates.ts";
import { withFrontmatter } from "../../../src/teams/agents/agent-file.ts";
import { renderAgents } from "../../../src/teams/agents/render.ts";
import { patternFolders } from "../../../src/teams/patterns/load.ts";
import { loadTeams } from "../../../src/teams/project.ts";

const HANGUL = /\p{Script=Hangul}/u;
const PATTERNS = [...patternFolders().keys()];
const teamsIn = (language) => loadTeams(undefined, `language: ${language}`, PATTERNS);
const filesOf = (language) =>
  readdirSync(`templates/${language}`, { recursive: true })
    .filter((path) => path.endsWith(".md"))
    .sort();
const distinct = (words) => [...new Set(words)].sort();

/** Every variable and partial, with the sections around it. Word order and connectives are a language's own. */
function namesIn(tokens, language, within = "") {
  return tokens.flatMap(([kind, name, , , inner = []]) => {
    if (kind === "text") return [];
    if (kind === ">") return [`${within}>${name.replace(`${language}/`, "<language>/")}`];
    return [within + name, ...(Array.isArray(inner) ? namesIn(inner, language, `${within}${name}.`) : [])];
  });
}

/** What code or Copilot reads, and so cannot be translated. */
function literalsIn(text) {
  const found = text.replace(/```\w*/g, "").match(/`.+?`|"\w+":|<\/\w+>|^Role: .*/gm) ?? [];
  // A placeholder inside an example is prose.
  return distinct(found.map((literal) => literal.replace(/: ".*"/, ":")));
}

test("both languages have the same templates", () => {
  expect(filesOf("ko")).toEqual(filesOf("en"));
});

test.each(filesOf("en"))("%s has the same variables and literals in Korean", (file) => {
  const [english, korean] = ["en", "ko"].map((language) => template(`${language}/${file}`));
  expect(distinct(namesIn(Mustache.parse(korean), "ko"))).toEqual(
    distinct(namesIn(Mustache.parse(english), "en")),
  );
  expect(literalsIn(korean)).toEqual(literalsIn(english));
  expect(korean).toMatch(HANGUL);
});

test.each(PATTERNS)("every role of %s has a Korean prompt that names the same choices", (name) => {
  for (const role of teamsIn("ko").catalog.get(name).roles) {
    const [english, korean] = [".md", ".ko.md"].map((ending) =>
      readFileSync(`templates/patterns/${name}/${role.name}${ending}`, "utf8"),
    );
    expect(korean).toMatch(HANGUL);
    expect(literalsIn(korean), role.name).toEqual(literalsIn(english));
  }
});

test.each(["en", "ko"])("every agent in %s names its role and is short", (language) => {
  for (const agent of renderAgents(teamsIn(language))) {
    expect(agent.body.split("\n")).toContain(`Role: ${agent.name}`);
    // The orchestrator has the steps of every other pattern.
    const most = agent.name === "orchestrator" ? 12_000 : 8000;
    expect(withFrontmatter(agent).length, agent.name).toBeLessThan(most);
  }
});

test("no English sentence is left in a Korean agent", () => {
  for (const { name, data, body } of renderAgents(teamsIn("ko"))) {
    const prose = body.replace(/```.*?```/gs, "").replace(/`.*?`/g, "");
    expect(data.description, name).toMatch(HANGUL);
    expect(prose, name).not.toMatch(/(?:\b[a-z]+ ){4}/i);
  }
});

test.each([
  [
    "code_generation",
    "검사가 실패하거나 점수가 하나라도 기준(security 8, quality 8, design 8)에 못 미치면 `pass` 대신",
  ],
  ["sequential", "검사가 실패하면 `pass` 대신 `fail` 판정으로"],
])("the veto in the Korean lead of %s is a whole sentence", (name, sentence) => {
  expect(renderAgents(teamsIn("ko")).find((agent) => agent.name === name).body).toContain(sentence);
});
