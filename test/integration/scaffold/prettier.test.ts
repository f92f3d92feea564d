import { expect, test } from "vitest";
import { sandbox } from "../../support/sandbox.ts";

const EVERYTHING = "--all --mcp playwright --devcontainer --actions --guard --package github:a/b".split(" ");

test.each([[[]], [EVERYTHING], [[...EVERYTHING, "--lang", "ko"]]])(
  "Prettier accepts what init %j writes",
  async (flags) => {
    const box = sandbox();
    await box.init(...flags);
    await box.cli(["new", "mine", "--from", "solo"], { reject: true });
    const { exitCode, all } = await box.spawn("prettier", ["--check", "."]);
    expect(exitCode, all).toBe(0);
  },
);
