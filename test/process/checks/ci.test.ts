import { expect, test } from "vitest";
import { checksNotRun } from "../../../src/checks/detect/ci.ts";
import { staticChecks } from "../../../src/checks/detect/commands.ts";
import { detectChecks } from "../../../src/checks/detect/detect.ts";
import { inBox } from "../../support/github-sources.ts";
import { sandbox } from "../../support/sandbox.ts";

const SCRIPTS = {
  test: "vitest run",
  "test:e2e": "playwright test",
  lint: "eslint .",
  "lint:fix": "eslint . --fix",
  typecheck: "tsc --noEmit",
  all: "run-p lint type*",
  build: "rollup -c",
  "build:site": "vitepress build",
  compile: "tsc && npm run ship",
  codegen: "node generate.js",
  "build:web": "cd web && npm run build",
  ship: "wrangler deploy",
};
const MANIFEST = JSON.stringify({ scripts: SCRIPTS, devDependencies: { typescript: "5" } });
const [LINT, TYPES] = ["npm run lint", "npm run typecheck"];
const job = (steps, more = "") => `on: [push, pull_request]\njobs:\n  a:\n    ${more}\n    steps: ${steps}\n`;
const runs = (...lines) => job(JSON.stringify(lines.map((run) => ({ run }))));

// biome-ignore format: one case to a line
test.each([
  ["lint, types and the build", runs("npm ci", "npm run build", `${LINT} # why\n${TYPES}`, "npm test"), ["npm run build", LINT, TYPES], []],
  ["a script of scripts, once", runs("npm run all", LINT), ["npm run all"], []],
  ["a program by itself", runs("npx tsc --noEmit", LINT), ["npx tsc --noEmit", LINT], []],
  ["a program that npx would fetch", runs("npx oxlint", "npm run all"), ["npm run all"], ["npx oxlint"]],
  ["a program that is not here", runs("staticcheck ./...", "npm run all"), ["npm run all"], ["staticcheck ./..."]],
  ["a matrix", job(`[{ run: "npm run \${{ matrix.task }}" }]`, "strategy: { matrix: { task: [lint, typecheck] } }"), [LINT, TYPES], []],
  ["nothing that publishes, fixes or builds a site", runs("npm run all", "npm publish", "npm run compile", "npm run lint:fix", "npm run build:site"), ["npm run all"], ["npm run compile"]],
  ["nothing that is chained to a build", runs("npm run all && npm run build && npx vercel --prod && ./upload.sh", "./gradlew publish -x test"), ["npm run all", "npm run build"], []],
  ["nothing that is only for the main branch", job(`[{ run: ${LINT}, if: "github.ref == 'refs/heads/main'" }]`), [], [LINT, TYPES]],
  ["nothing that may need what a script has written", runs(LINT, "npm run codegen", TYPES), [LINT], [TYPES]],
  ["a job's plain variables", job("[{ run: npm run all }]", "env: { SKIP_ENV: 1, FORCE_COLOR: 1 }"), ["SKIP_ENV=1 npm run all"], []],
  ["no gate of coverage", runs("npm run all", "coverage report --fail-under=90"), ["npm run all"], ["coverage report --fail-under=90"]],
  ["a script that calls one of its name", runs("npm run all", "npm run build:web"), ["npm run all", "npm run build:web"], []],
  ["no further tests", runs("npm run test:e2e", "npm run all"), ["npm run all"], ["npm run test:e2e"]],
  ["nothing of a workflow for tags", runs(LINT).replace("[push, pull_request]", "push"), [], [LINT, TYPES]],
  ["nothing of a deployment", job(`[{ run: ${LINT} }]`, "environment: production"), [], [LINT, TYPES]],
  ["nothing that may fail", job(`[{ run: ${LINT}, continue-on-error: true }]`), [], [LINT, TYPES]],
  ["nothing of another system", job(`[{ run: ${LINT} }]`, "runs-on: windows-latest"), [], [LINT, TYPES]],
  ["nothing that needs a secret", job(`[{ run: ${LINT}, env: { KEY: "\${{ secrets.KEY }}" } }]`), [], [LINT, TYPES]],
  ["no shell syntax", runs(`${LINT} $(touch x)`, TYPES), [TYPES], [`${LINT} $(touch x)`, LINT]],
  ["a step's variables and folder", job(`[{ run: ${LINT}, env: { A: b c }, working-directory: web }, { run: npm run all }]`), [`cd web && A='b c' ${LINT}`, "npm run all"], [`cd web && ${TYPES}`]],
  ["the workflow's folder, in a job with other defaults", `defaults: { run: { working-directory: web } }\n${job("[{ run: npm run all }]", "defaults: { run: { shell: bash } }")}`, ["cd web && npm run all"], [LINT, TYPES]],
  ["a shared workflow's switch", "on: pull_request\njobs: { a: { uses: org/shared/.github/workflows/ci.yml@v1, with: { lint: true } } }", [LINT], ["org/shared/.github/workflows/ci.yml", TYPES]],
  ["a folder however it is spelled, or from a matrix", job(`[{ run: npm run all }, { run: npm run all, working-directory: "./\${{ matrix.at }}/" }]`, "strategy: { matrix: { at: [web] } }"), ["npm run all", "cd web && npm run all"], []],
  ["no script that it does not know", runs("npm run all", "./scripts/check", "./.ci.gofmt.sh", "./scripts/setup-tests", "cp tests/a b"), ["npm run all"], ["./scripts/check", "./.ci.gofmt.sh"]],
  ["no line that is in a subshell's folder", runs(`(cd web && ${LINT} && ${TYPES})`, "npm run all"), ["npm run all"], [`(cd web && ${LINT} && ${TYPES})`]],
  ["no check twice for a flag of npm's", runs("npm run all", "npm run lint --if-present", "npm test --ignore-scripts"), ["npm run all"], []],
  ["no task whose rule cannot be read", runs("npm run all", "make vet", "make diffcheck", "make generate"), ["npm run all"], ["make vet", "make diffcheck"]],
  ["no task for a version of a matrix", job(`[{ run: npm run all }, { run: "uv run --python \${{ matrix.v }} poe \${{ matrix.task }}" }]`, "strategy: { matrix: { v: [3.9], task: [check] } }"), ["npm run all"], [`uv run --python \${{ matrix.v }} poe check`]],
  ["no tool that uvx would fetch", runs("npm run all", "uvx --with a tox -e lint"), ["npm run all"], ["uvx --with a tox -e lint"]],
  ["no step that only prints a version", runs("npm run all", "npx tsc --version", "cargo clippy --version"), ["npm run all"], []],
  ["no step that installs a runner, or only speaks of tests", runs("npm run all", "pip install flake8 pytest", "npm i -g mocha", "npx playwright install", "mkdir test-results", "echo test"), ["npm run all"], []],
  ["nothing after a switch of compilers", runs(LINT, "rustup update $nightly && rustup default $nightly", TYPES), [LINT], [TYPES]],
  ["what follows a matrix of compilers", job(`[{ run: "rustup default \${{ matrix.rust }}" }, { run: npm run all }]`, "strategy: { matrix: { rust: [stable, nightly] } }"), ["npm run all"], []],
  ["no variable that serves the workflow's own lines", job("[{ run: npm run all }]", "env: { node_next: 26, npm_config_a: b }"), ["npm_config_a=b npm run all"], []],
  ["no build of a folder that an earlier step has set up", runs("npm run all", "cmake -B out", "cmake --build out --config Release"), ["npm run all"], ["cmake --build out --config Release"]],
  ["nothing of a broken file", "on: [pull_request\n", [], [LINT, TYPES]],
])("from CI it takes %s, and names the rest", (_, workflow, taken, named) => {
  const box = sandbox();
  for (const path of ["package.json", "web/package.json", "web/node_modules/a"]) box.write(path, MANIFEST);
  const read = (path) => (box.exists(path) ? box.read(path) : undefined);
  for (const text of [workflow, `\uFEFF${workflow.replaceAll("\n", "\r\n")}`]) {
    box.write(".github/workflows/ci.yml", text);
    const { verify } = detectChecks(box.root);
    expect([verify, checksNotRun(verify, ["ci.yml"], read)]).toEqual([["npm test", ...taken], named]);
  }
});

