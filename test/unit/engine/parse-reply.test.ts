import { expect, test } from "vitest";
import { parseReply } from "../../../src/engine/turns/reply.ts";
import { loadTeams } from "../../../src/teams/project.ts";

const { catalog } = loadTeams(undefined, "");
const reader = (pattern, name) => {
  const step = catalog.get(pattern).steps.find((each) => each.name === name);
  return (text) => parseReply(text, step, step.roles[0]);
};
const review = reader("code_generation", "reviewer");
const develop = reader("code_generation", "developer");
const fence = (body, language = "json") => `\`\`\`${language}\n${body}\n\`\`\`\n`;
const block = (choice, security = "8", more = "") =>
  `{"choice": "${choice}", "scores": {"quality": 9, "design": 9, "security": ${security}}${more}}`;
const PASS = block("pass");

test.each([
  ["a bare fence", fence(PASS, "")],
  ["jsonc with a comment", fence(`${PASS} // done`, "jsonc")],
  ["a trailing comma", fence(block("pass", "8,", ","))],
  ["single quotes", fence(PASS.replaceAll('"', "'"))],
  ["no quotes", fence(PASS.replaceAll('"', ""))],
  ["capitals", fence(PASS.toUpperCase())],
  ...['"8/10"', "8/10", '"8 out of 10"', '"8"'].map((score) => [score, fence(block("pass", score))]),
  ...['"none"', '"N/A."', '""', "false", "null", "[]", '"없음"'].map((value) => [
    `blocked: ${value}`,
    fence(block("pass", "8", `, "blocked": ${value}`)),
  ]),
  ["the same block twice", fence(PASS) + fence(PASS)],
  ["other JSON before it", fence('{"name": "app"}') + fence(PASS)],
  ["the prompt's shape before it", fence(block("…", "0")) + fence(PASS)],
  ["a log after it", fence(PASS) + fence("{ passed: 3 }", "")],
])("reads a pass with %s", (_, text) => {
  expect(review(text).answer).toMatchObject({ choice: "pass", scores: { security: 8 } });
});

test.each([
  ["revise, then an example", `${fence(block("revise"))}Once fixed:\n${fence(PASS)}`],
  ["revise in a bare fence", fence(block("revise"), "") + fence(PASS)],
  ["revise with no fence", `${block("revise")}\n${fence(PASS)}`],
  ["revise in a broken block", fence('{"choice": "Revise", "scores": {') + fence(PASS)],
  ["revise with no quotes", fence(block("revise").replaceAll('"', "")) + fence(PASS)],
  ["the key twice", fence(block("revise", "8", ', "choice": "pass"'))],
  ["lower scores before it", fence(block("pass", "2")) + fence(PASS)],
  ["a question before it", fence('{"blocked": "Which API?"}') + fence(PASS)],
  ["a bare block that was cut off after it", `${fence(PASS)}\`\`\`\n{"cho`],
  ...[' | "revise"', ' or "revise"', '/"revise"', ' "revise"', ', "revise"'].map((rest) => [
    `"pass"${rest}`,
    fence(PASS.replace('"pass"', `"pass"${rest}`)),
  ]),
  ...['"4/5"', "8/100", '"80%"', '"7-9"', '""', "null", ""].map((score) => [
    `the score ${score}`,
    fence(block("pass", score)),
  ]),
  ["nothing", " \n"],
])("asks for a repair of %s", (_, text) => {
  expect(Object.keys(review(text))).toEqual(["fault"]);
});

test("a block that is cut off anywhere is no pass, with or without its closing fence", () => {
  const whole = block("pass", "10", ', "notes": ["a } b"]');
  const starts = [...whole].map((_, length) => whole.slice(0, length));
  const texts = starts.flatMap((start) => [fence(start), fence(start, ""), `\`\`\`json\n${start}`]);
  expect(texts.filter((text) => review(text).answer)).toEqual([]);
  expect(review(fence(whole)).answer.choice).toBe("pass");
});

test.each([
  ['"No database is running."', "No database is running."],
  ['"키가 필요합니다"', "키가 필요합니다"],
  ['["A key", "A URL"]', "A key\nA URL"],
  ["true", "Which API?"],
])("blocked: %s reaches the person", (value, blocked) => {
  expect(develop(`Which API?\n${fence(`{"blocked": ${value},}`)}`)).toMatchObject({ blocked });
});

test("a plan may give `after` loosely, but may not trail off", () => {
  const plan = reader("planner_executor", "planner");
  const tasks = '{"id": 1, "task": "A", "after": null}, {"id": 2, "task": "B", "after": 1}';
  expect(plan(fence(`{"tasks": [${tasks},]}`)).answer.tasks.map(({ after }) => after)).toEqual([[], ["1"]]);
  expect(plan(fence(`{"tasks": [${tasks}, ...]}`))).toHaveProperty("fault");
});
