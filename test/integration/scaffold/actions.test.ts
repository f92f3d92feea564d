import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { sandbox } from "../../support/sandbox.ts";
import { CONFIG } from "../../support/scaffold.ts";
import { optionalTool } from "../../support/tools.ts";
import { CHECK_WORKFLOW, WORKFLOW } from "../../support/workflow.ts";

const LINTERS = [
  ["actionlint", []],
  ["zizmor", ["--offline", "--quiet", "--format=plain"]],
].filter(([name]) => optionalTool(name));

describe.each([[[]], [["--package", "git+https://example.invalid/cli.git#v1"]]])(
  "the workflow of init --actions %j",
  (flags) => {
    test.each(LINTERS)("passes %s, and so does the one that checks", async (name, args) => {
      const box = sandbox();
      await box.init("--actions", ...flags);
      const { exitCode, all } = await box.spawn(name, [...args, WORKFLOW, CHECK_WORKFLOW]);
      expect(exitCode, all).toBe(0);
    });

    test("interpolates nothing into a script, gives agents no way to write, and is removed with the pack", async () => {
      const box = sandbox();
      await box.init("--actions", ...flags);
      const { permissions, jobs } = parse(box.read(WORKFLOW));
      const checking = parse(box.read(CHECK_WORKFLOW));
      expect([checking.on, checking.permissions]).toEqual([{ pull_request: null }, { contents: "read" }]);
      expect(JSON.stringify(checking)).not.toMatch(/secrets\.|github\.token/);
      const steps = Object.values({ ...jobs, ...checking.jobs }).flatMap((job) => job.steps);
      expect(steps.map(({ run }) => run).join("\n")).not.toMatch(
        /\$\{\{|npx|(install|exec).* agent-patterns/,
      );
      expect([permissions, jobs.work.permissions]).toEqual([{}, { contents: "read", issues: "read" }]);
      expect(jobs.work.steps[0].with["persist-credentials"]).toBe(false);
      expect(JSON.stringify(jobs.apply)).not.toMatch(/copilot/i);

      expect((await box.cli(["sync", "--check"])).exitCode).toBe(0);
      await box.cli(["remove"]);
      expect([box.exists(WORKFLOW), box.exists(CHECK_WORKFLOW)]).toEqual([false, false]);
    });
  },
);

test("a registry name in the config is refused", async () => {
  const box = sandbox();
  box.write(CONFIG, "package: agent-patterns@latest\n");
  expect((await box.cli(["init", "--actions"])).stderr).toContain("neither a path nor a URL");
  expect(box.exists(WORKFLOW)).toBe(false);
});

test.each(["--actions", "--devcontainer"])("init %s says when --package is needed, and why", async (flag) => {
  const box = sandbox();
  const depending = (spec) => {
    box.write("package.json", JSON.stringify({ devDependencies: { "agent-patterns": spec } }));
    return box.cli(["init", flag]);
  };
  for (const spec of [undefined, "^0.2.0"])
    expect((await depending(spec)).stderr).toMatch(/--package is needed: agent-patterns is not on npm/);
  expect((await depending("file:vendor/cli.tgz")).stderr).toBe("");
  box.write("package.json", "{}");
  expect((await box.cli(["init", "--package", "https://example.invalid/cli.tgz"])).stderr).toBe("");
});
