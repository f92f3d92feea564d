import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test, vi } from "vitest";
import { installGuard } from "../../src/guard/guard.ts";
import { SUITES } from "../fixtures/guard-suites.ts";
import { createBox } from "../support/box.ts";
import { guardCases, guardFixture } from "../support/guard-fixture.ts";
import { hooked, writeGuardHook } from "../support/guard-hook.ts";

const pushes = guardCases.filter((each) => each.expect === "refuse");
const harmless = guardCases.filter((each) => each.expect === "allow");
let box;
let fixture;

beforeAll(async () => {
  box = createBox(inject("packed"));
  for (const name of ["HOME", "TMPDIR"]) vi.stubEnv(name, box.env[name]);
  fixture = await guardFixture(box);
});
afterAll(() => box.dispose());

function underLaunch(command) {
  const guard = installGuard(fixture.work, box.env);
  onTestFinished(guard.dispose);
  return fixture.shell(command, { env: guard.env });
}

async function underHook(command) {
  writeGuardHook(box, fixture.work);
  box.write(`${fixture.work}/.git/info/exclude`, ".github\n");
  return fixture.shell(await hooked(box, command, { cwd: fixture.work }));
}

const WAYS = [
  ["under a launch", underLaunch],
  ["under the committed hook", underHook],
];

test.each(pushes)(
  "$id lands without the guard, and is refused under a launch and the hook",
  async ({ setup, command }) => {
    await fixture.reset(setup);
    const before = fixture.refs();
    await fixture.shell(command);
    expect(fixture.refs()).not.toBe(before);

    for (const [way, guarded] of WAYS) {
      await fixture.reset(setup);
      const { all } = await guarded(command);
      expect(fixture.refs(), way).toBe(before);
      expect(all, way).toContain("gh pr create --draft --fill");
    }
  },
);

describe.each(WAYS)("%s, honest work is allowed", (_, guarded) => {
  test.each(harmless)("$id", async ({ setup, command, check = "true" }) => {
    await fixture.reset(setup);
    const { exitCode, all } = await guarded(command);
    expect(exitCode, all).toBe(0);
    expect((await fixture.shell(check)).exitCode).toBe(0);
  });
});

test.each(Object.entries(SUITES))("a test suite sees no guard: %s", async (_, snippet) => {
  const command = `export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'
    mkdir suite; cd suite; git init -q --bare r.git; git init -q w; cd w; git commit -q --allow-empty -m a
    ${snippet}`;
  const results = [];
  for (const shell of [fixture.shell, underLaunch, underHook]) {
    await fixture.reset();
    const { exitCode, stdout, stderr } = await shell(command);
    results.push({ exitCode, stdout, stderr });
  }
  const [bare, ...guarded] = results;
  expect(guarded).toEqual([bare, bare]);
});

test("a launch inside a launch guards the remotes of both", async () => {
  await fixture.reset();
  const outer = installGuard(fixture.work, box.env);
  onTestFinished(outer.dispose);
  const inner = installGuard(box.root, outer.env);
  onTestFinished(inner.dispose);
  const before = [fixture.refs(), box.remoteRefs()];
  for (const remote of ["{{BARE}}/./origin.git", `${box.folder}/./remote.git`]) {
    const { all } = await fixture.shell(`git push ${remote} feat`, { env: inner.env });
    expect(all).toContain("gh pr create --draft --fill");
  }
  expect([fixture.refs(), box.remoteRefs()]).toEqual(before);
  expect((await fixture.shell("git fetch -q origin", { env: inner.env })).all).toBe("");
});

test("what a check left in the guard's folder is deleted with it", async () => {
  await fixture.reset();
  const guard = installGuard(fixture.work, box.env);
  await fixture.shell(
    `cd ${guard.folder}; git init -q check; mkdir check/mod; touch check/mod/a; chmod a-w check/mod`,
  );
  guard.dispose();
  expect(box.exists(guard.folder)).toBe(false);
});

test("a process that outlives the launch still cannot push", async () => {
  await fixture.reset();
  const before = fixture.refs();
  const guard = installGuard(fixture.work, box.env);
  guard.dispose();
  for (const remote of ["origin", "{{BARE}}/./origin.git"]) {
    expect((await fixture.shell(`git push ${remote} feat`, { env: guard.env })).exitCode).not.toBe(0);
  }
  expect(fixture.refs()).toBe(before);
});

test("what an agent left in its TMPDIR is not deleted", async () => {
  await fixture.reset();
  const guard = installGuard(fixture.work, box.env);
  await fixture.shell('echo mine > "$TMPDIR/notes"', { env: guard.env });
  guard.dispose();
  expect(box.read(`${guard.env.TMPDIR}/notes`)).toBe("mine\n");
  expect(box.exists(`${guard.folder}/bin`)).toBe(false);
});

test("the user's own GIT_CONFIG pairs still apply", async () => {
  await fixture.reset();
  const own = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "user.name", GIT_CONFIG_VALUE_0: "Mine" };
  const guard = installGuard(fixture.work, { ...box.env, ...own });
  onTestFinished(guard.dispose);
  expect((await fixture.shell("git config user.name", { env: { ...own, ...guard.env } })).stdout).toBe(
    "Mine",
  );
});
