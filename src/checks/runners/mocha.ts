// Mocha has room for one reporter, so we listen to its runner, from the moment that it starts.
import { EventEmitter } from "node:events";
import type { Channel } from "./channel.ts";
import * as hook from "./channel.ts";
import type { TestResult } from "./results.ts";

type Runnable = { file?: string; type?: string; parent?: Runnable; titlePath(): string[] };

type MochaSuite = { file?: string; suites: MochaSuite[]; tests: Runnable[] };
type MochaRunner = EventEmitter & { suite: MochaSuite; failures: number; grep(names: RegExp): void };

export function hookMocha(channel: Channel): void {
  const flags = channel.bails ? ["--bail", "--exit"] : ["--no-bail", ...(channel.only ? ["--exit"] : [])];
  // It would load every file, and another may need a build. One with hooks for all tests has to stay.
  const files = channel.only?.files.map((file) => file.replace(/.*\//, "").replace(/\W/g, "?"));
  if (files && channel.isDirect) flags.push(`--exclude=**/!(${files.join("|")}|*setup*|*help*|*hook*)`);
  process.argv = hook.withOptions(process.argv, flags);
  const matches = (self: object, event: unknown): boolean => event === "start" && "grepTotal" in self;
  hook.onEmitter(EventEmitter.prototype, { method: "emit", matches }, record.bind(null, channel));
}

function record(channel: Channel, runner: MochaRunner): void {
  hook.silenceNestedRunners();
  const results = hook.beginResults(channel, "mocha");
  const add = (test: Runnable, status: TestResult["status"], output?: string): void => {
    const file = test.file ?? test.parent?.file ?? "";
    results.add({ file, title: test.titlePath().join(" > "), status, setup: test.type === "hook", output });
  };
  const isKept = ({ file }: { file?: string }): boolean => !file || hook.isWanted(channel, file);
  runner.suite.suites = runner.suite.suites.filter(isKept);
  runner.suite.tests = runner.suite.tests.filter(isKept);
  const names = hook.wantedNames(channel);
  if (names) runner.grep(new RegExp(names));
  runner.on("pass", (test: Runnable) => add(test, "passed"));
  runner.on("pending", (test: Runnable) => add(test, "skipped"));
  runner.on("fail", (test: Runnable, error: unknown) => add(test, "failed", hook.describeThrown(error)));
  // A hook that fails keeps its tests from running, on both ends of a change alike.
  runner.prependListener("end", () => {
    if (results.end()) runner.failures = 0;
  });
}
