import { statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { expect, inject, test } from "vitest";
import { freshCheckout, withoutCli } from "../support/checkout.ts";
import { shellBlocks } from "../support/manual.ts";
import { does, FIX, PASS, plainProject } from "../support/project.ts";
import { sandbox } from "../support/sandbox.ts";
import { team } from "../support/script.ts";
import { shellTerminal } from "../support/terminal.ts";

const HELLO = ["run", "orchestrator", "--", "-p", "Hi"];

async function newcomer() {
  const box = sandbox();
  withoutCli(box);
  await box.model(({ agent }) => `Hello from ${agent}.`);
  const succeed = async (file, args, more) => {
    const { exitCode, all, stdout } = await box.spawn(file, args, more);
    expect(exitCode, all).toBe(0);
    return stdout;
  };
  return { box, succeed };
}

const gitUrl = (box) => `git+${pathToFileURL(freshCheckout(box))}`;

test.each([
  ["the tarball", () => inject("packed").tarball],
  ["a git URL", gitUrl],
])("npx runs the copy that a project installed from %s", async (_, spec) => {
  const { box, succeed } = await newcomer();
  box.write("package.json", "{}");
  await succeed("npm", ["install", "--save-dev", spec(box)]);
  // --no: the bare name must never be downloaded.
  await succeed("npx", ["--no", "--", "agent-patterns", "init"]);
  expect(await succeed("npx", ["--no", "--", "agent-patterns", ...HELLO])).toContain("from orchestrator");
});

test("the postCreate hook installs the command from a git URL", async () => {
  const { box, succeed } = await newcomer();
  const packed = join(inject("packed").bin, "agent-patterns");
  await succeed(packed, ["init", "--devcontainer", "--package", gitUrl(box)]);
  const { postCreateCommand } = JSON.parse(box.read(".devcontainer/devcontainer.json"));
  await succeed("sh", ["-c", postCreateCommand["agent-patterns"]]);
  expect(await succeed("agent-patterns", HELLO)).toContain("from orchestrator");
});

// It installs, builds and starts a test run of its own, so it gets more time.
test("the README's first commands show the demo in a fresh clone, fix a repo beside it and run the tests", async () => {
  const box = plainProject();
  withoutCli(box);
  const checkout = freshCheckout(box);
  symlinkSync(box.root, join(box.folder, "your-repo"));
  const inClone = async (line) => {
    const { exitCode, all } = await box.spawn("sh", ["-c", line], { cwd: checkout });
    expect(exitCode, all).toBe(0);
    return stripVTControlCharacters(all);
  };
  const built = () => statSync(join(checkout, "dist/bin.js")).mtimeMs;
  const [[demo, run, runTests]] = shellBlocks("README.md");

  expect(await inClone(demo)).toMatch(/Cheat caught.*push is refused/s);
  expect(box.exists("../home/npm")).toBe(false);

  await box.model(team({ developer: [does(FIX)], reviewer: [PASS] }));
  const job = shellTerminal(box, `cd '${checkout}' && ${run}`);
  await job.waitFor("[y]es, ask about");
  await job.type("y");
  await job.waitFor(/Proven by a test: yes.*\[exit 0\]/s);
  expect(box.git("status", "--porcelain")).toBe(" M add.sh");
  expect(await inClone("agent-patterns list")).toContain("debate_critic");
  const first = built();

  // With no arguments it ends with doctor, and a second call builds nothing.
  expect(await inClone("./init.sh")).toMatch(/No real model.*ok +push.*ok +record/s);
  expect((await box.spawn(join(checkout, "init.sh"), ["run", "--no-such-flag"])).exitCode).toBe(2);
  expect(built()).toBe(first);

  // CI runs the whole command. One file of each of its tiers shows that a fresh clone has what they need.
  const files = ["unit/layers", "process/cli/help", "e2e/main-job"].map((name) => `test/${name}.test.ts`);
  expect(await inClone(`${runTests} -- ${files.join(" ")}`)).toMatch(/Test Files +3 passed/);
  expect(box.git("-C", checkout, "status", "--porcelain")).toBe("");
}, 600_000);