const withEnv = (env, more = "") => `{ run: npm test, env: ${env}${more} }`;

// biome-ignore format: one case to a line
test.each([
  ["the job's time zone", job("[{ run: npm test }]", "env: { TZ: Asia/Tokyo, FORCE_COLOR: 1, NODE_VERSION: 20 }"), "TZ=Asia/Tokyo npm test", []],
  ["the time zone that an earlier step has set", runs('echo "TZ=Asia/Tokyo" >> "$GITHUB_ENV"\necho "KEY=$(date)" >> $GITHUB_ENV', "npm test"), "TZ=Asia/Tokyo npm test", []],
  ["none that a later step sets", runs("npm test", "echo TZ=CET >> $GITHUB_ENV"), "npm test", []],
  ["none that only some jobs set", job(`[{ run: echo TZ=CET >> $GITHUB_ENV, if: matrix.odd }, { run: npm test }]`), "npm test", []],
  ["no other variable of an earlier step's", runs("echo STRICT=1 >> $GITHUB_ENV", "npm test"), "npm test", ["STRICT=1 npm test"]],
  ["none, if CI also runs them plain", job(`[${withEnv("{ TZ: CET }")}, { run: npm test }]`), "npm test", ["TZ=CET npm test"]],
  ["none of another folder's", job(`[${withEnv("{ TZ: CET }", ", working-directory: web")}]`), "npm test", ["cd web && TZ=CET npm test"]],
  ["no variable that may name a database", job(`[${withEnv("{ PGDATABASE: a TZ=b, TZ: CET }")}]`), "TZ=CET npm test", ["PGDATABASE='a TZ=b' TZ=CET npm test"]],
  ["none from a matrix", job("[{ run: npm test }]", `env: { TZ: "\${{ matrix.tz }}" }`), "npm test", [`TZ='\${{ matrix.tz }}' npm test`]],
  ["no variable that only changes the output", job(`[${withEnv("{ FORCE_COLOR: 1, CI: true }")}]`), "npm test", []],
])("the tests get %s", (_, workflow, command, named) => {
  const box = sandbox();
  for (const path of ["package.json", "web/package.json"]) box.write(path, '{ "scripts": { "test": "jest" } }');
  box.write(".github/workflows/ci.yml", workflow);
  const { verify } = detectChecks(box.root);
  const read = (path) => (box.exists(path) ? box.read(path) : undefined);
  expect([verify, checksNotRun(verify, ["ci.yml"], read)]).toEqual([[command], named]);
});

