// The plugin in templates/runners is found through PYTHONPATH, by its entry point: `-p` would crash pytest
// when a script sets its own PYTHONPATH. For that case there is the JUnit report, which the plugin turns off.

import { copyFileSync, mkdirSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { packagePath } from "../../package.ts";
import { quote } from "../../platform/shell.ts";
import type { TestResult } from "./results.ts";

export const PYTEST_REPORT = "pytest.xml";

export function askPytest(folder: string, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  // A copy, since Python writes its bytecode beside the source.
  copySmallFolder(packagePath("templates", "runners", "python"), join(folder, "python"));
  // Without the first, one new import would hide every test on the old code.
  const options = `--continue-on-collection-errors ${quote(`--junitxml=${join(folder, PYTEST_REPORT)}`)}`;
  return {
    PYTHONPATH: [join(folder, "python"), env.PYTHONPATH].filter(Boolean).join(delimiter),
    PYTEST_ADDOPTS: [env.PYTEST_ADDOPTS, options].filter(Boolean).join(" "),
  };
}

/** Gives a test from pytest's JUnit report the name that the plugin would have given it. */
export function fromPytestJunit(test: TestResult, exists: (file: string) => boolean): TestResult {
  const [dotted = "", ...rest] = test.title.replace(/^pytest > /, "").split(" > ");
  const parts = dotted.split(".");
  const fileOf = (count: number): string => `${parts.slice(0, count).join("/")}.py`;
  const count = parts.findLastIndex((_, index) => exists(fileOf(index + 1))) + 1;
  return count > 0
    ? { ...test, file: fileOf(count), title: [...parts.slice(count), ...rest].join(" > ") }
    : test;
}

/** Without starting a process, as `copyTree` would for every check. */
function copySmallFolder(from: string, to: string): void {
  mkdirSync(to);
  for (const entry of readdirSync(from, { withFileTypes: true }))
    (entry.isDirectory() ? copySmallFolder : copyFileSync)(join(from, entry.name), join(to, entry.name));
}
