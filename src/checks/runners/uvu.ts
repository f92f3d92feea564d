// uvu has no reporter and prints only dots. It queues each suite by binding its runner to it, and there we see the tests.

import type { Channel } from "./channel.ts";
import { beginResults, describeThrown, isWanted, silenceNestedRunners, wantedNames } from "./channel.ts";

type UvuTest = { name: string; handler(state: unknown): unknown };
type UvuSuite = { tests: UvuTest[]; only: UvuTest[] };

export function hookUvu(channel: Channel): void {
  silenceNestedRunners();
  const results = beginResults(channel, "uvu");
  const names = new RegExp(wantedNames(channel) ?? "");
  let waiting = 0;
  // uvu sets the code after its last hook.
  const exitIfDone = (): unknown => process.exitCode === undefined || process.exit();
  const watch = (suite: UvuSuite, suiteName: string, file: string): void => {
    const recorded = ({ name, handler }: UvuTest): UvuTest => ({
      name,
      async handler(state) {
        const test = { file, title: [suiteName, name].filter(Boolean).join(" > ") };
        try {
          await handler(state);
          results.add({ ...test, status: "passed" });
        } catch (error) {
          results.add({ ...test, status: "failed", output: describeThrown(error) });
          throw error;
        } finally {
          if (--waiting === 0 && channel.only) setInterval(exitIfDone, 20).unref();
        }
      },
    });
    const chosen = suite.only.length > 0 ? suite.only : suite.tests;
    const tests = chosen.filter(({ name }) => isWanted(channel, file) && names.test(name));
    waiting += tests.length;
    Object.assign(suite, { tests: tests.map(recorded), only: [] });
  };

  const { bind } = Function.prototype;
  Function.prototype.bind = function (this: () => void, ...args: [unknown, UvuSuite?, string?]) {
    const [, suite, name = ""] = args;
    if (this.name === "runner" && Array.isArray(suite?.tests) && Array.isArray(suite.only))
      watch(suite, name, callingFile());
    return Reflect.apply(bind, this, args);
  };
  process.on("exit", () => {
    // Tests that never ran were cut off, by an exit or by a hook that failed.
    if (waiting === 0 && results.end()) process.exitCode = 0;
  });
}

function callingFile(): string {
  const paths = new Error().stack?.match(/(file:\/\/|(?<=[ (])(\/|\w:\\))[^:\n]*(?=:\d+:\d+)/g) ?? [];
  return paths.find((path) => !/node_modules|test-preload/.test(path))?.replace(/\?.*/, "") ?? "";
}
