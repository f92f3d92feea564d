// "Passed" against the project's own commands, run by hand. `CASES=100 npm run test:e2e -- promise` tries 300 changes.

import { resolve } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { change, repoWith } from "../../support/changes.ts";
import { aChange, expectTruth, RUNNERS, render } from "../../support/generated-projects.ts";
import { scratchFolder } from "../../support/sandbox.ts";

const CASES = Number(process.env.CASES ?? 4);

test.each(Object.keys(RUNNERS))("%s", { timeout: CASES * 60_000 }, async (runner) => {
  const property = fc.asyncProperty(aChange, async (pair) => {
    const { files, steps } = render(pair.base, runner);
    const box = repoWith(files);
    change(box, render(pair.change, runner).files);
    const { exitCode } = await box.json(["check", "--verify", steps.join(" && ")]);

    await expectTruth(pair, exitCode === 0, async (project) => {
      const cwd = scratchFolder();
      for (const [path, text] of Object.entries(render(project, runner).files))
        box.write(resolve(cwd, path), text);
      const failures = [];
      for (const step of steps)
        if ((await box.spawn("bash", ["-c", step], { cwd })).failed && step.startsWith("grep"))
          failures.push("lint");
      const log = resolve(cwd, "failures.log");
      return [...failures, ...(box.exists(log) ? box.read(log).trim().split("\n") : [])];
    });
    expect([0, 3]).toContain(exitCode);
  });
  await fc.assert(property, { seed: 29 + runner.length, numRuns: CASES, endOnFailure: true });
});
