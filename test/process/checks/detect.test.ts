import { expect, test } from "vitest";
import which from "which";
import { detectChecks } from "../../../src/checks/detect/detect.ts";
import { inspect } from "../../../src/setup/doctor/inspect.ts";
import { parseConfig } from "../../../src/teams/project.ts";
import { inBox } from "../../support/github-sources.ts";
import { sandbox } from "../../support/sandbox.ts";
import { CONFIG } from "../../support/scaffold.ts";

const manifest = (more) =>
  JSON.stringify({ scripts: { test: "vitest" }, devDependencies: { vitest: "*" }, ...more });
const verifyLine = async (box) =>
  (await inBox(box, () => inspect(box.root))).checks.find(({ name }) => name === "verify");
const script = (test, more) => ({ "package.json": JSON.stringify({ scripts: { test, ...more } }) });
const js = (files, more) => ({ "package.json": manifest(more), ".gitignore": "node_modules/\n", ...files });
const pyproject = (text, files) => ({ "pyproject.toml": `[project]\nname = "a"\n${text}\n`, ...files });
const built = (files, scripts) => ({
  "package.json": JSON.stringify({
    name: "a.b",
    exports: "./dist/a.js",
    scripts: { build: "tsc", test: "mocha", ...scripts },
  }),
  ".gitignore": "/dist\n",
  ...files,
});
const BUILD_FIRST = ["npm run build && npm test"];
const workspace = { scripts: {}, workspaces: ["packages/*"] };
const NO_LOCK = ["npm install --no-package-lock"];
const PYTEST = ["python3 -m pytest"];

function repoWith(files) {
  const box = sandbox();
  for (const [path, text] of Object.entries(files)) box.write(path, text, path === "mvnw" ? 0o755 : 0o644);
  return box;
}

