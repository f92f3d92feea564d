import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import {
  beginResults,
  type Channel,
  type ResultWriter,
  silenceNestedRunners,
  withOptions,
  writeRunnerPlugin,
} from "./channel.ts";
import { describeThrown } from "./errors.ts";

interface VitestTask {
  name: string;
  fails?: boolean;
  tasks?: VitestTask[];
  result?: { state: string; errors?: unknown[] };
}

interface Reporter {
  onInit?(vitest: VitestCore): unknown;
}

type ReporterClass = new (options: unknown) => Reporter;

interface VitestCore {
  config: { root: string };
  vite?: { config: { test?: { reporters?: unknown } } };
  server?: VitestCore["vite"];
  reporters: Reporter[];
  state: { getFiles(): (VitestTask & { filepath: string })[] };
  import?(id: string): Promise<{ default: ReporterClass }>;
  runner: { executeId(id: string): Promise<{ default: ReporterClass }> };
}

const RUNS_NO_TESTS = ["bench", "list", "init", "--version", "--help"];

export function hookVitest(channel: Channel, preload: string): void {
  const args = process.argv.slice(2);
  if (args.some((arg) => RUNS_NO_TESTS.includes(arg))) return;
  silenceNestedRunners();
  const namesReporter = args.some((arg) => /^--reporter\b/.test(arg));
  const source = `import { createRequire } from "node:module";
const preload = ${JSON.stringify(preload)};
export default function () { return createRequire(preload)(preload).newVitestReporter(${!namesReporter}); }`;
  const files = channel.only?.files.map((file) => relative(process.cwd(), join(channel.root, file)));
  process.argv = withOptions(process.argv, [
    `--reporter=${writeRunnerPlugin(channel, "reporter.mjs", source)}`,
    ...(args.some((arg) => /^--bail\b/.test(arg)) ? [] : ["--bail=0"]),
    ...(files && !args.some((arg) => /^--pass-?with/i.test(arg)) ? ["--passWithNoTests=true"] : []),
    ...(files ?? []),
  ]);
}

export function vitestReporter(channel: Channel, replacesConfigured: boolean): object {
  const results = beginResults(channel, "vitest");
  let vitest: VitestCore;
  let isRecorded = false;
  const record = (): void => {
    if (isRecorded) return;
    isRecorded = true;
    for (const file of vitest.state.getFiles()) recordTask(results, file.filepath, file, []);
    results.end();
  };
  return {
    async onInit(core: VitestCore) {
      vitest = core;
      if (replacesConfigured) await restoreReporters(core);
    },
    // Vitest 3 calls both, earlier ones the first, and later ones the second.
    onFinished: record,
    onTestRunEnd: record,
  };
}

function recordTask(results: ResultWriter, file: string, task: VitestTask, titles: string[]): void {
  const { state, errors = [] } = task.result ?? {};
  const status = state === "fail" ? "failed" : state === "pass" && !task.fails ? "passed" : "skipped";
  if (!task.tasks || errors.length > 0)
    results.add({
      file,
      title: titles.join(" > "),
      status,
      setup: Boolean(task.tasks),
      output: errors.map(describeThrown).join("\n"),
    });
  for (const child of task.tasks ?? []) recordTask(results, file, child, [...titles, child.name]);
}

/** A reporter on the command line replaces those of the config, which the project may depend on. */
async function restoreReporters(vitest: VitestCore): Promise<void> {
  const configured = [(vitest.vite ?? vitest.server)?.config.test?.reporters ?? []].flat();
  const builtIn = await builtInReporters();
  for (const entry of configured.length > 0 ? configured : ["default"]) {
    const [name, options = {}] = [entry].flat();
    const reporter: Reporter =
      typeof name === "string"
        ? new (builtIn[name] ?? (await customReporter(vitest, name)))(options)
        : (name as Reporter);
    vitest.reporters.push(reporter);
    await reporter.onInit?.(vitest);
  }
}

async function builtInReporters(): Promise<Record<string, ReporterClass>> {
  const { resolve } = createRequire(realEntry());
  for (const file of ["node.js", "reporters.js"]) {
    const path = join(resolve("vitest/package.json"), "..", "dist", file);
    const { ReportersMap } = existsSync(path)
      ? await import(pathToFileURL(path).href)
      : { ReportersMap: undefined };
    if (ReportersMap) return ReportersMap;
  }
  return {};
}

function realEntry(): string {
  return createRequire(process.argv[1] ?? "").resolve(process.argv[1] ?? "");
}

async function customReporter(vitest: VitestCore, name: string): Promise<ReporterClass> {
  const id =
    name === "html" ? "@vitest/ui/reporter" : name.startsWith(".") ? join(vitest.config.root, name) : name;
  return (await (vitest.import?.(id) ?? vitest.runner.executeId(id))).default;
}
