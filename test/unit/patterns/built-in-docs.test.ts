import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { patternFolders } from "../../../src/teams/patterns/load.ts";
import { canAct } from "../../../src/teams/patterns/pattern.ts";
import { firstConfig, loadTeams, parseConfig } from "../../../src/teams/project.ts";

const names = [...patternFolders().keys()];
const { catalog } = loadTeams(undefined, "", names);

/** The rows of the table under a heading, without its head. */
function rowsOf(heading) {
  const section = readFileSync("docs/patterns.md", "utf8").split(`## ${heading}\n`)[1].split("\n## ")[0];
  const rows = section.match(/^\| .*/gm).slice(1);
  return rows.map((row) => row.replaceAll("`", "").slice(2, -2).split(" | "));
}

test("the manual lists every pattern, those of a first init first", () => {
  const listed = rowsOf("Which to pick").map(([name]) => name);
  expect(listed.toSorted()).toEqual(names.toSorted());
  expect(listed.slice(0, 7).toSorted()).toEqual(parseConfig(firstConfig()).value.patterns.toSorted());
});

test.each(rowsOf("Which to pick"))("the manual says truly whether %s changes files", (name, _, changes) => {
  expect(catalog.get(name).allRoles.some(canAct)).toBe(changes !== "No");
});
