import { expect, test } from "vitest";
import { commandReference } from "../../../scripts/command-reference.ts";
import { createProgram } from "../../../src/cli/main.ts";

test("the command reference is what the CLI declares; -u writes it anew", async () => {
  await expect(commandReference(createProgram())).toMatchFileSnapshot("../../../docs/commands.md");
});
