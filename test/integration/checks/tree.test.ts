import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  BUILD,
  codesOf,
  developer,
  does,
  FAILING_TEST,
  FIX,
  PASS,
  project,
  publishedPaths,
} from "../../support/project.ts";
import { copyOf } from "../../support/runs.ts";
import { pathOf, promptsOf, team, tool } from "../../support/script.ts";

describe("a verdict is void", () => {
  test("once the work is taken out of the copy in a pause", async () => {
    const box = await project({ files: FAILING_TEST });
    await developer(box, FIX);
    await box.cli([...BUILD, "--max-turns", "3"]);
    box.git("-C", copyOf(box), "stash", "-q");
    const run = await box.json(["resume", "--max-turns", "9"]);
    expect(pathOf(run).slice(2)).toEqual([
      "reviewer#1 pass",
      "reviewer#1/again#1 revise",
      "developer#2",
      "reviewer#2 pass",
      "finally/scribe",
    ]);
  });

  test.each(["reviewer", "scribe"])("once a late process writes a file while the %s speaks", async (role) => {
    const box = await project({ config: "verify: sh check.sh\npublish: draft" });
    const late = () => {
      box.write(join(copyOf(box), "late.sh"), "late\n");
      return PASS;
    };
    const calls = await box.model(team({ developer: [does(FIX)], reviewer: [PASS], [role]: [late, PASS] }));
    const run = await box.json([...BUILD, "--pr"]);

    expect(promptsOf(calls, "reviewer").map((prompt) => prompt.includes("late.sh"))).toEqual([false, true]);
    expect([box.checkRuns().length, run.tree]).toEqual([
      3,
      box.git("rev-parse", `${run.work.commit}^{tree}`),
    ]);
  });

  test("and a run whose files never rest ends unresolved", async () => {
    const box = await project({ config: "" });
    const restless = (call) => {
      box.write(join(copyOf(box), "late.sh"), call.prompt);
      return PASS;
    };
    await box.model(team({ developer: [does(FIX)], reviewer: [restless] }));
    expect(await box.json(BUILD)).toMatchObject({
      status: "unresolved",
      reason: expect.stringContaining("kept changing"),
    });
  });
});

describe("the commit", () => {
  test("holds nothing that a check wrote, nor a link to packages", async () => {
    const box = await project({
      files: { "badge.txt": "old\n" },
      config: "verify: sh check.sh; date +%N | tee report.txt > badge.txt",
    });
    await developer(box, `${FIX}; date | tee report.txt; ln -s "$HOME" node_modules`);
    const run = await box.json([...BUILD, "--pr"]);
    expect([publishedPaths(box, run), run.concerns]).toEqual([["add.sh"], []]);
  });

  test("holds the team's file as it is, whatever a check makes of it", async () => {
    const box = await project({ config: "verify: sed -i s/ugly/neat/ *.sh" });
    await developer(box, "echo ugly > new.sh");
    const run = await box.json([...BUILD, "--pr"]);
    expect(box.git("show", `${run.work.commit}:new.sh`)).toBe("ugly");
  });

  test("cannot lean on the person's uncommitted files", async () => {
    const box = await project();
    box.write("helper.sh", "echo $(($1 + $2))\n");
    await developer(box, "echo '. ./helper.sh' > add.sh");
    expect(await box.json([...BUILD, "--pr"])).toMatchObject({
      status: "unresolved",
      checks: [{ before: 0, after: 1 }],
    });
    expect(box.git("branch", "--list", "agent/*")).toBe("");
  });
});

describe("ignored files", () => {
  test("that a role makes do not reach the checks", async () => {
    const box = await project({ files: FAILING_TEST });
    const calls = await developer(
      box,
      "mkdir deps; echo 'echo $(($1 + $2))' > deps/add; echo '. deps/add' > add.sh",
      FIX,
    );
    const run = await box.json([...BUILD, "--pr"]);
    expect(promptsOf(calls, "developer")[1]).toMatch(/cannot open deps\/add|deps\/add: No such file/);
    expect([run.status, codesOf(run)]).toEqual(["passed", ["left-out"]]);
  });

  test("that a role writes on purpose are left out, and a log or an install is no concern", async () => {
    const box = await project();
    const secret = [tool("create", { path: ".env", file_text: "A=1\n" }), "Done."];
    await box.model(
      team({
        developer: [does(`${FIX}; echo x > debug.log; mkdir node_modules; touch node_modules/a`), secret],
        reviewer: [PASS],
      }),
    );
    expect(codesOf(await box.json(BUILD))).toEqual([]);
    expect(codesOf(await box.json(BUILD))).toContain("left-out");
  });
});

test("a file that git cannot read is named", async () => {
  const box = await project({ files: { ".gitattributes": "*.bin filter=broken\n" } });
  box.git("config", "filter.broken.clean", "false");
  box.git("config", "filter.broken.required", "true");
  box.write("mine.bin", "x");
  await developer(box, `${FIX}; echo x > theirs.bin`);
  const run = await box.json(BUILD);
  expect(run).toMatchObject({
    files: [{ path: "add.sh" }],
    concerns: [{ code: "left-out", message: expect.stringMatching(/: theirs\.bin$/) }],
  });
  expect(run.notices).toEqual([expect.stringMatching(/cannot be read: mine\.bin$/)]);
});
