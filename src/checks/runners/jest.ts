// `--reporters` would replace the project's. All of Jest's front ends call `runCLI`, so we wrap that.

import Module from "node:module";
import { join } from "node:path";
import type { Channel, ResultWriter } from "./channel.ts";
import * as hook from "./channel.ts";

type JestTest = Record<"ancestorTitles" | "failureMessages", string[]> & {
  title: string;
  status: string;
  failing?: boolean;
};

interface JestFile {
  testFilePath: string;
  testExecError?: unknown;
  failureMessage?: string | null;
  testResults: JestTest[];
}

interface JestOutcome {
  results: { testResults: JestFile[]; success: boolean };
  globalConfig?: { collectCoverage?: boolean; coverageThreshold?: object };
}
type RunCli = (options: object, projects: unknown) => Promise<JestOutcome>;

export function hookJest(channel: Channel): void {
  const loader = Module as unknown as { _load(request: string, ...rest: unknown[]): { runCLI: RunCli } };
  const load = loader._load;
  loader._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    if (request !== "@jest/core") return loaded;
    return { ...loaded, __esModule: true, runCLI: recorded(channel, loaded) };
  };
}

function recorded(channel: Channel, core: { runCLI: RunCli }): RunCli {
  return async (options, projects) => {
    if (!hook.isOutermost(channel)) return core.runCLI(options, projects);
    hook.silenceNestedRunners();
    const results = hook.beginResults(channel, "jest");
    const quick = channel.only && { coverage: false, collectCoverage: false, forceExit: true };
    const outcome = await core.runCLI({ ...options, bail: 0, ...quick, ...selection(channel) }, projects);
    for (const file of outcome.results.testResults) recordFile(results, file);
    const { collectCoverage, coverageThreshold } = outcome.globalConfig ?? {};
    if (results.end(!(collectCoverage && coverageThreshold))) outcome.results.success = true;
    return outcome;
  };
}

function selection(channel: Channel): object {
  if (!channel.only) return channel.goesOn ? { passWithNoTests: true } : {};
  // Jest 29 wants objects, and Jest 30 wants paths.
  const paths = channel.only.files.map((file) => join(channel.root, file));
  const filtered = paths.flatMap((test) => [test, { test }]);
  const source = `module.exports = async () => (${JSON.stringify({ filtered })});`;
  const names = channel.only.isExact && { testNamePattern: hook.wantedNames(channel) };
  return { filter: hook.writePlugin(channel, "filter.cjs", source), passWithNoTests: true, ...names };
}

function recordFile(results: ResultWriter, { testFilePath: file, ...result }: JestFile): void {
  if (result.testExecError) results.fail(file, "", hook.withoutForeignFrames(result.failureMessage ?? ""));
  for (const { ancestorTitles, title, status, failing, failureMessages } of result.testResults)
    results.add({
      file,
      title: [...ancestorTitles, title].join(" > "),
      status: status === "failed" ? "failed" : status === "passed" && !failing ? "passed" : "skipped",
      output: hook.withoutForeignFrames(failureMessages.join("\n")),
    });
}
