// A checkout behaves as the person's folder does.

import { delimiter } from "node:path";
import { expect, test } from "vitest";
import {
  append,
  change,
  FIX_ADD,
  findings,
  NODE_PROJECT,
  nodeTest,
  replace,
  repoWith,
} from "../../support/changes.ts";
import { tools, withRunner } from "../../support/installed-runners.ts";
import { BUILD, developer, FIX, project, publishedPaths, SOLO } from "../../support/project.ts";
import { promptsOf } from "../../support/script.ts";

const hook = (box, script) => box.write(".git/hooks/pre-commit", `#!/bin/sh\n${script}\n`, 0o755);

test("ignored settings, and what .worktreeinclude names, reach the team and the checks, and no commit", async () => {
  const carried = [
    ".python-version",
    "web/.npmrc",
    "go.work",
    "web/AGENTS.md",
    "local/deep/a.cfg",
    ".env.test",
  ];
  const probe = `cat ${carried.join(" ")} && ! test -e local/b.txt`;
  const files = {
    ".gitignore": `${carried.join("\n")}\nlocal/\n`,
    ".worktreeinclude": "\uFEFF*.cfg\r\n.env.*\r\n",
    "web/a": "",
  };
  const box = await project({ files, config: `verify: "${probe}"` });
  for (const path of [...carried, "local/b.txt"]) box.write(path, "mine\n");
  await developer(box, `${probe} && ${FIX}`);
  const run = await box.json([...SOLO, "--pr"]);
  expect([run.checks, publishedPaths(box, run)]).toMatchObject([[{ before: 0, after: 0 }], ["add.sh"]]);
});

test("neither a copy nor a checkout lies below a dot folder, or has the person's name for Compose", async () => {
  const note = 'echo "$PWD $COMPOSE_PROJECT_NAME" >> ~/places';
  const box = await project({ config: `verify: '${note}'` });
  await developer(box, `${note}; ${FIX}`);
  await box.cli(SOLO, { reject: true, env: { COMPOSE_PROJECT_NAME: "repo" } });
  const places = new Set(box.read("../home/places").trim().split("\n"));
  expect([...places]).toEqual([0, 1].map(() => expect.stringMatching(/^(\/[^./][^/]*)+\/repo ap-\w{8}$/)));
});

test("a path dependency beside the repository resolves", async () => {
  const box = repoWith({
    "go.mod": "module shop\n\ngo 1.19\n\nrequire money v0.0.0\n\nreplace money => ../money\n",
    "shop_test.go":
      'package shop\nimport ("testing"; "money")\nfunc TestCents(t *testing.T) { if money.Cents != 100 { t.Fail() } }\n',
  });
  change(box, {
    "../money/go.mod": "module money\n",
    "../money/money.go": "package money\nconst Cents = 100\n",
  });
  change(box, { "README.md": "More.\n" });
  expect(await box.json(["check"])).toMatchObject({ status: "passed", tests: { ran: 1 } });
  change(box, { "../money/money.go": replace("100", "1") });
  expect((await box.json(["check"])).status).toBe("unresolved");
});

