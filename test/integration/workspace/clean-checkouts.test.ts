// What passes is what a fresh clone of the result gives.
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import {
  codesOf,
  developer,
  FAILING_TEST,
  FIX,
  filesIn,
  pathsOf,
  project,
  publishedPaths,
  SOLO,
} from "../../support/project.ts";
import { sandbox } from "../../support/sandbox.ts";

const ONE_ROUND = [...SOLO, "--max-turns", "2"];
const verdictOf = async (box, ...flags) => (await box.json([...ONE_ROUND, ...flags])).turns.at(-1).choice;

test.each([
  [
    "a patch inside node_modules",
    "grep -q fixed node_modules/dep/index.js",
    "echo fixed > node_modules/dep/index.js",
  ],
  ["an ignored file", "test -e made.log", "touch made.log"],
  ["an empty folder", "test -d empty", "mkdir empty"],
  ["a file that only the person has", "! test -e uses-env || test -e .env", "touch uses-env"],
])("a change that needs %s does not pass", async (_, check, command) => {
  const box = await project({ config: `verify: "${check}"` });
  box.write("node_modules/dep/index.js", "broken\n");
  box.write(".env", "A=1\n");
  const before = filesIn(box.root);
  await developer(box, `${command}; touch work`);
  expect([await verdictOf(box), filesIn(box.root)]).toEqual(["revise", before]);
});

test("what the person edits while the baseline runs has no part in the evidence", async () => {
  const box = await project({ files: FAILING_TEST, config: `verify: (cd ~/../repo && ${FIX}); sh check.sh` });
  await developer(box, "touch work");
  const run = await box.json(ONE_ROUND);
  expect([box.read("add.sh"), run.checks]).toMatchObject([
    expect.stringContaining("+"),
    [{ before: 1, after: 1 }],
  ]);
});

test("a base that passes only with an ignored file names the key to set, and `copy` then gives it", async () => {
  const box = await project({ config: "verify: cat .env && sh check.sh" });
  for (const path of [".env", "deps/other"]) box.write(path, "A=1\n");
  await developer(box, FIX);
  expect((await box.json(ONE_ROUND)).notices.join()).toContain("`copy: [.env]`");
  box.edit(".github/agent-patterns/config.yaml", (text) => `${text}copy: [.env]\n`);
  expect(await box.json(SOLO)).toMatchObject({ status: "passed", files: [{ path: "add.sh" }], notices: [] });
});

test.skipIf(process.platform !== "linux")(
  "a file whose name is not UTF-8 is deleted and added like any other",
  async () => {
    const box = await project({ config: "" });
    writeFileSync(Buffer.from(`${box.root}/caf\xe9`, "latin1"), "old\n");
    box.commit();
    await developer(box, "rm caf*; echo new > $(printf 'th\\351')");
    const run = await box.json([...SOLO, "--worktree"]);
    await box.cli(["runs", "apply", run.id], { reject: true });
    expect(box.git("rev-parse", `${run.work.commit}^{tree}`)).toBe(run.tree);
    expect(box.git("diff", "--name-status", "main", run.work.commit)).toBe('D\t"caf\\351"\nA\t"th\\351"');
    expect(box.git("status", "--porcelain", ":!docs")).toBe(' D "caf\\351"\n?? "th\\351"');
  },
);

