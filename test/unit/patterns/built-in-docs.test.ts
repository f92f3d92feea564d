import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { loadTeams } from "../../../src/config/project.ts";
import { mostTurns } from "../../../src/patterns/bounds.ts";
import { canAct, rolesUnder } from "../../../src/patterns/pattern.ts";
import { route } from "../../../src/patterns/route.ts";
import { patternFolders } from "../../../src/patterns/source.ts";

const names = [...patternFolders().keys()];
const { catalog } = loadTeams(undefined, "", names);

/** The rows of the table under a heading, without its head. */
function rowsOf(heading) {
  const section = readFileSync("docs/patterns.md", "utf8").split(`## ${heading}\n`)[1].split("\n## ")[0];
  const rows = section.match(/^\| .*/gm).slice(1);
  return rows.map((row) => row.replaceAll("`", "").slice(2, -2).split(" | "));
}

test.each(["Which to pick", "Flow and limit"])("%s lists every pattern", (heading) => {
  expect(
    rowsOf(heading)
      .map(([name]) => name)
      .sort(),
  ).toEqual(names.toSorted());
});

test.each(rowsOf("Which to pick"))("the manual says truly whether %s changes files", (name, _, changes) => {
  expect(rolesUnder(catalog, catalog.get(name)).some(canAct)).toBe(changes !== "No");
});

test.each(rowsOf("Flow and limit"))(
  "the manual has the roles and the most turns of %s",
  (name, flow, _, most) => {
    const pattern = catalog.get(name);
    for (const role of pattern.roles) expect(flow).toContain(role.name);
    const [few, many] = [1, 9].map((tasks) => mostTurns(catalog, pattern, tasks));
    expect(most).toMatch(few === many ? new RegExp(`^${few}$`) : /^\D+$/);
  },
);

test.each(rowsOf("Routing"))("among all twelve, %s goes to %s", (request, pattern) => {
  expect(route(request, [...catalog.values()]).pattern ?? "Unsure").toBe(pattern);
});
