import { expect, test } from "vitest";
import { route } from "../../../src/teams/patterns/route.ts";
import { loadTeams } from "../../../src/teams/project.ts";
import { loadOwn, patternText } from "../../support/patterns.ts";

const patterns = [...loadTeams(undefined, "").catalog.values()];

const REQUESTS = {
  planner_executor: [
    "Implement rate limiting",
    "set up CI",
    "We are migrating to Postgres",
    "plan and execute the upgrade",
    "로그인 구현해줘",
    "결제 기능을 구현해 주세요",
    "개발 환경 셋업",
    "DB 마이그레이션 해줘",
    "계획하고 실행해줘",
    "로그인 구현해줘".normalize("NFD"),
  ],
  debate_critic: [
    "COMPARE Redis and Memcached",
    "pros and cons of monorepos",
    "Which is better, REST or gRPC?",
    "React vs. Vue",
    "두 라이브러리를 비교해줘",
    "장단점 알려줘",
    "Redis랑 Memcached 중 뭐가 더 나을까?",
  ],
  generator_evaluator: [
    "generate a README",
    "create a Dockerfile",
    "improve the error messages",
    "테스트를 생성해줘",
    "README 만들어 주세요",
    "성능 개선",
  ],
  code_generation: [
    "design and implement a cache",
    "Design the API and then implement it",
    "write and review a parser",
    "설계하고 구현해줘",
    "API를 설계하고 서버를 구현해 주세요",
    "작성하고 리뷰해줘",
  ],
};

test.each(Object.entries(REQUESTS).flatMap(([name, requests]) => requests.map((request) => [request, name])))(
  "%s goes to %s",
  (request, name) => expect(route(request, patterns).pattern).toBe(name),
);

test.each([
  "",
  "hello",
  "open the preview",
  "it crashes in VS Code",
  "see src/create.ts",
  "compare and improve",
  "review this function",
  "이 구현을 리뷰해줘",
])("%j leaves it unsure", (request) => expect(route(request, patterns).pattern).toBeNull());

test("a longer phrase hides the one inside it, and the match is the request's own words", () => {
  expect(route("Design and Implement it", patterns).matches).toEqual([
    { pattern: "code_generation", trigger: "design and implement", text: "Design and Implement" },
  ]);
});

test("a trigger of one's own is text, not a regular expression", () => {
  const own = [...loadOwn({ p: `${patternText("a: {}")}triggers: ["c++ (old)"]` }).catalog.values()];
  expect(route("port this C++ (old) code", own).pattern).toBe("p");
  expect(route("cc old", own).pattern).toBeNull();
});
