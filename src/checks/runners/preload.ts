// Built as dist/test-preload.cjs, which NODE_OPTIONS loads into every Node.js process of a check.

import { isMainThread } from "node:worker_threads";
import { type Channel, isOutermost, openChannel, silenceNestedRunners } from "./channel.ts";
import { hookJest } from "./jest.ts";
import { hookMocha, type MochaRunner, recordMocha } from "./mocha.ts";
import { hookNodeTest } from "./node-test.ts";
import { recordV8Coverage } from "./v8-coverage.ts";
import { hookVitest, vitestReporter } from "./vitest.ts";

const RUNS_NO_PROJECT_CODE =
  /^(npm|npx|pnpm|yarn|corepack|tsc|tsd|eslint|prettier|biome|xo|standard)(-cli|-[\d.]+)?$/;
// We cannot read their results, but must not take for theirs those of a runner that their tests start.
const OTHER_RUNNERS = /^(ava|tape|uvu|jasmine|playwright|cucumber-js)$/;

const channel = openChannel();
const program = (process.argv[1] ?? "").replace(/^.*[\\/]|\.[cm]?js$/g, "");

try {
  if (channel && !RUNS_NO_PROJECT_CODE.test(program)) {
    if (isMainThread && isOutermost(channel)) hookRunner(channel);
    recordV8Coverage(channel);
  }
} catch {
  // A check must not fail for our sake. `node --test` itself, for one, has no inspector.
}

function hookRunner(channel: Channel): void {
  if (program === "vitest") hookVitest(channel, __filename);
  else if (/^_?mocha$/.test(program)) hookMocha(channel, __filename);
  else if (OTHER_RUNNERS.test(program)) silenceNestedRunners();
  else {
    if (/node_modules|jest/.test(process.argv[1] ?? "")) hookJest(channel);
    hookNodeTest(channel);
  }
}

export function mochaGlobalSetup(this: MochaRunner): void {
  if (channel) recordMocha(channel, this);
}

export function newVitestReporter(replacesConfigured: boolean): object {
  return channel ? vitestReporter(channel, replacesConfigured) : {};
}
