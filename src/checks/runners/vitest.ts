import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { compact, once } from "../../platform/collections.ts";
import type { Channel, ResultWriter } from "./channel.ts";
import * as hook from "./channel.ts";

interface VitestTask {
  name: string;
  fails?: boolean;
  tasks?: VitestTask[];
  result?: { state: string; errors?: unknown[] };
}

type Reporter = { onInit?(vitest: VitestCore): unknown };
type ReporterClass = new (options: unknown) => Reporter;

type ViteConfig = { configFile?: string; test?: { reporters?: unknown } };

interface VitestApi {
  ReportersMap?: Record<string, ReporterClass>;
  resolveConfig?(options: object): Promise<ViteConfig>;
}

interface VitestCore {
  config: { root: string; coverage?: { enabled?: boolean; thresholds?: object; lines?: number } };
  vite?: { config: ViteConfig };
  server?: VitestCore["vite"];
  reporters: Reporter[];
  state: { getFiles(): (VitestTask & { filepath: string })[]; getUnhandledErrors?(): unknown[] };
  import?(id: string): Promise<{ default: ReporterClass }>;
  runner: { executeId(id: string): Promise<{ default: ReporterClass }> };
}

const OUR_REPORTER = "agent-patterns-reporter.mjs";
const RUNS_NO_TESTS = ["bench", "list", "init", "--version", "--help"];

export function hookVitest(channel: Channel, preload: string): void {
  const args = process.argv.slice(2);
  if (args.some((arg) => RUNS_NO_TESTS.includes(arg))) return;
  hook.silenceNestedRunners();
  const namesReporter = args.some((arg) => /^--reporter\b/.test(arg));
  const source = `import { createRequire } from "node:module";
const preload = ${JSON.stringify(preload)};
export default function () { return createRequire(preload)(preload).newVitestReporter(${!namesReporter}); }`;
  const files = hook.wantedFiles(channel);
  const lacks = (flag: RegExp): boolean => !args.some((arg) => flag.test(arg));
  const names = hook.wantedNames(channel);
  const ours = compact([
    `--reporter=${hook.writePlugin(channel, OUR_REPORTER, source)}`,
    `--bail=${channel.bails ? 1 : 0}`,
    names && lacks(/^(-t|--test-?name)/i) && `--testNamePattern=${names}`,
    (files || channel.goesOn) && lacks(/^--pass-?with/i) && "--passWithNoTests=true",
  ]);
  const isDropped = (arg: string, at: number, all: string[]): unknown =>
    /^--bail\b/.test(arg) || all[at - 1] === "--bail" || (channel.only && arg === "--coverage");
  const kept = process.argv.filter((...each) => !isDropped(...each));
  process.argv = hook.withOptions(kept, [...ours, ...(files ?? [])]);
}

export function vitestReporter(channel: Channel, replacesConfigured: boolean): object {
  const results = hook.beginResults(channel, "vitest");
  let vitest: VitestCore;
  const record = once((): void => {
    for (const file of vitest.state.getFiles()) recordTask(results, file.filepath, file, []);
    for (const error of vitest.state.getUnhandledErrors?.() ?? [])
      results.fail("", "Unhandled error", hook.describeThrown(error));
    const { enabled, thresholds, lines } = vitest.config.coverage ?? {};
    // What fails after this, such as a global teardown, sets the code again.
    if (results.end(!(enabled && (thresholds || lines)))) process.exitCode = 0;
  });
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
  const output = errors.map(hook.describeThrown).join("\n");
  if (!task.tasks || errors.length > 0)
    results.add({ file, title: titles.join(" > "), status, setup: Boolean(task.tasks), output });
  for (const child of task.tasks ?? []) recordTask(results, file, child, [...titles, child.name]);
}

/** A reporter on the command line replaces those of the config, which the project may depend on. */
async function restoreReporters(vitest: VitestCore): Promise<void> {
  const { ReportersMap: builtIn = {}, resolveConfig } = await vitestApi();
  const reportersIn = (config?: ViteConfig): unknown[] => [config?.test?.reporters ?? []].flat();
  const isOurs = (entry: unknown): boolean => String([entry].flat()[0]).endsWith(OUR_REPORTER);
  const running = (vitest.vite ?? vitest.server)?.config;
  // Since Vitest 5 ours has replaced them there too, so the config is read again.
  const config = reportersIn(running).some(isOurs)
    ? await resolveConfig?.({ root: vitest.config.root, config: running?.configFile })
    : running;
  const configured = reportersIn(config).filter((entry) => !isOurs(entry));
  for (const entry of configured.length > 0 ? configured : ["default"]) {
    const [name, options = {}] = [entry].flat();
    const Class = typeof name === "string" && (builtIn[name] ?? (await customReporter(vitest, name)));
    const reporter = Class ? new Class(options) : (name as Reporter);
    vitest.reporters.push(reporter);
    await reporter.onInit?.(vitest);
  }
}

async function vitestApi(): Promise<VitestApi> {
  const { resolve } = createRequire(realpathSync(process.argv[1] ?? ""));
  for (const file of ["node.js", "reporters.js"]) {
    const path = join(resolve("vitest/package.json"), "..", "dist", file);
    const api: VitestApi = existsSync(path) ? await import(pathToFileURL(path).href) : {};
    if (api.ReportersMap) return api;
  }
  return {};
}

async function customReporter(vitest: VitestCore, name: string): Promise<ReporterClass> {
  const id =
    name === "html" ? "@vitest/ui/reporter" : name.startsWith(".") ? join(vitest.config.root, name) : name;
  return (await (vitest.import?.(id) ?? vitest.runner.executeId(id))).default;
}
