import { expect, test } from "vitest";
import { sandbox } from "../../support/sandbox.ts";

test("every command's --help has an example", async () => {
  const box = sandbox();
  const commands = [[]];
  for (const words of commands) {
    const { stdout } = await box.cli([...words, "--help"]);
    expect(stdout).toContain(`Example:\n  ${["agent-patterns", ...words].join(" ")}`);
    const listed = stdout.split("\n\n").filter((part) => !/^(Usage|Arguments|Example):/.test(part));
    for (const [, name] of listed.join("\n").matchAll(/^ {2}(?!help)([a-z]+) /gm))
      commands.push([...words, name]);
  }
  expect(commands).toEqual(expect.arrayContaining([["init"], ["runs", "show"], ["review", "audit"]]));
});
