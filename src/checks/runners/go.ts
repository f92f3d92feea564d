// GOFLAGS=-json would also change what `go list` and `go env` print, so a shim on PATH sends `go test` here.

import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { orUndefined } from "../../platform/errors.ts";
import { beginResults, type Channel, lineCoverage, openLog, projectPath, withOptions } from "./channel.ts";
import type { LineCoverage, TestResult } from "./results.ts";
import { appendOutput, runWrapped } from "./wrapped.ts";

type GoField = "Action" | "Package" | "ImportPath" | "FailedBuild" | "Test" | "Output";
type GoEvent = Partial<Record<GoField, string>>;
type GoResult = Omit<TestResult, "file"> & { importPath: string };

const MAX_SKIP_ROUNDS = 5;
const STATUS: Record<string, TestResult["status"]> = { pass: "passed", fail: "failed", skip: "skipped" };

export async function runGoTest(channel: Channel, go: string, args: string[]): Promise<number> {
  const has = (flag: RegExp): boolean =>
    [...args, ...(process.env.GOFLAGS ?? "").split(" ")].some((arg) => flag.test(arg));
  const profile = join(channel.folder, `${process.pid}.cover`);
  const sources = channel.watch.filter((file) => file.endsWith(".go"));
  const changed = sources.map((file) => `./${relative(".", join(channel.root, posix.dirname(file)))}`);
  const covers = changed.length > 0 && !has(/^--?(cover|bench|fuzz|c$)/);
  const names = channel.only?.titles.flatMap((title) => /^[\p{L}\d_]+(?=\/|$)/u.exec(title)?.[0] ?? []);
  const printsJson = has(/^--?json/);
  const options = [
    ...(channel.bails ? ["-json", "-failfast"] : ["-json"]),
    // A cached pass is no second try.
    ...(has(/^--?count\b/) ? [] : ["-count=1"]),
    ...(covers ? [`-coverprofile=${profile}`, `-coverpkg=${[...new Set(changed)]}`] : []),
    ...(names?.length && !has(/^--?run\b/) ? [`-run=^(${[...new Set(names)].join("|")})$`] : []),
  ];
  // The race detector waits a second before each exit.
  if (channel.only) process.env.GORACE ??= "atexit_sleep_ms=0";
  const results = beginResults(channel, "go");
  const test = async (more: string[]): Promise<{ exitCode: number; tests: GoResult[] }> => {
    const events = new GoEvents();
    const kept = withWantedPackages(channel, args).filter((arg) => !/^--?failfast$/.test(arg));
    const command = withOptions([go, ...kept], [...options, ...more], "-args");
    const exitCode = await runWrapped(command, false, (line) => {
      const text = events.take(line);
      process.stdout.write(printsJson ? `${line}\n` : text);
    });
    return { exitCode, tests: events.results() };
  };
  let { exitCode, tests } = await test([]);
  // A failing test hides its parent's result, TestMain's, and after a panic the later tests. So it is skipped.
  for (let rounds = channel.goesOn && !has(/^--?skip\b/) ? MAX_SKIP_ROUNDS : 0; rounds > 0; rounds--) {
    const failed = tests.filter(({ title, status }) => title && status === "failed");
    if (exitCode === 0 || failed.length === 0) break;
    // Go takes the first pattern that matches in part, so a parent goes before its child.
    const patterns = failed.toReversed().map(({ title }) => exactPattern(title));
    const again = await test([`-skip=${patterns.join("|")}`]);
    const known = new Set(tests.map(({ importPath, title }) => `${importPath} ${title}`));
    const news = again.tests.filter(({ importPath, title }) => title && !known.has(`${importPath} ${title}`));
    [exitCode, tests] = [again.exitCode, [...tests, ...news]];
    if (news.length === 0) break;
  }

  // A package that panics writes no profile, and the others would make its lines look untested.
  const isWhole = covers && !tests.some(({ output = "" }) => /^panic: /m.test(output));
  const blocks = readGoProfile(isWhole && existsSync(profile) ? readFileSync(profile, "utf8") : "");
  const packages = [...tests.map((test) => test.importPath), ...[...blocks.keys()].map(posix.dirname)];
  const folders = packageFolders(go, packages);
  const files = new Map([...folders].map(([importPath, folder]) => [importPath, testFiles(folder)]));
  for (const { importPath, ...test } of tests) {
    const own = files.get(importPath);
    const file = own?.get(test.title.split("/")[0] ?? "");
    // A package that does not build, or dies, takes all of its files with it.
    for (const each of file ? [file] : own?.size && !test.title ? new Set(own.values()) : [importPath])
      results.add({ ...test, file: each });
  }
  results.end();
  const write = blocks.size > 0 ? openLog(channel, "coverage") : undefined;
  for (const [name, lines] of blocks) {
    const file = projectPath(channel, join(folders.get(posix.dirname(name)) ?? "/", posix.basename(name)));
    if (file && channel.watch.includes(file)) write?.({ file, ...lines });
  }
  return exitCode;
}