test("the build of a workspace's packages comes before their tests", () => {
  const box = sandbox();
  box.write(
    "package.json",
    JSON.stringify({ scripts: { test: "turbo run test", build: "turbo run build" } }),
  );
  box.write(".github/workflows/ci.yml", runs("npm run build", "npm test"));
  expect(detectChecks(box.root).verify).toEqual(["npm run build", "npm test"]);
  box.write(
    "apps/site/package.json",
    JSON.stringify({ scripts: { build: "vite build && wrangler deploy" } }),
  );
  expect(detectChecks(box.root).verify).toEqual(["npm test"]);
});

test("a package is built first if the source of a tested one loads its build", () => {
  const box = sandbox();
  const scripts = { build: "tsc -b", test: "npm test --workspaces --if-present" };
  box.write("package.json", JSON.stringify({ workspaces: ["packages/*"], scripts }));
  box.write(".gitignore", "dist\n");
  box.write("packages/core/package.json", '{ "name": "@m/core", "main": "dist/index.js" }');
  box.write("packages/app/package.json", "{}");
  box.write("packages/app/src/index.ts", 'import "@m/core";\n');
  expect(detectChecks(box.root).verify).toEqual(["npm test"]);
  box.write("packages/app/package.json", '{ "scripts": { "test": "vitest run" } }');
  expect(detectChecks(box.root).verify).toEqual(["npm run build && npm test"]);
});

test("a lint script that also fixes is taken, with what follows; a build that checks types is at least named", () => {
  const box = sandbox();
  const manifest = JSON.stringify({ scripts: { test: "jest", lint: "eslint . --fix", build: "nest build" } });
  box.write("package.json", manifest);
  box.write(".github/workflows/ci.yml", runs(LINT, "npm run build"));
  expect(detectChecks(box.root).verify).toEqual(["npm test", LINT, "npm run build"]);
  const read = (path) => (path === "package.json" ? manifest : undefined);
  expect(checksNotRun(["npm test"], [], read)).toEqual([LINT, "npm run build"]);
});

