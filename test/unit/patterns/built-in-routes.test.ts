import { expect, test } from "vitest";
import { patternFolders } from "../../../src/teams/patterns/load.ts";
import { route } from "../../../src/teams/patterns/route.ts";
import { loadTeams } from "../../../src/teams/project.ts";

const { catalog } = loadTeams(undefined, "", [...patternFolders().keys()]);

test.each([
  ["Rename the flag", "solo"],
  ["Fix the crash on empty input", "solo"],
  ["Reproduce the crash and fix it", "sequential"],
  ["Investigating the slow start", "magentic"],
  ["Design the API and implement it", "code_generation"],
  ["Review in parallel", "concurrent"],
  ["배포가 안 돼요", "handoff"],
  ["이 구현을 리뷰해줘", "code_review"],
  ["How do I set up CI?", null],
  ["Discuss the release notes", "group_chat"],
  ["Compare and improve", null],
])("among all twelve, %s goes to %s", (request, pattern) => {
  expect(route(request, [...catalog.values()]).pattern).toBe(pattern);
});