// biome-ignore format: one case to a line
const CASES = [
  ["nothing", { "tests/test_a.py": "" }, [], []],
  ["npm", js({ "package-lock.json": "{}" }), ["npm test"], ["npm ci"]],
  ["npm with no lock", js(), ["npm test"], NO_LOCK],
  ["an ignored lock", js({ "package-lock.json": "{}", ".gitignore": "*-lock.json" }), ["npm test"], NO_LOCK],
  ["no dependencies", script("node --test"), ["npm test"], []],
  ["npm's placeholder", script('echo "Error: no test specified" && exit 1'), [], []],
  ["a script that cannot fail", script("echo 'later; maybe' ; exit 0"), [], []],
  ["an echo before the tests", script("echo testing && mocha"), ["npm test"], []],
  ["a watcher", script("jest --watchAll"), [], []],
  ["a watcher that is off", script("jest --watchAll=false"), ["npm test"], []],
  ["a watcher with a twin", script("jest --watch", { "test:ci": "jest" }), ["npm run test:ci"], []],
  ["unit tests alone", script(undefined, { "test:unit": "jest" }), ["npm run test:unit"], []],
  ["a runner that watches by default", script("react-scripts test"), ["npm test -- --watchAll=false"], []],
  ["pnpm", js({ "pnpm-lock.yaml": "" }), ["pnpm test"], ["pnpm install --frozen-lockfile"]],
  ["packageManager", js({ "yarn.lock": "" }, { packageManager: "pnpm@9.0.0" }), ["pnpm --config.lockfile=false test"], ["pnpm install --no-lockfile"]],
  ["Yarn 1", js({ "yarn.lock": "# v1" }), ["yarn test"], ["yarn install --frozen-lockfile"]],
  ["Yarn 4", js({ "yarn.lock": "__metadata:\n" }), ["yarn test"], ["yarn install --immutable"]],
  ["bun", js({ "bun.lock": "" }), ["bun run test"], ["bun install --frozen-lockfile"]],
  ["workspaces", js({ "packages/a/package.json": manifest() }, workspace), ["npm test --workspaces --if-present"], NO_LOCK],
  ["a package outside the workspaces", js({ "demo/package.json": manifest() }, workspace), [], NO_LOCK],
  ["pnpm's workspaces", js({ "pnpm-workspace.yaml": "packages: [lib]\n", "lib/package.json": manifest() }, { scripts: {} }), ["pnpm --config.lockfile=false --recursive test"], ["pnpm install --no-lockfile"]],
  ["uv", pyproject('[dependency-groups]\ndev = ["pytest>=8"]', { "uv.lock": "" }), ["uv run python -m pytest"], ["uv sync --locked"]],
  ["uv with an extra", pyproject('optional-dependencies.test = ["PyTest"]', { "uv.lock": "" }), ["uv run --extra test python -m pytest"], ["uv sync --locked --extra test"]],
  ["uv with no lock", pyproject('dependencies = ["pytest"]\n[tool.uv]'), ["uv run --no-sync python -m pytest"], ["uv sync", "git clean --force --quiet uv.lock"]],
  ["uv with no pytest", pyproject('dependencies = ["pytestify"] # pytest', { "uv.lock": "" }), [], ["uv sync --locked"]],
  ["poetry", pyproject('[tool.poetry.group.qa]\noptional = true\ndependencies.pytest = "*"', { "poetry.lock": "" }), ["poetry run python -m pytest"], ["poetry install --with qa"]],
  ["pytest's table", pyproject("[tool.pytest.ini_options]"), PYTEST, []],
  ["pytest in setup.cfg", { "setup.cfg": "[tool:pytest]\n" }, PYTEST, []],
  ["pytest in requirements", { "requirements-dev.txt": "ruff\npytest==8\n" }, PYTEST, []],
  ["a src layout", { "pytest.ini": "", "src/a/__init__.py": "" }, ["python3 -m pytest -o pythonpath=src"], []],
  ["a venv", { "requirements.txt": "pytest\n", ".venv/pyvenv.cfg": "" }, [".venv/bin/python -m pytest"], ["python3 -m venv .venv", ".venv/bin/python -m pip install -r requirements.txt pytest"]],
  ["a venv with no dot", { "pytest.ini": "", "venv/pyvenv.cfg": "" }, ["venv/bin/python -m pytest"], ["python3 -m venv venv", "venv/bin/python -m pip install pytest"]],
  ["cargo", { "Cargo.toml": "[package]\n" }, ["cargo test"], []],
  ["a cargo workspace", { "Cargo.toml": "[workspace]\n" }, ["cargo test --workspace"], []],
  ["go, and make beside it", { "go.mod": "", Makefile: "test:\n" }, ["go test ./..."], []],
  ["a go workspace", { "go.work": "use (\n\t. // here\n\t./cli\n)\nuse ../other\n" }, ["go test ./... ./cli/..."], []],
  ["Maven", { "pom.xml": "", mvnw: "" }, ["./mvnw test"], []],
  ["Gradle's wrapper, not executable", { "build.gradle.kts": "", gradlew: "" }, ["sh gradlew test"], []],
  ["dotnet", { "A.sln": "" }, ["dotnet test"], []],
  ["dotnet with a choice", { "My App.sln": "", "A.csproj": "" }, ["dotnet test './My App.sln'"], []],
  ["make", { Makefile: "all check: a.o\n\t./a X=1\n" }, ["make check"], []],
  ["make with no such rule", { Makefile: ".PHONY: test\ntest := 1\ntest: X = 1\n# test:\nunit-test:\n\techo test: a\n" }, [], []],
  ["pytest in tox's dependencies", { "tox.ini": "[testenv]\ndeps =\n    pytest-cov\n" }, PYTEST, []],
  ["pytest in tox's table", pyproject('[tool.tox.env_run_base]\ncommands = [["pytest"]]'), PYTEST, []],
  ["tox without pytest", { "tox.ini": "[testenv]\n# not pytest\ndeps = flake8-pytest-style\n" }, [], []],
  ["pytest that only the tests name", pyproject("", { "tests/test_a.py": "\nimport pytest\n" }), PYTEST, []],
  ["a uv workspace", pyproject('dependencies = ["pytest"]\n[tool.uv.workspace]\nmembers = ["a"]', { "uv.lock": "" }), ["uv run --all-packages python -m pytest"], ["uv sync --locked --all-packages"]],
  ["tests that import the build", built({ "test/a.js": 'require("../dist/a.js")' }), BUILD_FIRST, []],
  ["tests that import the package", built({ "test/a.js": 'import a from "a.b"' }), BUILD_FIRST, []],
  ["an alias of a package with no `exports`", { ...built({ "test/a.js": 'import a from "a.b"' }), "package.json": '{ "name": "a.b", "main": "dist/a.js", "scripts": { "build": "tsc", "test": "jest" } }' }, ["npm test"], []],
  ["tests that lie in the build", built({}, { test: "node --test dist/" }), BUILD_FIRST, []],
  ["tests that import the source", built({ "test/a.js": 'require("../src/a.js")' }), ["npm test"], []],
  ["a script that builds", built({ "test/a.js": 'require("..")' }, { pretest: "npm run build" }), ["npm test"], []],
  ["a back end in a subfolder", { ...script("mocha"), "back end/pytest.ini": "" }, ["npm test", "cd 'back end' && python3 -m pytest"], []],
  ["a project in a subfolder", { "apps/web/package.json": manifest(), "apps/web/part/package.json": manifest() }, ["cd apps/web && npm test"], [`cd apps/web && ${NO_LOCK}`]],
  ["examples and fixtures", { "examples/a/go.mod": "", "test/fixtures/Cargo.toml": "", "docs/package.json": manifest() }, [], []],
  ["make above its packages", { Makefile: "test:\n", "api/go.mod": "" }, ["make test"], []],
  ["unittest", { "tests/__init__.py": "", "tests/test_a.py": "\nimport unittest\n" }, ["python3 -m unittest"], []],
  ["unittest in a plain folder", { "test/test_a.py": "\nfrom unittest import TestCase\n" }, ["python3 -m unittest discover -s test"], []],
  ["Django", { "manage.py": "", "shop/tests.py": "\nfrom django.test import TestCase\n" }, ["python3 manage.py test"], []],
  ["a Django app", { "tox.ini": "[testenv]\nsetenv = DJANGO_SETTINGS_MODULE=tests.settings\n" }, ["python3 -m django test --settings=tests.settings"], []],
  ["a Django app with its own runner", { "runtests.py": "import django\n", "tests/test_a.py": "\nimport unittest\n" }, ["python3 runtests.py"], []],
  ["Maven, and Gradle beside it", { "pom.xml": "", "build.gradle": "" }, ["mvn test"], []],
  ["a nested .slnx", { "api/Api.slnx": "" }, ["cd api && dotnet test"], []],
  ["two ecosystems", { ...script("mocha"), "Cargo.toml": "" }, ["npm test", "cargo test"], []],
];