test.each(['"web"', "@scope/web", "$APP"])("a check in the folder %s is not the root's", (folder) => {
  const files = { "package.json": MANIFEST, ".github/workflows/ci.yml": runs("npm test") };
  expect(checksNotRun([`cd ${folder} && npm test`], ["ci.yml"], (path) => files[path])).toContain("npm test");
});

test("Django's checks in CI are checks", () => {
  const commands = ["python manage.py check", "python manage.py makemigrations --dry-run --check"];
  const read = (path) =>
    path.endsWith("ci.yml") ? runs(...commands, "python manage.py migrate") : undefined;
  expect(checksNotRun([], ["ci.yml"], read)).toEqual(commands);
});

test("Cargo's checks are read from its action too, and fail on a warning where CI's do", () => {
  const steps = `[{ uses: actions-rs/cargo@v1, with: { command: fmt, args: --check } }, { run: cargo build }, { run: cargo test --all -- --nocapture }, { run: cargo test --features a }]`;
  const read = () => job(steps, "env: { RUSTFLAGS: -D warnings }");
  const strict = (command) => `RUSTFLAGS=-Dwarnings cargo ${command}`;
  const expected = [
    "cargo fmt --check",
    strict("build"),
    "cargo test --all -- --nocapture",
    strict("check --all"),
    strict("check --tests --examples --all"),
    "cargo test --features a",
    strict("check --features a"),
    strict("check --tests --examples --features a"),
  ];
  expect(checksNotRun([], ["ci.yml"], (path) => (path.endsWith(".yml") ? read() : undefined))).toEqual(
    expected,
  );
});

test("a matrix of flags stands for a line for each, less those of other systems and compilers", () => {
  const include = "[{ flags: --all-features }, { os: macos, flags: --features mac }]";
  const matrix = `strategy: { matrix: { flags: ['', --features a, --features nightly], include: ${include} } }`;
  const workflow = job(`[{ run: "cargo clippy \${{ matrix.flags }}" }]`, matrix);
  expect(checksNotRun([], ["ci.yml"], (path) => (path.endsWith(".yml") ? workflow : undefined))).toEqual([
    "cargo clippy",
    "cargo clippy --features a",
    "cargo clippy --all-features",
  ]);
});

test.each([
  ["#!/bin/sh\nset -e\n# Style\nruff check .\npython -m mypy src\n", true],
  ["ruff check .\npip install -U mypy\n", false],
  ["ruff check --fix .\n", false],
])("a shell script is taken only if it does nothing but lint: %j", (text, isTaken) => {
  const box = sandbox();
  for (const path of ["venv/pyvenv.cfg", "pytest.ini"]) box.write(path, "");
  for (const name of ["ruff", "mypy"]) box.write(`venv/bin/${name}`, "", 0o755);
  box.write("scripts/lint.sh", text, 0o755);
  box.write(".github/workflows/ci.yml", runs("bash scripts/lint.sh"));
  const taken = isTaken ? ['PATH="$PWD/venv/bin:$PATH" bash scripts/lint.sh'] : [];
  expect(detectChecks(box.root).verify.slice(1)).toEqual(taken);
});

test("a script called `check` is taken if one of its programs is a linter", () => {
  const box = sandbox();
  const scripts = { test: "jest", check: "svelte-kit sync && tsc --noEmit" };
  box.write("package.json", JSON.stringify({ scripts }));
  box.write(".github/workflows/ci.yml", runs("npm run check"));
  expect(detectChecks(box.root).verify).toEqual(["npm test", "npm run check"]);
});

test("Maven's later phases are only named where their job starts a server", () => {
  const box = sandbox();
  box.write("pom.xml", "");
  box.write("mvnw", "", 0o755);
  box.write(
    ".github/workflows/ci.yml",
    job("[{ run: ./mvnw verify }]", "services: { db: { image: mysql } }"),
  );
  const { verify } = detectChecks(box.root);
  const read = (path) => (box.exists(path) ? box.read(path) : undefined);
  expect([verify, checksNotRun(verify, ["ci.yml"], read)]).toEqual([["./mvnw test"], ["./mvnw verify"]]);
});

const TOOLCHAIN = "{ uses: actions-rust-lang/setup-rust-toolchain@v1";

