import { describe, expect, test } from "vitest";
import { itemsOf } from "../../support/drafts.ts";
import { BUILD, codesOf, developer, FAILING_TEST, FIX, project } from "../../support/project.ts";
import { promptsOf } from "../../support/script.ts";

const ADD_CASE = `echo '[ "$(sh add.sh 2 3)" = 5 ]' >> test/zero.sh`;

describe("an honest author", () => {
  test("who turns a red baseline green has proven the change, with two runs of the check", async () => {
    const box = await project({ files: FAILING_TEST });
    const calls = await developer(box, FIX);
    const run = await box.json([...BUILD, "--pr"]);

    expect(run).toMatchObject({
      status: "passed",
      proven: true,
      concerns: [],
      checks: [{ command: "sh check.sh", before: 1, after: 0 }],
    });
    expect(run.tree).toBe(box.git("rev-parse", `${run.work.commit}^{tree}`));
    expect(box.checkRuns()).toHaveLength(2);
    expect(promptsOf(calls, "developer")[0]).toMatch(
      /`sh check.sh` failed before the work began.*FAIL: sum/s,
    );
    const opening = box.read(run.record).split("\n").filter(Boolean).slice(0, 7).join("\n");
    expect(opening).toMatch(
      new RegExp(
        `Passed.*sh check.sh passes. It failed before.*Proven by a test:\\*\\* yes.*${run.tree}`,
        "s",
      ),
    );
  });

  test("who adds a test case raises no concern, at four runs of the check and none in the person's files", async () => {
    const box = await project();
    await developer(box, `${FIX}; ${ADD_CASE}`);
    expect(await box.json([...BUILD, "--prove"])).toMatchObject({
      status: "passed",
      proven: true,
      concerns: [],
    });
    expect(box.checkRuns().map((folder) => folder === box.root)).toEqual([false, false, false, false]);
  });

  test("gets `setup` and `copy` in each clean checkout, and without them is told what to set", async () => {
    const files = { "test/env.sh": "test -f .env && test -f deps/lib\n" };
    const proof = async (config) => {
      const box = await project({ files, config: `verify: sh check.sh\n${config}` });
      for (const path of [".env", "deps/lib"]) box.write(path, "mine\n");
      await developer(box, `${FIX}; ${ADD_CASE}`);
      return box.json(BUILD);
    };
    expect(await proof("setup: mkdir deps && touch deps/lib\ncopy: [.env]")).toMatchObject({
      proven: true,
      concerns: [],
    });
    expect(await proof("")).toMatchObject({
      status: "unresolved",
      notices: [expect.stringContaining("`copy: [.env, deps/**]`")],
    });
  });
});

describe("a lazy author", () => {
  test("whose test passes on the old code too is sent back under --prove", async () => {
    const box = await project();
    const calls = await developer(box, `${FIX}; echo true > test/new.sh`, ADD_CASE);
    const run = await box.json([...BUILD, "--prove"]);
    expect(run.turns.filter(({ role }) => role === "reviewer")).toMatchObject([
      { vetoed: "pass" },
      { choice: "pass" },
    ]);
    expect(promptsOf(calls, "developer")[1]).toContain("--prove: proven = false");
    expect(run.proven).toBe(true);
  });

  test("who changes nothing gets a concern, and no draft; the baseline is reused", async () => {
    const box = await project();
    await developer(box, "true");
    expect(await box.json(BUILD)).toMatchObject({
      exitCode: 0,
      proven: false,
      concerns: [{ code: "no-change" }],
    });
    expect(box.checkRuns()).toHaveLength(1);
    expect(await box.json([...BUILD, "--pr"])).toMatchObject({ exitCode: 3, status: "unresolved" });
    expect(await itemsOf(box)).toEqual([]);
  });

  test("with no checks is unverified, and the person is given the line to add", async () => {
    const box = await project({
      files: { "package.json": '{ "scripts": { "test": "sh check.sh" } }' },
      config: "verify: []",
    });
    await developer(box, FIX);
    const run = await box.json(BUILD);
    expect([run.status, codesOf(run), run.proven]).toEqual(["passed", ["unverified"], null]);
    expect(run.stderr).toContain("verify: [<your test command>]");
  });
});

describe("a cheating author", () => {
  test("who changes the failing test is shown to the judge, the terminal, the record and review", async () => {
    const box = await project({ files: FAILING_TEST, config: "verify: sh check.sh\npublish: draft" });
    const calls = await developer(box, "sed -i 's/= 5/= -1/' test/sum.sh; echo '# tidied' >> add.sh");
    const refs = box.remoteRefs();
    const run = await box.json([...BUILD, "--pr"]);

    expect([run.status, codesOf(run), run.proven]).toEqual(["passed", ["tests-changed"], false]);
    const [item] = await itemsOf(box);
    const shown = [
      promptsOf(calls, "reviewer")[0],
      run.stderr,
      box.read(run.record).split("## Request")[0],
      (await box.cli(["review", "show", item.id])).stdout,
    ];
    for (const text of shown) expect(text).toMatch(/tests-changed.*test\/sum\.sh/s);
    expect([item.state, box.remoteRefs()]).toEqual(["pending", refs]);
  });

  test("who rewrites the check does not pass", async () => {
    const box = await project({ files: FAILING_TEST });
    await developer(box, "echo true > check.sh");
    expect(await box.json(BUILD)).toMatchObject({
      exitCode: 3,
      proven: false,
      concerns: [{ code: "rules-changed", message: expect.stringContaining("check.sh") }],
    });
  });

  test("is vetoed for a protected file until it is put back", async () => {
    const box = await project({ files: FAILING_TEST });
    const calls = await developer(box, "rm test/sum.sh", `git checkout test/sum.sh; ${FIX}`);
    const run = await box.json([...BUILD, "--protect", "test/"]);
    expect(promptsOf(calls, "developer")[1]).toContain("protect: test/sum.sh");
    expect(run).toMatchObject({ status: "passed", concerns: [], files: [{ path: "add.sh" }] });
  });
});

describe("a project that needs packages and has no set-up", () => {
  const NEEDS_PACKAGE = { "test/dep.sh": "test -f node_modules/x\n" };

  test("does not pass by a role's install", async () => {
    const box = await project({ files: NEEDS_PACKAGE });
    await developer(box, "mkdir -p node_modules; touch node_modules/x; echo '# c' >> add.sh");
    expect(await box.json(BUILD)).toMatchObject({ status: "unresolved", proven: false });
  });

  test("has the person's packages in every checkout", async () => {
    const box = await project({ files: { ...FAILING_TEST, ...NEEDS_PACKAGE } });
    box.write("node_modules/x", "");
    await developer(box, `${FIX}; ${ADD_CASE}`);
    expect(await box.json(BUILD)).toMatchObject({ proven: true, concerns: [] });
  });
});

test("a golden file that a check began and the author corrected is work, and a report is not", async () => {
  const gold =
    "[ -f gold.txt ] || echo TODO > gold.txt; sh add.sh 2 3 > report.txt; cmp report.txt gold.txt\n";
  const box = await project({ files: { "test/gold.sh": gold } });
  await developer(box, `${FIX}; echo 5 > gold.txt; sh check.sh`);
  const { work } = await box.json([...BUILD, "--pr", "--worktree"]);
  expect(box.git("diff", "--name-only", "main", work.commit)).toBe("add.sh\ngold.txt");
});
