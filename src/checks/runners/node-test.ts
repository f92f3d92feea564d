// Reporter flags would replace the project's reporter, and crash if it names one with no destination. So we
// listen to the stream that all reporters read.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Readable } from "node:stream";
import type { Channel } from "./channel.ts";
import * as hook from "./channel.ts";

interface TestEvent {
  name: string;
  nesting: number;
  file?: string;
  skip?: unknown;
  todo?: unknown;
  expectFailure?: unknown;
  details?: { type?: string; error?: { cause?: unknown; failureType?: string } };
}

const MAX_STDERR = 20_000;

export function hookNodeTest(channel: Channel): void {
  const flags = process.execArgv.join(" ");
  // `node --test` starts one process for each file, which reports for itself.
  const isAlone = /test-isolation[= ]none/.test(flags);
  const isParent = process.execArgv.includes("--test") && !isAlone;
  const entry = process.env.NODE_TEST_CONTEXT ? process.argv[1] : undefined;
  if (entry) {
    if (!hook.isWanted(channel, entry)) process.exit(0);
    hook.silenceNestedRunners();
  }
  if (isParent) keepWantedFiles(channel);
  // A test that fails leaves its server open, and its process would never end.
  if (isParent && channel.isDirect) process.execArgv.push("--test-force-exit");
  const matches = (self: object): boolean => self.constructor?.name === "TestsStream";
  // With no isolation, the reporters have begun to listen before we are loaded.
  hook.onEmitter<Readable>(Readable.prototype, { method: isAlone ? "emit" : "on", matches }, (stream) => {
    if (isParent) return recordFiles(channel, stream);
    if (!entry && !hook.isOutermost(channel)) return;
    hook.silenceNestedRunners();
    recordTests(channel, stream, entry);
  });
}

/** Starting a process for each of the other files, only to end it, can take half as long as the tests. */
function keepWantedFiles(channel: Channel): void {
  const [node = "", ...given] = process.argv;
  const wanted = channel.only?.isOneRunner && hook.filesHere(channel);
  if (!wanted) return;
  const areFiles = given.length > 0 && given.every((path) => /\.[cm]?[jt]s$/.test(path) && existsSync(path));
  const files = areFiles ? given.filter((it) => hook.isWanted(channel, it)) : given.length > 0 ? [] : wanted;
  if (files.length > 0) process.argv = [node, ...files];
}

function recordTests(channel: Channel, stream: Readable, entry: string | undefined): void {
  const results = hook.beginResults(channel, "node:test");
  const titles: string[] = [];
  const record = (event: TestEvent, passed: boolean): void => {
    const { type, error } = event.details ?? {};
    const isSkipped = Boolean(event.skip || event.todo || event.expectFailure);
    // A suite has a result of its own only when its body or a hook throws.
    if (type === "suite" && (passed || error?.failureType === "subtestsFailed")) return;
    results.add({
      file: entry ?? event.file ?? "",
      title: [...titles.slice(0, event.nesting), event.name].join(" > "),
      status: isSkipped ? "skipped" : passed || error?.failureType === "subtestsFailed" ? "passed" : "failed",
      setup: type === "suite",
      output: error && hook.describeThrown(error.cause ?? error),
    });
  };
  stream.on("test:start", ({ name, nesting }: TestEvent) => titles.splice(nesting, titles.length, name));
  stream.on("test:pass", (event: TestEvent) => record(event, true));
  stream.on("test:fail", (event: TestEvent) => record(event, false));
  // This fails the file, and no test.
  stream.on("test:diagnostic", ({ message: output }: { message: string }) => {
    if (/generated asynchronous activity after/.test(output))
      results.fail(entry ?? "", "Unhandled error", output);
  });
  stream.on("test:plan", ({ nesting }: TestEvent) => {
    if (nesting === 0 && results.end() && !entry) exitAsSuccess();
  });
}

/** A file is a test of its own if it crashes, or is a plain script. */
function recordFiles(channel: Channel, stream: Readable): void {
  const results = hook.beginResults(channel, "node:test");
  const stderr = new Map<string, string>();
  const record = ({ name, nesting, file }: TestEvent, status: "passed" | "failed"): void => {
    if (nesting === 0 && file === resolve(name) && hook.isWanted(channel, file))
      results.add({ file, title: "", status, output: stderr.get(file) });
  };
  stream.on("test:stderr", ({ file, message }: { file: string; message: string }) =>
    stderr.set(resolve(file), ((stderr.get(resolve(file)) ?? "") + message).slice(-MAX_STDERR)),
  );
  stream.on("test:pass", (event: TestEvent) => record(event, "passed"));
  stream.on("test:fail", (event: TestEvent) => record(event, "failed"));
  stream.on("test:plan", ({ nesting }: TestEvent) => nesting === 0 && results.end());
  // Each file has named its own failures. Only a threshold for coverage could fail the run besides them.
  if (channel.goesOn && !/--test-coverage-/.test(process.execArgv.join(" ")))
    stream.once("test:fail", exitAsSuccess);
}

/** Whatever exit code the runner sets from now on, and however it ends, this process ends as a success. */
function exitAsSuccess(): void {
  const { emit } = process;
  process.emit = function (this: unknown, ...args: unknown[]) {
    const result = Reflect.apply(emit, this, args);
    if (args[0] === "exit") process.exitCode = 0;
    return result;
  } as typeof emit;
}
