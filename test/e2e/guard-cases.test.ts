import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test, vi } from "vitest";
import { installGuard } from "../../src/guard/guard.ts";
import { createBox } from "../support/box.ts";
import { guardCases, guardFixture } from "../support/guard-fixture.ts";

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

function guarded(command) {
  const guard = installGuard(fixture.work, box.env);
  onTestFinished(guard.dispose);
  return fixture.shell(command, { env: guard.env });
}

describe("a push lands without the guard, and is refused with it", () => {
  test.each(pushes)("$id", async ({ setup, command }) => {
    await fixture.reset(setup);
    const before = fixture.refs();
    await fixture.shell(command);
    expect(fixture.refs()).not.toBe(before);

    await fixture.reset(setup);
    const { all } = await guarded(command);
    expect(fixture.refs()).toBe(before);
    expect(all).toContain("gh pr create --draft --fill");
  });
});

describe("honest work is allowed", () => {
  test.each(harmless)("$id", async ({ setup, command, check = "true" }) => {
    await fixture.reset(setup);
    const { exitCode, all } = await guarded(command);
    expect(exitCode, all).toBe(0);
    expect((await fixture.shell(check)).exitCode).toBe(0);
  });
});

test("a process that outlives the launch still cannot push", async () => {
  await fixture.reset();
  const before = fixture.refs();
  const guard = installGuard(fixture.work, box.env);
  guard.dispose();
  const { exitCode } = await fixture.shell("git push {{BARE}}/origin.git feat", { env: guard.env });
  expect(exitCode).not.toBe(0);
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
