import { expect, test } from "vitest";
import { definitionTest } from "../../../src/checks/change/definitions.ts";
import { DEFAULT_TESTS } from "../../../src/checks/change/test-files.ts";
import { diffView } from "../../../src/engine/prompts/diff.ts";
import { firstLineTitle, splitTitle } from "../../../src/engine/title.ts";
import { pathMatcher } from "../../../src/git/trees.ts";
import { failingPart } from "../../../src/platform/excerpt.ts";

const isTest = pathMatcher(DEFAULT_TESTS);
const redefines = (command, path, before, after) =>
  definitionTest([command], (name) => (name === path ? before : undefined), isTest)(path, () => after);
const manifest = (more) =>
  JSON.stringify({
    version: "1.0.0",
    ...more,
    scripts: { test: "npm run unit", unit: "vitest run", start: "node .", ...more?.scripts },
  });
const PYPROJECT =
  '[project]\nversion = "1.0"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n\n[tool.ruff]\nline-length = 90\n';
const MAKEFILE =
  "VERSION = 1\nFLAGS = -v\n\ntest: build\n\t./run $(FLAGS)\n\nbuild:\n\tcc a.c -DV=$(VERSION)\n\ndocs:\n\tmkdocs\n";

test.each([
  ["the script", "npm test", "package.json", manifest(), manifest({ scripts: { test: "true" } })],
  ["a script that it calls", "npm test", "package.json", manifest(), manifest({ scripts: { unit: "true" } })],
  ["a new hook", "pnpm test", "package.json", manifest(), manifest({ scripts: { pretest: "rm -r test" } })],
  ["the runner's key", "npm test", "package.json", manifest(), manifest({ jest: { testMatch: [] } })],
  ["a new runner config", "npm test", "vitest.config.ts", undefined, "export default {}"],
  ["pytest's section", "pytest", "pyproject.toml", PYPROJECT, PYPROJECT.replace('"tests"', '"none"')],
  ["what conftest.py collects", "pytest", "tests/conftest.py", undefined, 'collect_ignore = ["test_a.py"]\n'],
  ["a variable of the rule", "make test", "Makefile", MAKEFILE, MAKEFILE.replace("-v", "--skip")],
  [
    "skipTests",
    "mvn test",
    "pom.xml",
    "<project></project>",
    "<project><skipTests>true</skipTests></project>",
  ],
  ["a script that the command runs", "CI=1 ./scripts/check.sh --all", "scripts/check.sh", "pytest", "true"],
])("%s is part of a check's definition", (_, ...change) => {
  expect(redefines(...change)).toBe(true);
});

test.each([
  ["a version", "npm test", "package.json", manifest(), manifest({ version: "2.0.0" })],
  [
    "a dependency, another script and a BOM",
    "npm test",
    "package.json",
    manifest(),
    `\uFEFF${manifest({ dependencies: { a: "1" }, scripts: { start: "x" } })}`,
  ],
  ["a new package", "npm test", "packages/b/package.json", undefined, manifest()],
  [
    "another tool's section, and CRLF",
    "pytest",
    "pyproject.toml",
    PYPROJECT,
    PYPROJECT.replace("1.0", "2.0").replace("90", "99").replaceAll("\n", "\r\n"),
  ],
  ["a fixture", "pytest", "conftest.py", "", "@pytest.fixture\ndef db():\n    pass\n"],
  [
    "another rule, and the version",
    "make test",
    "Makefile",
    MAKEFILE,
    MAKEFILE.replace("mkdocs", "x").replace("= 1", "= 2"),
  ],
  ["a crate's version", "cargo test", "Cargo.toml", 'version = "1.0.0"', 'version = "1.0.1"'],
  ["a file that the command only reads", "grep -q done src/app.js", "src/app.js", "", "done"],
  ["a test that the command runs", "node test/a.js", "test/a.js", "a", "b"],
])("%s is not", (_, ...change) => {
  expect(redefines(...change)).toBe(false);
});

test("the default globs know each ecosystem's tests, and no source", () => {
  const tests = [
    "test/a.js",
    "src/a.test.tsx",
    "a_test.go",
    "pkg/test_a.py",
    "src/test/java/A.java",
    "App.Tests/A.cs",
    "spec/a_spec.rb",
    "test.js",
  ];
  const source = ["src/latest.js", "contest/a.py", "src/testing.md", "attest.go", "src/Contest.java"];
  expect([...tests, ...source].filter(isTest)).toEqual(tests);
});

test("a glob reads as in .gitignore", () => {
  const matches = pathMatcher(["test/*", "*.lock", "/docs/*.md", "!test/new/"]);
  const paths = ["test/a/b.js", "a/yarn.lock", "docs/a.md", "test/new/a.js", "a/docs/a.md", "tests/a"];
  expect(paths.filter(matches)).toEqual(paths.slice(0, 3));
});

test.each(["app/(auth)/", "app/[id]/", "app/@modal/", "app/a+b/", "./app/한글", "app/(.)photo/**"])(
  "%s names that folder, and no other",
  (pattern) => {
    const inside = `${pattern.replace(/^\.\/|\/(\*\*)?$/g, "")}/page.tsx`;
    expect([inside, "app/auth/page.tsx", "app/page.tsx"].filter(pathMatcher([pattern]))).toEqual([inside]);
  },
);

test("a diff too large to show lists every file, and a small change survives a large one", () => {
  const file = (path, patch) => ({ path, patch, added: 1, removed: 0, generated: false });
  const { text, isWhole } = diffView([
    file("a.md", "doc\n".repeat(50_000)),
    file("big.js", "x\n".repeat(90_000)),
    file("z.js", "+the one line\n"),
  ]);
  expect(text).toMatch(/^big\.js .*\(cut\)\nz\.js \+1 -0\na\.md .*\+the one line/s);
  expect([isWhole, text.length < 50_000]).toEqual([false, true]);
});

test("a cut log keeps its failure, and passing tests that speak of errors do not crowd it out", () => {
  const noise = "ok 1 - reports an Error: on bad input\n".repeat(5000);
  const cut = failingPart(`${noise}not ok 2 - adds\n  expected 5\n${noise}# fail 1`, 2000);
  expect([/not ok 2 - adds\n {2}expected 5.*# fail 1$/s.test(cut), cut.length <= 2000]).toEqual([true, true]);
});

test.each([
  ["Add rate limiting", "Add rate limiting"],
  ["Address the review of #3. It is in the material.", "Address the review of #3"],
  [
    "Fix the parser. It drops the last line of every file that has no line end, which is bad.",
    "Fix the parser",
  ],
  [
    "Make the export command stream its rows to disk so that large accounts no longer run out of memory",
    "Make the export command stream its rows to disk",
  ],
])("the request %j has a title", (request, title) => {
  expect(firstLineTitle(request)).toBe(title);
});

test("a role's title is taken out of its report", () => {
  expect(splitTitle("**Title:** Stream the export\n\nIt now streams.")).toEqual({
    title: "Stream the export",
    text: "It now streams.",
  });
});

test("a script that a make rule starts is part of the check", () => {
  const files = { Makefile: "test:\n\t@sh check.sh\n", "check.sh": "pytest" };
  expect(definitionTest(["make test"], (path) => files[path], isTest)("check.sh", () => "true")).toBe(true);
});