/** Building the tests of the other packages, only to run none of them, takes most of the time. */
function withWantedPackages({ root, only }: Channel, args: string[]): string[] {
  const folders = [...new Set(only?.files.map(posix.dirname))];
  // A folder of another module is not among `./...`.
  const isHere = (folder: string): boolean =>
    folder === "." || (!existsSync(join(folder, "go.mod")) && isHere(posix.dirname(folder)));
  const hasTests = only?.files.every((file) => file.endsWith("_test.go") && existsSync(file));
  if (!hasTests || relative(".", root) !== "" || args.includes("-C") || !folders.every(isHere)) return args;
  return args.flatMap((arg) => (arg === "./..." ? folders.map((folder) => `./${folder}`) : arg));
}

/** For `-run` and `-skip`, which match each level of a name by itself. */
function exactPattern(title: string): string {
  return `^${title.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&").replaceAll("/", "$$/^")}$`;
}

/** Reads the lines of `go test -json`. */
export class GoEvents {
  readonly #outputs = new Map<string, string>();
  readonly #running = new Map<string, GoResult>();
  readonly #results: GoResult[] = [];

  /** Gives what the line would have been on the console. */
  take(line: string): string {
    const event = line.startsWith("{") && orUndefined((): GoEvent => JSON.parse(line));
    if (!event) return `${line}\n`;
    const { Action = "", Test: title = "", Output = "" } = event;
    const importPath = event.Package ?? event.ImportPath ?? "";
    const key = `${importPath}\n${title}`;
    if (Output && !/^=== (RUN|PAUSE|CONT|NAME)/.test(Output))
      this.#outputs.set(key, appendOutput(this.#outputs.get(key), Output));
    if (Action === "run") this.#running.set(key, { importPath, title, status: "failed" });
    const status = STATUS[Action];
    if (!status) return Output;
    this.#running.delete(key);
    const output = (this.#outputs.get(`${event.FailedBuild}\n`) ?? "") + (this.#outputs.get(key) ?? "");
    this.#outputs.delete(key);
    if (title || status === "failed") this.#results.push({ importPath, title, status, output });
    return Output;
  }

  results(): GoResult[] {
    // A test that began and never ended was running when its process died.
    const died = [...this.#running].map(([key, test]) => ({ ...test, output: this.#outputs.get(key) }));
    const all = [...this.#results, ...died.filter(({ title }) => !title.startsWith("Benchmark"))];
    const parentsOf = ({ importPath, title }: GoResult): string[] =>
      title.split("/").map((_, at, parts) => `${importPath}\n${parts.slice(0, at).join("/")}`);
    const failed = all.filter(({ title, status }) => title && status === "failed");
    const parents = new Set(failed.flatMap(parentsOf));
    // A parent fails with its child, which leaves its own result unknown.
    return all.filter(({ importPath, title }) => !parents.has(`${importPath}\n${title}`));
  }
}

export function readGoProfile(text: string): Map<string, LineCoverage> {
  const files = new Map<string, { hit: Set<number>; missed: Set<number> }>();
  for (const [, name = "", first, last, count] of text.matchAll(/^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)$/gm)) {
    const lines = files.get(name) ?? { hit: new Set(), missed: new Set() };
    files.set(name, lines);
    for (let line = Number(first); line <= Number(last); line++)
      lines[count === "0" ? "missed" : "hit"].add(line);
  }
  return new Map([...files].map(([name, { hit, missed }]) => [name, lineCoverage(hit, missed)]));
}

function packageFolders(go: string, importPaths: string[]): Map<string, string> {
  const args = ["list", "-e", "-find", "-f", "{{.ImportPath}}\t{{.Dir}}", ...new Set(importPaths)];
  const listed = importPaths.length > 0 ? (spawnSync(go, args, { encoding: "utf8" }).stdout ?? "") : "";
  const lines = [...listed.matchAll(/^(.+)\t(.+)$/gm)];
  return new Map(lines.map(([, importPath = "", folder = ""]) => [importPath, folder]));
}

/** The file of each test function in a package. */
function testFiles(folder: string): Map<string, string> {
  const paths = readdirSync(folder).flatMap((name) => (name.endsWith("_test.go") ? join(folder, name) : []));
  const names = (path: string): string[] =>
    readFileSync(path, "utf8").match(/(?<=^func )(Test|Example|Fuzz)[^\s(]*(?=\()/gm) ?? [];
  return new Map(paths.flatMap((path) => names(path).map((name) => [name, path])));
}
