import { expect, test } from "vitest";
import { installed } from "../../support/sandbox.ts";
import { choose, team } from "../../support/script.ts";

const HOME = ".github/agent-patterns";

test.each([
  ["YAML that does not parse", "name: [mine"],
  ["a step that leads nowhere", "name: mine\ndescription: x\nsteps: { a: { run: 'true', next: b } }"],
  ["a role with no prompt", "name: mine\ndescription: x\nroles: { a: { tools: [read] } }\nsteps: { a: {} }"],
])("%s stops only what uses that pattern", async (_, yaml) => {
  const box = await installed();
  box.write(`${HOME}/patterns/mine/pattern.yaml`, yaml);
  box.write(
    `${HOME}/patterns/outer/pattern.yaml`,
    "name: outer\ndescription: x\nsteps: { a: { use: mine } }",
  );
  box.edit(`${HOME}/config.yaml`, (text) => `${text}models: { mine-a: other }\n`);
  await box.model(team({ router: [choose("debate_critic")], synthesizer: [choose("converged")] }));

  const routed = await box.json(["run", "orchestrator", "Compare the two"]);
  expect(routed.status).toBe("passed");
  expect(routed.stderr).toContain('"mine" has a mistake');
  for (const args of [["list"], ["show", "solo"], ["route", "fix it"], ["run", "solo", "--dry-run"]])
    expect((await box.cli(args)).exitCode, args.join(" ")).toBe(0);
  for (const name of ["mine", "outer"])
    expect((await box.cli(["show", name])).stderr).toContain("patterns/mine/pattern.yaml:");
  expect((await box.cli(["run", "outer", "Go", "--yolo"])).exitCode).not.toBe(0);
});