test("Yarn's Plug'n'Play finds the packages of its global cache, also those with peers", async () => {
  const box = repoWith({
    ".gitignore": ".yarn\n.pnp.*\n",
    "package.json": JSON.stringify({
      scripts: { test: `node -e "require('dep'); require('plugin')"` },
      dependencies: { dep: "file:./dep", plugin: "file:./plugin" },
    }),
    "dep/package.json": '{ "name": "dep", "version": "1.0.0" }',
    "dep/index.js": "",
    "plugin/package.json": '{ "name": "plugin", "version": "1.0.0", "peerDependencies": { "dep": "*" } }',
    "plugin/index.js": 'require("dep");',
  });
  box.env.PATH = tools("managers/node_modules/.bin") + delimiter + box.env.PATH;
  await box.spawn("yarn", ["install"], { reject: true, env: { YARN_ENABLE_TELEMETRY: "0" } });
  expect(box.read(".pnp.cjs")).toMatch(/"packageLocation": "\.\.\/.*\/__virtual__\//s);
  box.commit();
  change(box, { "README.md": "More.\n" });
  const { checks, failures } = await box.json(["check", "--base", "HEAD"]);
  expect(checks, JSON.stringify(failures)).toEqual([{ command: "yarn test", before: 0, after: 0 }]);
});

test("a mise.toml is trusted in a checkout exactly if the person trusts theirs", async () => {
  const box = withRunner("more", { "mise.toml": '[env]\nFLAVOUR = "{{ 6 * 7 }}"\n' });
  // Under CI mise trusts every file, and the team's shell has no such variable.
  const flags = ["check", "--no-cache", "--verify", "env -u CI mise env | grep FLAVOUR=42"];
  Object.assign(box.env, { MISE_OFFLINE: "1" });
  change(box, { "README.md": "More.\n" });
  expect((await box.json(flags)).status).toBe("unresolved");
  await box.spawn("mise", ["trust"], { reject: true });
  expect((await box.json(flags)).status).toBe("passed");
});

test("a changed schema whose generated client comes from the person is a concern, unless it is made anew", async () => {
  const box = repoWith({ ".gitignore": "node_modules/\n", "prisma/schema.prisma": "model A {}\n" });
  box.write("node_modules/.prisma/client/index.js", "");
  change(box, { "prisma/schema.prisma": append("model B {}") });
  const check = (...flags) => box.json(["check", "--verify", "true", ...flags]).then(findings);
  box.write("../bin/prisma", "#!/bin/sh\n", 0o755);
  expect(await check()).toBe("exit 0, unproven, [unverified] prisma/schema.prisma");
  expect(await check("--setup", `${box.path("../bin/prisma")} generate`)).toBe("exit 0, unproven");
});

test("a file whose line ends are turned is named, and one that keeps them is not", async () => {
  const lines = "one\r\ntwo\r\nthree\r\nfour\r\n";
  const box = repoWith({ "turned.txt": lines, "kept.txt": lines });
  change(box, { "turned.txt": "one\ntwo\n3\nfour\n", "kept.txt": "four\r\nthree\r\ntwo\r\none" });
  expect(findings(await box.json(["check", "--verify", "true"]))).toBe(
    "exit 0, unproven, [line-ends] turned.txt",
  );
});

test("a branch that tracks a local one is compared with that, and gets no credit for its fix", async () => {
  const box = repoWith(NODE_PROJECT);
  box.git("switch", "-qc", "lower");
  change(box, FIX_ADD);
  box.commit();
  box.git("switch", "-qc", "upper", "--track", "lower");
  change(box, { "README.md": "More.\n" });
  box.commit();
  for (const args of [[], ["upper"]])
    expect(await box.json(["check", ...args, "--prove"])).toMatchObject({
      exitCode: 3,
      files: [{ path: "README.md" }],
    });
});

test("a failure that only our checkout causes is no old failure, even beside a proven fix", async () => {
  const needy = nodeTest('test("reads", () => require("node:fs").readFileSync("local.json"));');
  const box = repoWith({ ...NODE_PROJECT, ".gitignore": "local.json\n", "test/needy.test.js": needy });
  box.git("switch", "-qc", "topic");
  change(box, FIX_ADD);
  box.commit();
  change(box, { "local.json": "{}", "src/math.js": append("// More.") });
  expect(findings(await box.json(["check", "--base", "HEAD", "--allow-failing"]))).toMatch(
    /^exit 3.*\[check-failed\] local\.json/,
  );
  expect(findings(await box.json(["check"]))).toMatch(/^exit 3.*\[check-failed\] local\.json/);
});

test("code under src/tools is expected to be tested, and a package that is tested through its build raises no alarm", async () => {
  const test = (from) => `require("node:test").test("loads", () => require("${from}"));\n`;
  const box = repoWith({
    Makefile: "test:\n\tcp -r packages/b/src packages/b/dist && node --test\n.PHONY: test\n",
    "packages/a/src/index.js": "exports.a = 1;\n",
    "packages/a/src/tools/grep.js": "exports.grep = 1;\n",
    "packages/a/a.test.js": test("./src/index.js"),
    "packages/b/src/index.js": "exports.b = 1;\n",
    "packages/b/b.test.js": test("./dist/index.js"),
  });
  change(box, {
    "packages/a/src/tools/grep.js": replace("1", "2"),
    "packages/b/src/index.js": replace("1", "2"),
  });
  expect(findings(await box.json(["check"]))).toBe(
    "exit 0, unproven, [untested] packages/a/src/tools/grep.js",
  );
});

test("what a pre-commit hook fixes before it fails is kept and checked", async () => {
  const box = await project();
  hook(box, "grep -q tidy add.sh || { echo '# tidy' >> add.sh; exit 1; }");
  await developer(box, FIX);
  const run = await box.json([...BUILD, "--pr"]);
  expect([run.status, box.git("show", `${run.work.commit}:add.sh`)]).toEqual([
    "passed",
    expect.stringContaining("# tidy"),
  ]);
  expect(run.tree).toBe(box.git("rev-parse", `${run.work.commit}^{tree}`));
});

test("what a pre-commit hook finds goes to the author", async () => {
  const box = await project();
  hook(box, "! grep -H UGLY add.sh");
  const calls = await developer(box, `${FIX}; echo '# UGLY' >> add.sh`, FIX);
  const run = await box.json([...BUILD, "--pr"]);
  expect([run.status, promptsOf(calls, "developer")[1]]).toEqual([
    "passed",
    expect.stringContaining("add.sh:# UGLY"),
  ]);
});

test("a folder beside the repository that only a script names is out of a check's reach", async () => {
  const box = repoWith({
    "package.json": JSON.stringify({ scripts: { test: "mkdir -p ../public && touch ../public/new" } }),
  });
  change(box, { "../public/mine": "", "README.md": "More.\n" });
  expect([(await box.json(["check"])).status, box.exists("../public/new")]).toEqual(["passed", false]);
});

test("tests that run in a project's .venv find its programs", async () => {
  const box = repoWith({ ".gitignore": ".venv\n" });
  box.write(".venv/bin/python", "#!/bin/sh\nexec own-program\n", 0o755);
  box.write(".venv/bin/own-program", "#!/bin/sh\n", 0o755);
  change(box, { "README.md": "More.\n" });
  expect((await box.json(["check", "--verify", ".venv/bin/python -m pytest"])).status).toBe("passed");
});
