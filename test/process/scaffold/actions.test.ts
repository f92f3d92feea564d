import { describe, expect, test } from "vitest";
import which from "which";
import { parse } from "yaml";
import { sandbox } from "../../support/sandbox.ts";
import { CONFIG } from "../../support/scaffold.ts";
import { WORKFLOW } from "../../support/workflow.ts";

const actionlint =
  which.sync("actionlint", { path: ".tools/bin", nothrow: true }) ??
  which.sync("actionlint", { nothrow: true });
describe.each([[[]], [["--package", "git+https://example.invalid/cli.git#v1"]]])(
  "the workflow of init --actions %j",
  (flags) => {
    test.skipIf(!actionlint)("passes actionlint", async () => {
      const box = sandbox();
      await box.init("--actions", ...flags);
      expect(await box.spawn("actionlint", [WORKFLOW])).toMatchObject({ exitCode: 0, all: "" });
    });

    test("interpolates nothing into a script, gives agents no way to write, and is removed with the pack", async () => {
      const box = sandbox();
      await box.init("--actions", ...flags);
      const { permissions, jobs } = parse(box.read(WORKFLOW));
      const steps = Object.values(jobs).flatMap((job) => job.steps);
      expect(steps.map(({ run }) => run).join("\n")).not.toMatch(
        /\$\{\{|npx|(install|exec).* agent-patterns/,
      );
      expect([permissions, jobs.work.permissions]).toEqual([{}, { contents: "read", issues: "read" }]);
      expect(jobs.work.steps[0].with["persist-credentials"]).toBe(false);
      expect(JSON.stringify(jobs.apply)).not.toMatch(/copilot/i);

      expect((await box.cli(["sync", "--check"])).exitCode).toBe(0);
      await box.cli(["remove"]);
      expect(box.exists(WORKFLOW)).toBe(false);
    });
  },
);

test("a registry name in the config is refused", async () => {
  const box = sandbox();
  box.write(CONFIG, "package: agent-patterns@latest\n");
  expect((await box.cli(["init", "--actions"])).stderr).toContain("neither a path nor a URL");
  expect(box.exists(WORKFLOW)).toBe(false);
});
