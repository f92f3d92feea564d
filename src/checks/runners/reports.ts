// These runners write JUnit XML when they are asked to, so a shim on PATH sends them here to be asked.

import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { crateFiles } from "./cargo.ts";
import { beginResults, type Channel, wantedFiles, withOptions, writeRunnerPlugin } from "./channel.ts";
import { parseJunit } from "./junit.ts";
import type { TestResult } from "./results.ts";
import { runWrapped } from "./wrapped.ts";

type Place = (test: TestResult) => TestResult;

/** One that knows no such flag fails, and is then run plain. One that writes no report counts by its exit code. */
async function runReporting(
  channel: Channel,
  command: (report: string) => string[],
  place: Place,
): Promise<number> {
  const report = join(channel.folder, `${process.pid}.xml`);
  const exitCode = await runWrapped(command(report), false, (line) => process.stdout.write(`${line}\n`));
  if (!existsSync(report)) return exitCode;
  const results = beginResults(channel, "junit");
  for (const test of parseJunit(readFileSync(report, "utf8"))) results.add(place(test));
  results.end();
  return exitCode;
}

export function runBunTest(channel: Channel, bun: string, args: string[]): Promise<number> {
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

export function runCTest(channel: Channel, ctest: string, args: string[]): Promise<number> {
  const titles = channel.only?.titles.map((title) => title.replace(/[^\w/-]/g, ".")) ?? [];
  const selects = titles.length > 0 && titles.length <= 100 && !args.includes("-R");
  const kept = args.filter(
    (arg) => arg !== "--stop-on-failure" && !(selects && arg.startsWith("--no-tests")),
  );
  const selection = selects ? ["-R", `^(${titles.join("|")})$`] : [];
  const command = (report: string): string[] => [ctest, ...kept, ...selection, "--output-junit", report];
  return runReporting(channel, command, (test) => test);
}

export function runNextest(channel: Channel, cargo: string, args: string[]): Promise<number> {
  const fileOf = crateFiles(cargo, args);
  const command = (report: string): string[] => {
    const config = `[profile.default.junit]\npath = ${JSON.stringify(report)}\n`;
    const ours = `--tool-config-file=agent-patterns:${writeRunnerPlugin(channel, "nextest.toml", config)}`;
    const kept = args.filter((arg) => !/^--(no-)?fail-fast$/.test(arg));
    return withOptions([cargo, ...kept], [ours, "--no-fail-fast"]);
  };
  return runReporting(channel, command, (test) => {
    const [binary = "", title = ""] = test.title.split(" > ");
    const crate = binary.replace(/.*(::|\/)/, "").replaceAll("-", "_");
    return { ...test, title, file: fileOf({ crate, source: "" }, title) ?? binary };
  });
}
