import fs from "node:fs";
import { delimiter, join, posix } from "node:path";
import * as z from "zod";
import { NO_REPOSITORY, tryGit } from "../../git/git.ts";
import { packagePath } from "../../package.ts";
import { pause } from "../../platform/async.ts";
import { groupBy, mapValues, sum } from "../../platform/collections.ts";
import { orUndefined } from "../../platform/errors.ts";
import { failingPart } from "../../platform/excerpt.ts";
import { copyTree, makeTempFolder, namesIn, removeTree } from "../../platform/files.ts";
import { findProgram, quote } from "../../platform/shell.ts";
import { runsScripts } from "../../platform/system.ts";
import { fill } from "../../platform/templates.ts";
import { joinParts, oneLine, parseJson, shorten, stripControls } from "../../platform/text.ts";
import { IN_TEST_VARIABLE, RECORDING_VARIABLE, type RecordingRequest, SKIPPED_LINTER } from "./channel.ts";
import { findJunitFiles, readJunitFile } from "./junit.ts";
import type { Coverage, TestReport, TestResult } from "./results.ts";
import * as results from "./results.ts";
import { refuseOversized, UnreadableResults } from "./results.ts";
import { SHIMS } from "./shims.ts";
import { looksLikeTap, parseTap } from "./tap.ts";

const resultLineSchema = z.union([
  results.testResultSchema,
  z.object({ runner: z.string() }),
  z.object({ end: z.literal(true) }),
]);
const word = z.string();
const callSchema = z.object({ words: z.array(word), cwd: word, env: z.record(word, word) });

/** How a runner was started, under the recording in `folder`. */
export type RunnerCall = z.infer<typeof callSchema> & { folder: string };

const NYC_HOOK = new RegExp(`${delimiter}[^${delimiter}]*nyc.lib.wrap\\.js`);
const [MAX_TITLE, MAX_OUTPUT] = [500, 4000];
// File times come from a clock that ticks every few milliseconds.
const CLOCK_TICK_MS = 12;

/** Collects the result of each test while one command runs, whichever runners it starts. */
export class Recording {
  /** To add to the command's environment. */
  readonly env: NodeJS.ProcessEnv;
  readonly #folder: string;
  readonly #request: RecordingRequest;
  readonly #unread: () => string[];
  readonly #startedMs: number;
  readonly #stdout: Buffer[] = [];
  #stdoutBytes = 0;

