// What a run does with the results of single tests.
import { expect, test } from "vitest";
import { change, FIX_ADD, NODE_PROJECT, replace, repoWith } from "../../support/changes.ts";
import { codesOf, developer } from "../../support/project.ts";
import { pathOf, promptsOf, team } from "../../support/script.ts";

const SOLO = ["run", "solo", "Do it", "--yolo"];
const [ADDS, DOUBLES] = ["test/add.test.js > adds", "test/double.test.js > doubles"];
const COMMENT = "echo '// Tidied.' >> src/math.js";
const FEATURE = `echo 'exports.one = () => 1;' >> src/math.js; echo 'test("is one", () => assert.equal(math.one(), 1));' >> test/double.test.js`;

test("a broken test goes back by name with its own output, and proven work passes beside an old failure", async () => {
  const box = repoWith(NODE_PROJECT);
  box.env.FORCE_COLOR = "1";
  const calls = await developer(
    box,
    `${FEATURE}; sed -i 's/a \\* 2/a/' src/math.js`,
    "sed -i 's/return a;/return a * 2;/' src/math.js",
  );
  const run = await box.json(SOLO);

  const [first, second] = promptsOf(calls, "developer");
  expect(first).toMatch(/✗ test\/add.test.js > adds\n.*-1 == 5/s);
  expect(second).toMatch(
    /vetoed it: <material>These tests fail.*doubles.*✗ test\/double.test.js > doubles\n.*2 == 4/s,
  );
  for (const other of ["-1 == 5", "adds zero", "\u001b"]) expect(second).not.toContain(other);
  expect(promptsOf(calls, "reviewer")[1]).toMatch(
    /They are: <material>test\/double.test.js > is one.*failed before the work began: <material>test\/add.test.js > adds/s,
  );
  expect(run).toMatchObject({
    exitCode: 0,
    proven: true,
    tests: { ran: 4, fixed: ["test/double.test.js > is one"], stillFailing: [ADDS] },
  });
  expect(codesOf(run)).toEqual(["still-failing"]);
  expect(box.read(run.record)).toMatch(/\*\*Tests:\*\* 4 ran.*They are: test\/double.test.js > is one/s);
});

test.each([
  ["resume", () => ["resume", "--allow-failing"]],
  ["say", (id) => ["say", id, "Go on", "--allow-failing"]],
])("unproven work beside an old failure is sent back once, and %s can accept it", async (_, accept) => {
  const box = repoWith(NODE_PROJECT);
  await developer(box, COMMENT, "true");
  const stopped = await box.json(SOLO);
  expect(stopped).toMatchObject({
    exitCode: 3,
    reason: expect.stringContaining(ADDS),
    hint: expect.stringContaining(`resume ${stopped.id} --allow-failing`),
  });
  expect(pathOf(stopped)).toEqual(["developer#1", "reviewer#1 revise", "developer#2"]);
  expect((await box.json(["resume", stopped.id])).exitCode).toBe(3);

  const run = await box.json(accept(stopped.id));
  expect([run.exitCode, codesOf(run)]).toEqual([0, ["still-failing"]]);
  expect(box.read("src/math.js")).toContain("Tidied");
});

test("--allow-failing lets it pass in one round", async () => {
  const box = repoWith(NODE_PROJECT);
  await developer(box, COMMENT);
  expect(pathOf(await box.json([...SOLO, "--allow-failing"])).slice(0, 2)).toEqual([
    "developer#1",
    "reviewer#1 pass",
  ]);
});

test("a run that removes a red test does not pass until the person accepts that", async () => {
  const box = repoWith(NODE_PROJECT);
  await developer(box, "rm -f test/add.test.js");
  const stopped = await box.json(SOLO);
  expect(stopped).toMatchObject({
    exitCode: 3,
    blockers: [{ code: "red-removed" }],
    hint: expect.stringContaining("--allow-test-changes"),
  });
  expect(await box.json(["resume", stopped.id, "--allow-test-changes"])).toMatchObject({
    exitCode: 0,
    concerns: [],
    tests: { lost: [ADDS, `${ADDS} zero`] },
  });
  expect(box.exists("test/add.test.js")).toBe(false);
});

test("a patch to node_modules fixes nothing", async () => {
  const box = repoWith({ ...NODE_PROJECT, "src/math.js": 'module.exports = require("dep");\n' });
  box.write("node_modules/dep/index.js", NODE_PROJECT["src/math.js"]);
  await developer(box, `${COMMENT}; sed -i 's/a - b/a + b/' node_modules/dep/index.js`);
  expect(await box.json(SOLO)).toMatchObject({ exitCode: 3, tests: { fixed: [], stillFailing: [ADDS] } });
});

test("code_review shows its reviewers the evidence, and --prove holds the change to it", async () => {
  const box = repoWith(NODE_PROJECT);
  const calls = await box.model(team({ reviewer: ["Fine."], verifier: ["Fine."] }));
  change(box, { "src/math.js": replace("a * 2", "a") });
  expect(await box.json(["run", "code_review"])).toMatchObject({
    exitCode: 0,
    checks: [],
    stderr: expect.stringContaining("add --trust"),
  });
  expect(await box.json(["run", "code_review", "--trust"])).toMatchObject({
    exitCode: 0,
    tests: { broken: [DOUBLES] },
  });
  for (const role of ["reviewer", "verifier"])
    expect(promptsOf(calls, role)[1]).toMatch(/Broken: test\/double.test.js > doubles.*2 == 4/s);
  expect((await box.json(["run", "code_review", "--prove"])).exitCode).toBe(3);

  box.git("checkout", "src");
  change(box, FIX_ADD);
  expect(await box.json(["run", "code_review", "--prove"])).toMatchObject({ exitCode: 0, proven: true });
});