describe("dependencies", () => {
  const manifest = (more) => JSON.stringify({ name: "app", dependencies: { dep: "1" }, ...more });

  /** A project with packages installed, and an npm that only says where it was asked to install. */
  async function installed(setup = "npm ci") {
    const box = await project({
      files: { "package.json": manifest() },
      config: `verify: test -e node_modules/dep/index.js\nsetup: ${setup}`,
    });
    box.write(
      "../bin/npm",
      '#!/bin/sh\necho "$*" >> ~/npm.log; mkdir -p node_modules/dep; touch node_modules/dep/index.js\n',
      0o755,
    );
    box.env.PATH = `${box.path("../bin")}:${box.env.PATH}`;
    box.write("node_modules/dep/index.js", "mine\n");
    box.write("../home/npm.log", "");
    return { box, log: () => box.read("../home/npm.log").split("\n").filter(Boolean) };
  }

  test("are copied, and only the rest of the set-up runs", async () => {
    const { box, log } = await installed("npm ci && npm run build");
    await developer(box, `echo '${manifest({ version: "2.0.0" })}' > package.json`);
    expect([(await box.json([...SOLO, "--pr"])).status, new Set(log())]).toEqual([
      "passed",
      new Set(["run build"]),
    ]);
  });

  test("are installed afresh for a change to what the manifest asks for", async () => {
    const { box, log } = await installed();
    await developer(box, `echo '${manifest({ devDependencies: { more: "1" } })}' > package.json`);
    expect([(await box.json(SOLO)).status, log(), box.read("node_modules/dep/index.js")]).toEqual([
      "passed",
      ["ci"],
      "mine\n",
    ]);
  });

  test("are installed where the person's lack one, and where no `setup` says how", async () => {
    const { box, log } = await installed("");
    await developer(box, `echo '${manifest({ dependencies: { dep: "2" } })}' > package.json`);
    await box.cli(SOLO, { reject: true });
    expect(log()).toEqual(["install --no-package-lock"]);

    const behind = await installed();
    behind.box.write("package.json", manifest({ devDependencies: { more: "1" } }));
    await developer(behind.box, FIX);
    await behind.box.cli(SOLO, { reject: true });
    expect(new Set(behind.log())).toEqual(new Set(["ci"]));
  });

  test("still get what an install builds from the project's own files", async () => {
    const { box, log } = await installed();
    box.write("package.json", manifest({ scripts: { postinstall: "prisma generate", prepare: "husky" } }));
    await developer(box, FIX);
    await box.cli(SOLO, { reject: true });
    expect(new Set(log())).toEqual(new Set(["run postinstall"]));
  });

  test("`--setup` replaces the detected command", async () => {
    const box = sandbox();
    box.write("package.json", manifest({ dependencies: { dep: "file:./nowhere.tgz" } }));
    await developer(box, "touch work");
    const run = await box.json([...SOLO, "--verify", "test -e made", "--setup", "touch made"]);
    expect([run.status, pathsOf(run)]).toEqual(["passed", ["work"]]);
  });

  test("a failed set-up stops the run before any model call, with its output", async () => {
    const box = await project({ config: "setup: echo no-$((6 * 7)); exit 3" });
    const calls = await developer(box, FIX);
    expect([await box.json(SOLO), calls]).toMatchObject([
      { status: "failed", reason: expect.stringMatching(/exit code 3.*no-42/s) },
      [],
    ]);
  });

  test("what `copy` and the set-up add is not committed", async () => {
    const box = await project({
      config:
        "verify: test -f local.cfg -a -f lock -a -f extra\nsetup: touch lock; echo >> README.md\ncopy: ['*.cfg']",
    });
    box.write("local.cfg", "mine\n");
    await developer(box, FIX);
    const run = await box.json([...SOLO, "--worktree", "--setup", "touch extra"]);
    expect([run.checks, publishedPaths(box, run)]).toMatchObject([[{ before: 0, after: 0 }], ["add.sh"]]);
  });

  test.each([
    ["holds a relative link", "node_modules", () => "../lib"],
    ["holds an absolute link", "node_modules", (box) => box.path("lib")],
    ["is a link to another checkout's", "../other/node_modules", () => "../lib"],
  ])("a node_modules that %s loads the candidate's sources", async (_, folder, target) => {
    const box = await project({
      files: { "lib/a": "old\n" },
      config: "verify: grep -q new node_modules/lib/a",
    });
    box.write("../other/lib/a", "old\n");
    mkdirSync(box.path(folder), { recursive: true });
    symlinkSync(target(box), box.path(`${folder}/lib`));
    if (folder !== "node_modules") symlinkSync(box.path(folder), box.path("node_modules"));
    await developer(box, "echo new > node_modules/lib/a");
    const run = await box.json([...SOLO, "--worktree"]);
    expect([run.proven, pathsOf(run), box.read("lib/a"), box.read("../other/lib/a")]).toEqual([
      true,
      ["lib/a"],
      "old\n",
      "old\n",
    ]);
  });
});