test.each(CASES)("detects %s, also as Windows saves it", (_, files, verify, setup) => {
  const box = repoWith(files);
  expect(detectChecks(box.root)).toMatchObject({ verify, setup });
  for (const path of Object.keys(files)) box.edit(path, (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`);
  expect(detectChecks(box.root)).toMatchObject({ verify, setup });
});

test("a manifest that cannot be read is named, and the others still count", () => {
  const { root } = repoWith({ "package.json": "{\n<<<", "pyproject.toml": "\n[a", "go.mod": "" });
  expect(detectChecks(root)).toEqual({
    verify: ["go test ./..."],
    setup: [],
    notes: [expect.stringContaining("package.json:2"), expect.stringContaining("pyproject.toml:2")],
    unreadable: [expect.stringMatching(/^package.json:2/), expect.stringMatching(/^pyproject.toml:2/)],
  });
});

test("the setup lets a fresh clone run its checks, and leaves it clean", async () => {
  const box = repoWith({
    "package.json": JSON.stringify({
      scripts: { test: `node -e "require('dep')"` },
      dependencies: { dep: "file:dep" },
    }),
    "dep/package.json": '{ "name": "dep", "version": "1.0.0" }',
    "dep/index.js": "",
    ".gitignore": "node_modules\n",
  });
  box.commit();
  box.write("package-lock.json", "{}"); // Never committed, so `npm ci` would fail in the clone.
  const { verify, setup } = detectChecks(box.root);
  const cwd = box.path("../clone");
  box.git("clone", "-q", ".", cwd);
  const env = { npm_config_offline: "true", npm_config_update_notifier: "false" };
  const run = (commands) => box.spawn("sh", ["-ec", commands.join("\n")], { cwd, env });

  expect((await run(verify)).exitCode).toBe(1);
  expect((await run([...setup, ...verify])).exitCode).toBe(0);
  expect(box.git("-C", cwd, "status", "--porcelain")).toBe("");
});

test("a first init fills in the checks and says so, and remove takes them away", async () => {
  const box = repoWith(js({ "package-lock.json": "{}" }));
  box.commit();
  const checks = { verify: ["npm test"], setup: ["npm ci"] };

  expect((await box.json(["init", "--dry-run"])).detected).toEqual({ ...checks, notes: [], unreadable: [] });
  expect((await box.cli(["init"])).stdout).toMatch(/verify: \[npm test\]\n.*setup: \[npm ci\]/);
  expect(parseConfig(box.read(CONFIG)).value).toMatchObject(checks);
  expect(await verifyLine(box)).toMatchObject({ status: "ok", message: "npm test" });
  await box.cli(["remove"]);
  expect(box.git("status", "--porcelain")).toBe("");
});

test("a file's name stays text in the config", async () => {
  const box = repoWith({ "$& a: [b], #c.sln": "", "A.csproj": "" });
  await box.init();
  expect(parseConfig(box.read(CONFIG)).value.verify).toEqual(["dotnet test './$& a: [b], #c.sln'"]);
});

test("an existing config is left alone, and doctor gives the line to add", async () => {
  const box = sandbox();
  expect((await box.cli(["init"])).stdout).toContain("verify: [<your test command>]");
  const config = box.read(CONFIG);
  box.write("go.mod", "");

  expect((await box.json(["init"])).detected).toBeUndefined();
  expect(box.read(CONFIG)).toBe(config);
  expect(await verifyLine(box)).toMatchObject({
    status: "ok",
    message: "go test ./... (detected)",
  });
});

test("a uv project's own environment serves where there is no uv", async () => {
  const box = repoWith(pyproject('dependencies = ["pytest"]', { "uv.lock": "", ".venv/pyvenv.cfg": "" }));
  box.write("../bin/git", `#!/bin/sh\nexec ${which.sync("git")} "$@"\n`, 0o755);
  box.env.PATH = box.path("../bin");
  expect(await inBox(box, () => detectChecks(box.root).verify)).toEqual([".venv/bin/python -m pytest"]);
  box.write("../bin/uv", "", 0o755);
  expect(await inBox(box, () => detectChecks(box.root).verify)).toEqual(["uv run python -m pytest"]);
});
