// The programs that get a shim on PATH, since no variable brings a hook into them.

import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { findFile, listTargets, runCargoTest } from "./cargo.ts";
import { beginResults, type Channel, wantedFiles, withOptions, writePlugin } from "./channel.ts";
import { runGoTest } from "./go.ts";
import { parseJunit } from "./junit.ts";
import type { TestResult } from "./results.ts";
import { runWrapped } from "./wrapped.ts";

interface Shim {
  /** A pattern of `case`, for the arguments that run tests. They end in a space. */
  when: string;
  run(channel: Channel, program: string, args: string[]): Promise<number>;
}

export const SHIMS: Record<string, Shim> = {
  go: { when: '"test "* | "-C "*" test "*', run: runGoTest },
  cargo: {
    when: '"test "* | "t "* | [+-]*" test "* | *"nextest run "*',
    run: (channel, cargo, args) =>
      (args.includes("nextest") ? runNextest : runCargoTest)(channel, cargo, args),
  },
  bun: { when: '"test "*', run: runBunTest },
  ctest: { when: "*", run: runCTest },
};

// Bun, CTest and nextest write JUnit XML when they are asked to.

type ReportCommand = (report: string) => string[];
type Place = (test: TestResult) => TestResult;

/** One that knows no such flag fails, and is then run plain. One that writes no report counts by its exit code. */
async function runReporting(channel: Channel, command: ReportCommand, place: Place): Promise<number> {
  const report = join(channel.folder, `${process.pid}.xml`);
  const exitCode = await runWrapped(command(report));
  if (!existsSync(report)) return exitCode;
  const results = beginResults(channel, "junit");
  for (const test of parseJunit(readFileSync(report, "utf8"))) results.add(place(test));
  results.end();
  return exitCode;
}

function runBunTest(channel: Channel, bun: string, args: string[]): Promise<number> {
  const files = wantedFiles(channel) ?? [];
  const own = files.filter((file) => !file.startsWith("..") && existsSync(file)).map((file) => `./${file}`);
  const kept = args.filter((arg) => !/^--bail\b/.test(arg));
  const start = [bun, ...kept, "--reporter=junit"];
  const command = (report: string): string[] => [...start, `--reporter-outfile=${report}`, ...own];
  return runReporting(channel, command, ({ file, title, ...test }) => ({
    ...test,
    file: file && resolve(file),
    // With no `describe` around it, a test is filed under the name of its file.
    title: title.replace(`${file} > `, "").replaceAll("&gt;", ">"),
  }));
}

function runCTest(channel: Channel, ctest: string, args: string[]): Promise<number> {
  const titles = channel.only?.titles.map((title) => title.replace(/[^\w/-]/g, ".")) ?? [];
  const selects = titles.length > 0 && titles.length <= 100 && !args.includes("-R");
  const dropped = selects ? /^--(stop-on-failure$|no-tests)/ : /^--stop-on-failure$/;
  const kept = args.filter((arg) => !dropped.test(arg));
  const selection = selects ? ["-R", `^(${titles.join("|")})$`] : [];
  const command = (report: string): string[] => [ctest, ...kept, ...selection, "--output-junit", report];
  return runReporting(channel, command, (test) => test);
}

function runNextest(channel: Channel, cargo: string, args: string[]): Promise<number> {
  const targets = listTargets(cargo, args);
  const command = (report: string): string[] => {
    const config = `[profile.default.junit]\npath = ${JSON.stringify(report)}\n`;
    const ours = `--tool-config-file=agent-patterns:${writePlugin(channel, "nextest.toml", config)}`;
    const kept = args.filter((arg) => !/^--(no-)?fail-fast$/.test(arg));
    return withOptions([cargo, ...kept], [ours, "--no-fail-fast"]);
  };
  return runReporting(channel, command, (test) => {
    const [binary = "", title = ""] = test.title.split(" > ");
    const crate = binary.replace(/.*(::|\/)/, "").replaceAll("-", "_");
    return { ...test, title, file: findFile(targets, { crate, source: "" }, title) ?? binary };
  });
}