  constructor(given: RecordingRequest, env: NodeJS.ProcessEnv) {
    const request = { ...given, root: fs.realpathSync(given.root) };
    // In the command's own temporary folder, to which a sandbox lets it write.
    const folder = makeTempFolder("results-", env.TMPDIR);
    [this.#folder, this.#request] = [folder, request];
    for (const kind of ["results", "coverage", "calls"]) fs.mkdirSync(join(folder, kind));
    fs.writeFileSync(join(folder, "request.json"), JSON.stringify(request));
    this.#startedMs = fs.statSync(join(folder, "request.json")).mtimeMs;
    this.#unread = results.watchReads(request.root, request.watch);
    this.env = {
      [RECORDING_VARIABLE]: folder,
      // We may ourselves have been started by a test.
      [IN_TEST_VARIABLE]: undefined,
      NODE_TEST_CONTEXT: undefined,
      ...installShims(folder, env),
      ...askPytest(folder, env),
      // Turborepo would drop all of these.
      TURBO_ENV_MODE: "loose",
      ...askJvmBuild(request, env),
    };
    pause(CLOCK_TICK_MS);
  }

  /** No variable brings a script into Gradle. */
  narrowed(command: string): string {
    const isNarrow = this.env.AGENT_PATTERNS_CLASSES && /(^|[ /])gradlew? [^&|;<>#\n]*$/.test(command);
    return isNarrow ? `${command} -I ${quote(packagePath("templates", "runners", "only.gradle"))}` : command;
  }

  takeStdout(chunk: Buffer): void {
    this.#stdoutBytes += chunk.length;
    if (this.#stdoutBytes <= results.MAX_RESULT_BYTES) this.#stdout.push(chunk);
  }

  report(): TestReport {
    try {
      const report = this.#fromHooks() ?? this.#fromJunit() ?? this.#fromTap() ?? { runners: [], tests: [] };
      return { ...report, tests: report.tests.map((test) => this.#tidy(test)) };
    } catch (error) {
      if (!(error instanceof UnreadableResults)) throw error;
      return { runners: [], tests: [], problem: shorten(oneLine(error.message), 300) };
    }
  }

  coverage(isTest: (path: string) => boolean): Coverage {
    const unread = Object.fromEntries(this.#unread().map((file) => [file, "not-loaded" as const]));
    const logs = orUndefined(() => this.#logs("coverage", results.coverageLineSchema)) ?? [];
    return { ...unread, ...results.mergeCoverage(logs, this.#request.watch, isTest) };
  }

  get hasSkippedLinter(): boolean {
    return fs.existsSync(join(this.#folder, SKIPPED_LINTER));
  }

  calls(): RunnerCall[] {
    const logs = orUndefined(() => this.#logs("calls", callSchema)) ?? [];
    return logs.flat().map((call) => ({ ...call, folder: this.#folder }));
  }

  /** Where to repeat the call of an earlier recording, so that this one hears of it. */
  placeOf({ cwd, env, folder }: RunnerCall): { cwd: string; env: NodeJS.ProcessEnv } {
    // A build may have made the folder. The runner then fails at the root, as it should.
    const place = fs.existsSync(cwd) ? cwd : this.#request.root;
    // nyc's hook would fail without nyc, which makes its folder.
    const moved = (value: string): string => value.replaceAll(folder, this.#folder).replace(NYC_HOOK, "");
    return { cwd: place, env: mapValues(env, moved) };
  }

  close(): void {
    removeTree(this.#folder);
  }

  #fromHooks(): TestReport | undefined {
    const logs = this.#logs("results", resultLineSchema);
    const lines = logs.flat();
    const runners = new Set(lines.flatMap((line) => ("runner" in line ? line.runner : [])));
    const tests = lines.filter((line) => "status" in line);
    const xml = join(this.#folder, PYTEST_REPORT);
    if (fs.existsSync(xml)) {
      const { root } = this.#request;
      runners.add("pytest");
      for (const test of readJunitFile(root, xml))
        tests.push(fromPytestJunit(test, (file) => fs.existsSync(join(root, file))));
    }
    const unfinished = logs.some((log) => !log.some((line) => "end" in line)) || undefined;
    // Sorted by file, since processes end in any order.
    tests.sort((a, b) => (a.file < b.file ? -1 : Number(a.file > b.file)));
    return runners.size > 0 ? { runners: [...runners].sort(), tests, unfinished } : undefined;
  }

  #fromJunit(): TestReport | undefined {
    const { root } = this.#request;
    const files = fs.existsSync(root) ? findJunitFiles(root, this.#startedMs).sort() : [];
    refuseOversized(sum(files.map((file) => fs.statSync(file).size)), "The JUnit XML");
    const tests = files.flatMap((file) => readJunitFile(root, file));
    return files.length > 0 ? { runners: ["junit"], tests: withJavaFiles(root, tests) } : undefined;
  }

  #fromTap(): TestReport | undefined {
    const output = Buffer.concat(this.#stdout).toString();
    if (!looksLikeTap(output)) return undefined;
    refuseOversized(this.#stdoutBytes, "The TAP output");
    return { runners: ["tap"], ...parseTap(stripControls(output)) };
  }

  #logs<Line>(kind: string, schema: z.ZodType<Line>): Line[][] {
    const paths = namesIn(join(this.#folder, kind)).map((name) => join(this.#folder, kind, name));
    refuseOversized(sum(paths.map((path) => fs.statSync(path).size)), "The list of results");
    // What follows the last line break was being written when the process was killed.
    const logs = paths.map((path) => fs.readFileSync(path, "utf8").split("\n").slice(0, -1).map(parseJson));
    const { data } = z.array(z.array(schema)).safeParse(logs);
    if (data) return data;
    throw new UnreadableResults("The list of results is damaged.");
  }

  #tidy({ file, title, status, setup, output }: TestResult): TestResult {
    const { root } = this.#request;
    const local = (text: string): string =>
      text.replaceAll(`file://${root}/`, "").replaceAll(`${root}/`, "").replaceAll(root, ".");
    const test = { file: oneLine(local(file)), title: shorten(oneLine(local(title)), MAX_TITLE), status };
    if (status !== "failed") return test;
    return { ...test, setup, output: failingPart(stripControls(local(output ?? "")).trim(), MAX_OUTPUT) };
  }
}

/** The variables that bring our hooks to the Node.js runners and to the programs with a shim, behind any wrapper. */
function installShims(folder: string, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const preload = `--require ${JSON.stringify(packagePath("dist", "test-preload.cjs"))}`;
  const options = env.NODE_OPTIONS ?? "";
  const NODE_OPTIONS = options.includes(preload) ? options : `${preload} ${options}`.trim();
  if (!runsScripts()) return { NODE_OPTIONS };
  const bin = join(folder, "bin");
  fs.mkdirSync(bin);
  for (const name of ["node", ...Object.keys(SHIMS)]) {
    const real = findProgram(name, env);
    if (!real) continue;
    const wrapper = packagePath("dist", "test-wrapper.js");
    const words = { real, preload, wrapper, path: env.PATH ?? "", node: process.execPath };
    const quoted = mapValues(words, quote);
    const view = { ...quoted, name, when: SHIMS[name]?.when, isNode: name === "node" };
    fs.writeFileSync(join(bin, name), fill("runners/shim.sh", view), { mode: 0o755 });
  }
  return { NODE_OPTIONS, PATH: [bin, env.PATH].join(delimiter) };
}

// The plugin in templates/runners is found through PYTHONPATH, by its entry point: `-p` would crash pytest
// when a script sets its own PYTHONPATH. For that case there is the JUnit report, which the plugin turns off.

const PYTEST_REPORT = "pytest.xml";

function askPytest(folder: string, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  // A copy, since Python writes its bytecode beside the source. Following links, it starts no process.
  copyTree(packagePath("templates", "runners", "python"), join(folder, "python"), { followLinks: true });
  // Without the first, one new import would hide every test on the old code.
  const options = `--continue-on-collection-errors ${quote(`--junitxml=${join(folder, PYTEST_REPORT)}`)}`;
  return {
    PYTHONPATH: [join(folder, "python"), env.PYTHONPATH].filter(Boolean).join(delimiter),
    PYTEST_ADDOPTS: [env.PYTEST_ADDOPTS, options].filter(Boolean).join(" "),
  };
}

/** Gives a test from pytest's JUnit report the name that the plugin would have given it. */
function fromPytestJunit(test: TestResult, exists: (file: string) => boolean): TestResult {
  const [dotted = "", ...rest] = test.title.replace(/^pytest > /, "").split(" > ");
  const parts = dotted.split(".");
  const fileOf = (count: number): string => `${parts.slice(0, count).join("/")}.py`;
  const count = parts.findLastIndex((_, index) => exists(fileOf(index + 1))) + 1;
  const title = [...parts.slice(count), ...rest].join(" > ");
  return count > 0 ? { ...test, file: fileOf(count), title } : test;
}

// Maven and Gradle write JUnit XML by themselves. It names each test's class, and not its file.

const SOURCE = /\.(java|kt|groovy|scala)$/;

function withJavaFiles(root: string, tests: TestResult[]): TestResult[] {
  const listed = tests.length > 0 ? tryGit({ cwd: root, env: NO_REPOSITORY }, ["ls-files", "-z"]) : "";
  const sources = listed?.split("\0").filter((path) => SOURCE.test(path)) ?? [];
  const byClass = groupBy(sources, (path) => posix.parse(path).name);
  return tests.map((test) => {
    const [, outer = "", inner, rest = ""] = /^([\w.]+)(?:\$(\S+))?(?: > (.*))?$/s.exec(test.title) ?? [];
    const ending = `/${outer.replaceAll(".", "/")}`;
    const namesakes = byClass.get(posix.basename(ending)) ?? [];
    const [file, other] = namesakes.filter((path) => `/${path.replace(SOURCE, "")}`.endsWith(ending));
    return file && !other && !test.file ? { ...test, file, title: joinParts([inner, rest], " > ") } : test;
  });
}

// These add nothing to a test's result, and a formatter would refuse every mutant.
const MAVEN_LINTERS =
  "spotless spotless.check checkstyle pmd formatter spring-javaformat fmt rat license jacoco spotbugs japicmp maven.javadoc";

/** Surefire takes its selection from a property, which reaches it through any wrapper. */
function askJvmBuild({ only }: RecordingRequest, { MAVEN_OPTS }: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (!only?.files.every((file) => SOURCE.test(file) && /^\w+$/.test(posix.parse(file).name))) return {};
  const classes = only.files.map((file) => `${posix.parse(file).name}*`).join();
  const mayBeNone = "surefire. failsafe. it.".replace(/\S+/g, "-D$&failIfNoSpecifiedTests=false");
  const selection = `-Dtest=${classes} -Dit.test=${classes} -DfailIfNoTests=false ${mayBeNone}`;
  const skips = MAVEN_LINTERS.replace(/\S+/g, "-D$&.skip=true");
  return { MAVEN_OPTS: joinParts([MAVEN_OPTS, selection, skips], " "), AGENT_PATTERNS_CLASSES: classes };
}
