import { expect, test } from "vitest";
import { onlyAsks, route } from "../../../src/teams/patterns/route.ts";
import { firstConfig, loadTeams } from "../../../src/teams/project.ts";

const patterns = [...loadTeams(undefined, firstConfig()).catalog.values()];

test.each([
  "Review my changes",
  "Could you please review the fix in src/auth.ts?",
  "review the implementation of the cache and tell me what to improve",
  "Explain how to build and deploy the app",
  "How do I set up and migrate the database?",
  "why does create_user fail",
  "The build is red. What broke it?",
  "Should we migrate to Postgres?",
  "Is it safe to remove this lock?",
  "Can you tell me where sessions are created?",
  "Compare Redis and Memcached",
  "Summarize the last release",
  "Review this, but do not change anything",
  "Take a look at `fix the bug` in the log",
  "Suggest how to improve the parser",
  "I want to understand the migration",
  "내 변경 사항 리뷰해줘",
  "이 구현을 검토해 주세요",
  "로그인은 어떻게 구현되어 있어?",
  "마이그레이션 방법 알려줘",
  "이거 어떻게 고쳐야 할까?",
  "개선할 점을 설명해줘",
])("%s only asks", (request) => {
  expect(onlyAsks(request)).toBe(true);
  expect([null, "code_review", "debate_critic"]).toContain(route(request, patterns).pattern);
});

test.each([
  "Review my changes and fix what you find",
  "Review the parser and harden it",
  "Why does it crash? Fix it.",
  "Why is it slow, and can you fix it?",
  "Find out why it fails and fix it",
  "Can you add a dark mode?",
  "Can you translate the docs?",
  "Could we rename this flag?",
  "Why don't you add a test?",
  "How about adding a cache?",
  "Add a review page",
  "Review comments are lost on save",
  "Explain the new flag in the README",
  "When a user logs in, redirect them home",
  "Where possible, use const",
  "Do the migration",
  "Show a spinner while it loads",
  "Check the input for null",
  "What does this do? It should return a list.",
  "Implement a function that compares dates",
  "리뷰하고 고쳐줘",
  "왜 느린지 분석하고 개선해 주세요",
  "리뷰 페이지를 추가해 줄래?",
  "이거 왜 안 돼? 번역해줘",
])("%s is not taken for a mere question", (request) => expect(onlyAsks(request)).toBe(false));

test.each([
  ["Review my changes", "code_review"],
  ["이 구현을 리뷰해줘", "code_review"],
  ["Fix the failing test", "solo"],
  ["Rename the flag", "solo"],
  ["Review my changes and fix what you find", "solo"],
  ["Add a review page", "solo"],
  ["오타를 수정해줘", "solo"],
  ["Migrate to Postgres", "planner_executor"],
  ["Design, implement and review a profile API", "code_generation"],
  ["사용자 프로필 API를 설계하고 구현하고 리뷰해줘", "code_generation"],
  ["hello", null],
])("after a first init, %s goes to %s", (request, name) =>
  expect(route(request, patterns).pattern).toBe(name),
);
