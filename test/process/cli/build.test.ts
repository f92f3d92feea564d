import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { bundledLibraries, devDependencies } from "../../../package.json";
import { sandbox } from "../../support/sandbox.ts";

test("package.json lists each library that the bundle holds", () => {
  const notices = readFileSync("dist/LICENSES.txt", "utf8").split("\n");
  const isBundled = (name) => notices.some((line) => line.startsWith(`${name} `) && / \d\S* \(/.test(line));
  expect(bundledLibraries).toEqual(Object.keys(devDependencies).filter(isBundled));
});

test("a crash names its place in the source", async () => {
  const box = sandbox();
  box.write("../break.cjs", 'require("node:child_process").spawnSync = () => null;');
  const env = { NODE_OPTIONS: `--require ${box.path("../break.cjs")}` };
  const { exitCode, stderr } = await box.spawn("agent-patterns", ["runs"], { env });
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/src\/git\/git\.ts:\d+/)]);
});