// biome-ignore format: one case to a line
test.each([
  [job("[{ run: cargo build }]", "env: { RUSTFLAGS: -D warnings -C linker=mold -A dead_code --cfg a }"), "RUSTFLAGS='-Dwarnings -Adead_code --cfg a' cargo build"],
  [job("[{ run: cargo build, env: { RUSTFLAGS: '' } }]", "env: { RUSTFLAGS: -Dwarnings }"), "RUSTFLAGS='' cargo build"],
  [job(`[${TOOLCHAIN} }, { run: cargo build }]`), "RUSTFLAGS=-Dwarnings cargo build"],
  [job(`[${TOOLCHAIN}, with: { rustflags: '' } }, { run: cargo build }]`), "cargo build"],
  [runs("echo RUSTFLAGS=-Dwarnings >> $GITHUB_ENV", "cargo build"), "RUSTFLAGS=-Dwarnings cargo build"],
  [runs("gotestsum -- -race ./..."), "gotestsum -- -race ./..."],
])("a step is read with the flags that decide its result (%#)", (workflow, command) => {
  expect(checksNotRun([], ["ci.yml"], (path) => (path.endsWith(".yml") ? workflow : undefined))).toEqual([command]);
});

test("Go's race detector is taken only where CI runs all the tests under it", async () => {
  const box = sandbox();
  box.write("go.mod", "module a\n");
  box.write("../bin/cc", "", 0o755);
  box.env.PATH += `:${box.path("../bin")}`;
  const detect = (line) => {
    box.write(".github/workflows/ci.yml", runs("go test ./...", line));
    return inBox(box, () => detectChecks(box.root).verify);
  };
  expect(await detect("go test -v -race ./...")).toEqual(["go test -race ./..."]);
  expect(await detect("go test -race -short ./...")).toEqual(["go test ./..."]);
});

// biome-ignore format: one case to a line
test.each([
  ["./mvnw -B package --file pom.xml", [], [], "./mvnw package"],
  ["./mvnw -V -ntp clean install -Pci -Dgpg.skip", [], [], "./mvnw verify -Pci -Dgpg.skip"],
  ["./mvnw -ff test && ./mvnw -fae verify", [], [], "./mvnw verify"],
  ["./mvnw --errors", [], [], "./mvnw verify checkstyle:check"],
  [`./mvnw verify javadoc:jar \${{ matrix.more || '' }}`, [], ["./mvnw verify javadoc:jar"], "./mvnw verify"],
  ["./mvnw verify -Ddb.url=jdbc:a", [], ["./mvnw verify -Ddb.url=jdbc:a"]],
  ["./mvnw install -DskipTests=true", ["./mvnw verify -DskipTests=true"], []],
  ["./mvnw --batch-mode test", [], []],
  ["./mvnw compile -Dmaven.test.skip", [], []],
  ["./mvnw -B spotless:check", ["./mvnw spotless:check"], []],
  ["./mvnw -B -Prelease verify", [], ["./mvnw -Prelease verify"]],
  ["./mvnw -B deploy -DskipTests", [], []],
  ["A=1 ./mvnw jib:build -DskipTests", [], ["A=1 ./mvnw jib:build -DskipTests"]],
  ["./gradlew -Dquiet", [], []],
  ["./gradlew --no-daemon --scan check", ["./gradlew check -x test"], []],
  ["./gradlew ktlintCheck", ["./gradlew ktlintCheck -x test"], []],
])("%s is run, with its tests once, or named", (line, taken, named, tests = "./mvnw test") => {
  const box = sandbox();
  box.write("pom.xml", "<defaultGoal>clean install checkstyle:check</defaultGoal>");
  for (const wrapper of ["mvnw", "gradlew"]) box.write(wrapper, "", 0o755);
  box.write(".github/workflows/ci.yml", runs(line));
  const { verify } = detectChecks(box.root);
  const read = (path) => (box.exists(path) ? box.read(path) : undefined);
  expect([verify, checksNotRun(verify, ["ci.yml"], read)]).toEqual([[tests, ...taken], named]);
  expect(staticChecks(verify, read)).toEqual(taken);
});

test.each(["python -m", "poetry run", "uv run"])(
  "a tool behind `%s` is taken only if the person's environment has it",
  async (launcher) => {
    const box = sandbox();
    box.write(".venv/pyvenv.cfg", "");
    box.write("pytest.ini", "");
    for (const path of [".venv/bin/python", "../bin/poetry", "../bin/uv"]) box.write(path, "", 0o755);
    box.env.PATH += `:${box.path("../bin")}`;
    box.write(".github/workflows/ci.yml", runs(`${launcher} basedpyright src`));
    const detect = () => inBox(box, () => detectChecks(box.root).verify.slice(1));
    expect(await detect()).toEqual([]);
    box.write(".venv/bin/basedpyright", "", 0o755);
    expect(await detect()).toEqual([expect.stringContaining("basedpyright src")]);
  },
);

