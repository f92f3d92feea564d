// Stable Rust has no machine format for results, so a shim on PATH sends `cargo test` here to have its console read.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { isInside } from "../../platform/paths.ts";
import { beginResults, type Channel, withOptions } from "./channel.ts";
import type { TestResult } from "./results.ts";
import { appendOutput, runWrapped } from "./wrapped.ts";

interface CargoTarget {
  /** As Cargo shows it, from its package's folder. Empty for doc tests. */
  source: string;
  crate: string;
}

type CargoResult = Omit<TestResult, "file"> & { target: CargoTarget };
/** A target, as `cargo metadata` lists it. */
type Listed = { name: string; kind: string[]; src_path: string };

const HEADING = /^\s+(?:Running (?:unittests )?(.+) \(.*?([^\\/]+)-[0-9a-f]+(?:\.exe)?\)|Doc-tests (\S+))$/;
// With these, the names of tests are hidden or mixed with their output.
const HIDES_NAMES = /^(-q|--quiet|--no-?capture|--format=terse|--no-fail-fast|-v+|--verbose)$/;
const SHOWS_NAMES = { CARGO_TERM_QUIET: "false", CARGO_TERM_VERBOSE: "false", RUST_TEST_NOCAPTURE: "0" };
const SELECTS = /^--(lib|doc|all-targets|(bin|test|example|bench)(e?s)?)(=|$)/;

export async function runCargoTest(channel: Channel, cargo: string, args: string[]): Promise<number> {
  const targets = listTargets(cargo, args);
  const options = channel.isDirect && !args.some((arg) => SELECTS.test(arg)) ? select(channel, targets) : [];
  const kept = args.filter((arg) => !HIDES_NAMES.test(arg));
  const command = withOptions([cargo, ...kept], channel.bails ? options : ["--no-fail-fast", ...options]);
  const filters = channel.only?.titles.map((title) => title.replace(/ - should panic$|^doc /, "")) ?? [];
  if (filters.length > 0 && filters.length < 1000 && filters.every((name) => /^[\w:]+$/.test(name)))
    command.push(...(command.includes("--") ? [] : ["--"]), ...new Set(filters));
  Object.assign(process.env, SHOWS_NAMES);
  const results = beginResults(channel, "cargo");
  const console = new CargoConsole();
  const exitCode = await runWrapped(command, true, (line) => {
    process.stdout.write(`${line}\n`);
    console.take(line);
  });
  for (const { target, ...test } of console.results) {
    const file = target.source && (findFile(targets, target, test.title) ?? target.source);
    results.add({ ...test, file: file || `${target.crate} (doc tests)` });
  }
  return console.isFinished && results.end(console.isExplained) ? 0 : exitCode;
}

/** Reads the lines that `cargo test` prints. */
export class CargoConsole {
  readonly results: CargoResult[] = [];
  #target: CargoTarget = { source: "", crate: "" };
  #byName = new Map<string, CargoResult>();
  /** The failed test whose output is being printed. */
  #speaker: CargoResult | undefined;
  #state: "between" | "tests" | "failures" = "between";
  #wasCut = false;
  #isBuilt = true;
  /** The targets that have failed, less those whose tests say why. One with `harness = false` names no test. */
  #unexplained = 0;

  get isExplained(): boolean {
    return this.#isBuilt && this.#unexplained <= 0;
  }

  get isFinished(): boolean {
    return !this.#wasCut && this.#state === "between";
  }

  take(raw: string): void {
    const line = stripVTControlCharacters(raw);
    if (this.#state === "between" && line.startsWith("error: could not compile")) this.#isBuilt = false;
    if (this.#state === "between" && /^error: (doc)?test failed, to rerun/.test(line)) this.#unexplained++;
    if (line.startsWith("test result: FAILED")) this.#unexplained--;
    const [heading, source = "", binary, docs] = HEADING.exec(line) ?? [];
    if (heading && this.#state !== "failures") {
      this.#wasCut ||= this.#state !== "between";
      this.#state = "between";
      this.#target = { source, crate: binary ?? docs ?? "" };
    } else if (this.#state === "between" && /^running \d+ tests?$/.test(line)) {
      this.#state = "tests";
      this.#byName = new Map();
    } else if (line.startsWith("test result: ")) {
      this.#state = "between";
      this.#speaker = undefined;
    } else if (this.#state !== "between" && /^(failures|successes):$/.test(line)) {
      this.#state = "failures";
      this.#speaker = undefined;
    } else if (this.#state === "tests") this.#takeResult(line);
    else if (this.#state === "failures") this.#takeOutput(line);
  }

  #takeResult(line: string): void {
    const [, name, word] = /test (.+?) \.\.\. .*?\b(ok|FAILED|ignored)(?:, .*)?$/.exec(line) ?? [];
    if (!name) return;
    // A `no_run` doc test is only compiled.
    const status =
      word === "FAILED" ? "failed" : word === "ok" && !name.endsWith(" - compile") ? "passed" : "skipped";
    // A doc test is named after a line, which any edit above it moves.
    const title = name.replace(/ ?\(line \d+\)/, "").replace(/( -)?( - compile)?$/, "");
    const result: CargoResult = { target: this.#target, title, status };
    this.results.push(result);
    this.#byName.set(name.replace(/ - (should panic|compile( fail)?)$/, ""), result);
  }

  #takeOutput(line: string): void {
    const [, name] = /^---- (.+) stdout ----$/.exec(line) ?? [];
    if (name) this.#speaker = this.#byName.get(name);
    else if (this.#speaker) this.#speaker.output = appendOutput(this.#speaker.output, `${line}\n`);
  }
}

export function listTargets(cargo: string, args: string[]): Listed[] {
  const [, manifest] = /--manifest-path[=\n](.+)/.exec(args.join("\n")) ?? [];
  const flags = ["metadata", "--no-deps", "--offline", "--format-version=1"];
  if (manifest) flags.push(`--manifest-path=${manifest}`);
  const { status, stdout } = spawnSync(cargo, flags, { encoding: "utf8", maxBuffer: 2 ** 27 });
  const packages: { targets: Listed[] }[] = status === 0 ? JSON.parse(stdout).packages : [];
  return packages.flatMap(({ targets }) => targets);
}

/** Linking the other targets, only to run none of their tests, takes most of the time. */
function select({ root, only }: Channel, targets: Listed[]): string[] {
  const flags = (only?.files ?? []).map((file) => {
    const path = join(root, file);
    const owners = targets.filter(({ kind, src_path }) =>
      kind.includes("test") ? path === src_path : kind.includes("lib") && isInside(dirname(src_path), path),
    );
    return owners.map(({ kind, name }) => (kind.includes("test") ? `--test=${name}` : "--lib"));
  });
  return flags.every(({ length }) => length > 0) ? [...new Set(flags.flat())] : [];
}

/** Follows a test's module path from the root of its crate, as far as modules have files of their own. */
export function findFile(all: Listed[], { crate, source }: CargoTarget, title: string): string | undefined {
  const root = all.find((it) => it.name.replaceAll("-", "_") === crate && it.src_path.endsWith(source));
  if (!root) return undefined;
  let [file, folder] = [root.src_path, dirname(root.src_path)];
  for (const name of title.split("::").slice(0, -1)) {
    const found = [join(folder, `${name}.rs`), join(folder, name, "mod.rs")].find((path) => existsSync(path));
    if (found && new RegExp(`\\bmod ${name.replace(/\W/g, ".")}\\s*;`).test(readFileSync(file, "utf8")))
      file = found;
    folder = join(folder, basename(name));
  }
  return file;
}
