// Built as dist/test-preload.cjs, which NODE_OPTIONS loads into every Node.js process of a check.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { isMainThread } from "node:worker_threads";
import { hookAva } from "./ava.ts";
import * as hook from "./channel.ts";
import { hookJest } from "./jest.ts";
import { isLinter } from "./linters.ts";
import { hookMocha } from "./mocha.ts";
import { hookNodeTest } from "./node-test.ts";
import { hookUvu } from "./uvu.ts";
import { recordV8Coverage } from "./v8-coverage.ts";
import { hookVitest, vitestReporter } from "./vitest.ts";

const RUNS_NO_PROJECT_CODE =
  /^(npm|npx|pnpm|yarn|corepack|tsc|tsd|eslint|prettier|biome|xo|standard)(-cli|-[\d.]+)?$/;
// We cannot read their results, but must not take for theirs those of a runner that their tests start.
const OTHER_RUNNERS = /^(tape?|jasmine|playwright|cucumber-js)$/;

const channel = hook.openChannel();
// pnpm and Yarn start a program by its file, such as `xo/dist/cli.js`, and not by a link with its name.
const program = (hook.ARGUMENTS[0] ?? "")
  .replace(/[\\/]((dist|entrypoints|bin|lib.cli)[\\/])?(cli|bin|cmd)\.[cm]?js$/, "")
  .replace(/^.*[\\/]|\.[cm]?js$/g, "");

try {
  if (channel?.testsOnly && isMainThread && hook.isOutermost(channel)) skipLinter(channel);
  if (channel && !RUNS_NO_PROJECT_CODE.test(program)) {
    if (isMainThread && hook.isOutermost(channel)) hookRunner(channel);
    recordV8Coverage(channel);
  }
} catch {
  // A check must not fail for our sake. `node --test` itself, for one, has no inspector.
}

/** Only one that a package script names. One that a test starts may be the thing under test. */
function skipLinter({ folder }: hook.Channel): void {
  const isStep = process.env.npm_lifecycle_script?.split(/[\s;&|]+/).includes(program);
  if (!isStep || !isLinter([program, ...process.argv.slice(2)].join(" "))) return;
  writeFileSync(join(folder, hook.SKIPPED_LINTER), "");
  process.exit(0);
}

/** node-tap and borp take files as arguments. A few files would miss a threshold of coverage. */
function chooseFiles(channel: hook.Channel): void {
  if (program === "tap") hook.noteCall(channel);
  const files = (channel.isDirect || channel.only?.isOneRunner) && hook.filesHere(channel);
  if (!files) return;
  // A file after a flag may be its value.
  const isFile = (arg: string, at: number): boolean =>
    arg.includes("*") || (at > 1 && /\.[cm]?[jt]s$/.test(arg) && !process.argv[at - 1]?.startsWith("-"));
  const kept = process.argv.filter((arg, at) => !isFile(arg, at) && !/^--(check-)?coverage$/.test(arg));
  process.argv = [...kept, ...files];
  Object.assign(process.env, { TAP_DISABLE_COVERAGE: 1, TAP_ALLOW_EMPTY_COVERAGE: 1 });
}

function hookRunner(channel: hook.Channel): void {
  if (program === "tap" || program === "borp") chooseFiles(channel);
  if (program === "vitest") hookVitest(channel, __filename);
  else if (/^_?mocha$/.test(program)) hookMocha(channel);
  else if (program === "ava") hookAva(channel);
  else if (program === "uvu") hookUvu(channel);
  else if (OTHER_RUNNERS.test(program)) hook.silenceNestedRunners();
  else {
    if (/node_modules|jest/.test(process.argv[1] ?? "")) hookJest(channel);
    hookNodeTest(channel);
  }
}

export function newVitestReporter(replacesConfigured: boolean): object {
  return channel ? vitestReporter(channel, replacesConfigured) : {};
}