test.each([
  ["source .venv/bin/activate\nbasedpyright src", ".venv/bin/basedpyright src"],
  [". $VENV && make types", 'PATH="$PWD/.venv/bin:$PATH" make types'],
])("the person's virtual environment stands in for CI's: %j", (step, command) => {
  const box = sandbox();
  for (const path of [".venv/pyvenv.cfg", "pytest.ini"]) box.write(path, "");
  box.write("Makefile", "types:\n\tbasedpyright src\n");
  box.write("../bin/make", "", 0o755);
  box.env.PATH += `:${box.path("../bin")}`;
  box.write(".venv/bin/basedpyright", "", 0o755);
  box.write(".github/workflows/ci.yml", runs(step));
  const read = (path) => (box.exists(path) ? box.read(path) : undefined);
  return inBox(box, () => {
    const { verify } = detectChecks(box.root);
    expect([verify.slice(1), checksNotRun(verify, ["ci.yml"], read)]).toEqual([[command], []]);
  });
});

// biome-ignore format: one case to a line
test.each([
  ["that nobody has installed", "web", {}, false],
  ["that the person has installed", "web", { "web/node_modules/a": "" }, true],
  ["of a workspace", "web", { "package.json": '{ "workspaces": ["web"] }' }, true],
  ["that has tests", "web", { "web/package.json": MANIFEST }, true],
  ["that is an example", "examples/web", { "examples/web/node_modules/a": "" }, false],
])("the build of a package %s", (_, folder, files, isTaken) => {
  const box = sandbox();
  const all = { "go.mod": "module a\n", [`${folder}/package.json`]: '{ "scripts": { "build": "vite build" } }', ...files };
  for (const [path, text] of Object.entries(all)) box.write(path, text);
  box.write(".github/workflows/ci.yml", job(`[{ run: npm run build, working-directory: ${folder} }]`));
  expect(detectChecks(box.root).verify.includes(`cd ${folder} && npm run build`)).toBe(isTaken);
});

test("a wrapper that CI first has to make executable is not started", () => {
  const box = sandbox();
  for (const name of ["build.gradle", "gradlew"]) box.write(name, "");
  box.write(".github/workflows/ci.yml", runs("chmod +x gradlew", "./gradlew build"));
  expect(detectChecks(box.root).verify).toEqual(["sh gradlew test"]);
});

test("a build is left off the base only if no test comes after it", () => {
  const read = (path) => (path === "package.json" ? MANIFEST : undefined);
  expect(staticChecks([LINT, "npm run build", "sh check.sh", "npm test"], read)).toEqual([LINT]);
  expect(staticChecks(["npm test", "npm run build", "make check"], read)).toEqual([]);
  expect(staticChecks(["npm test", "npm run build"], read)).toEqual(["npm run build"]);
  const writer = () => JSON.stringify({ scripts: { types: "node write-types.js", test: "jest" } });
  expect(staticChecks(["npm run types", "npm test"], writer)).toEqual([]);
  expect(staticChecks([LINT, TYPES], read)).toEqual([]);
});

test("a crate is tested with each set of features that its CI names", async () => {
  const box = sandbox();
  box.write("Cargo.toml", "[package]\n");
  box.write("../bin/cargo", "", 0o755);
  box.env.PATH += `:${box.path("../bin")}`;
  const detect = (...lines) => {
    box.write(".github/workflows/ci.yml", runs(...lines));
    return inBox(box, () => detectChecks(box.root).verify);
  };
  expect(await detect("cargo test --features tls")).toEqual(["cargo test --features tls"]);
  const [tls, bare, build] = ["cargo test --features tls", "cargo test --no-default-features", "cargo build"];
  expect(await detect(build, tls, "cargo test", bare)).toEqual(["cargo test", tls, bare, build]);

  box.write(".github/workflows/ci.yml", job(`[{ run: ${tls} }]`, "services: { db: { image: postgres } }"));
  expect(await inBox(box, () => detectChecks(box.root).verify)).toEqual(["cargo test"]);
});