describe("Python", () => {
  const FILES = { "src/app.py": "VALUE = 1\n", "pyproject.toml": "", ".gitignore": ".venv\n" };
  const check = (python) => `verify: ${python} -B -c "import app; assert app.VALUE == 2"`;
  const sitePackages = async (box, python, what) =>
    (await box.spawn(python, ["-c", `import site; print(site.${what})`], { reject: true })).stdout;

  test.each([
    ["in the project", ".venv", ".venv/bin/python"],
    ["that is active", "../venv", "python3"],
  ])(
    "an editable install in an environment %s imports the team's code, and is not written to",
    async (_, folder, python) => {
      const box = await project({
        files: FILES,
        config: `${check(python)}\nsetup: touch "\${VIRTUAL_ENV:-.venv}/installed"`,
      });
      await box.spawn("python3", ["-m", "venv", "--without-pip", folder], { reject: true });
      box.write(
        `${await sitePackages(box, `${folder}/bin/python`, "getsitepackages()[0]")}/__editable__.app.pth`,
        `${box.path("src")}\n`,
      );
      const env =
        folder === ".venv"
          ? {}
          : { VIRTUAL_ENV: box.path(folder), PATH: `${box.path(folder)}/bin:${box.env.PATH}` };
      await developer(box, "echo 'VALUE = 2' > src/app.py");
      const run = await box.json([...SOLO, "--worktree"], { env });
      expect([run.status, run.proven, box.exists(`${folder}/installed`)]).toEqual(["passed", true, false]);
    },
  );

  test("so does one outside any environment, also through a link to the project", async () => {
    const box = await project({ files: FILES, config: check("python3") });
    symlinkSync(box.root, box.path("../link"));
    box.write(
      `${await sitePackages(box, "python3", "getusersitepackages()")}/app.pth`,
      `${box.path("../link/src")}\n`,
    );
    await developer(box, "echo 'VALUE = 2' > src/app.py");
    expect(await box.json([...SOLO, "--worktree"])).toMatchObject({ status: "passed", proven: true });
  });
});

test("no checkout shares a Cargo target, and a runner is told to start its own server", async () => {
  const check = 'test "$CI" = true && test "$CARGO_TARGET_DIR" = "$PWD/target" && mkdir "$CARGO_TARGET_DIR"';
  const box = await project({ config: `verify: ${check}` });
  await developer(box, FIX);
  const run = await box.json(SOLO, { env: { CARGO_TARGET_DIR: box.path("../target") } });
  expect([run.checks, box.exists("../target")]).toMatchObject([[{ before: 0, after: 0 }], false]);
});

describe("a project in a subfolder", () => {
  test.each([
    ["detected checks", []],
    ["a check that names no file", ["--verify", "make test"]],
    ["a check that names one of its files", ["--verify", "sh check.sh"]],
    ["a check that was written for the root", ["--verify", "cd web && make test"]],
  ])("runs %s there", async (_, flags) => {
    const box = sandbox();
    box.write("web/Makefile", "test:\n\t@sh check.sh\n");
    box.write("web/check.sh", "test -e fixed\n");
    await developer(box, "touch web/fixed");
    const run = await box.json([...SOLO, ...flags], { cwd: box.path("web") });
    expect([run.status, run.proven, codesOf(run)]).toEqual(["passed", true, []]);
  });
});

test("a copy has the person's submodules, and an edit in one is left out", async () => {
  const box = await project({ config: "" });
  box.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", box.remote, "lib");
  box.commit();
  await developer(box, "cp lib/add.sh copy.sh", `${FIX}; echo theirs > lib/README.md`);
  expect(pathsOf(await box.json([...SOLO, "--worktree"]))).toEqual(["copy.sh"]);
  const run = await box.json([...ONE_ROUND, "--pr"]);
  expect([run.turns.at(-1).choice, run.concerns[0], box.git("-C", "lib", "status", "-s")]).toEqual([
    "revise",
    { code: "left-out", message: expect.stringMatching(/: lib$/) },
    "",
  ]);
});

test("a copy is as sparse as the person's checkout, and a commit drops no file outside the cone", async () => {
  const box = await project({ files: { "far/a.txt": "a\n", "far/b.txt": "b\n" }, config: "" });
  box.git("sparse-checkout", "set", ".github", "test");
  await developer(box, "mkdir far && echo new | tee far/a.txt > far/c.txt");
  expect(publishedPaths(box, await box.json([...SOLO, "--pr"]))).toEqual(["far/a.txt", "far/c.txt"]);
});
