import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import * as z from "zod";
import { failingPart } from "../../platform/excerpt.ts";
import { namesIn } from "../../platform/files.ts";
import { removeTree } from "../../platform/folders.ts";
import { oneLine, plain, shorten } from "../../platform/text.ts";
import { IN_TEST_VARIABLE, RECORDING_VARIABLE, type RecordingRequest } from "./channel.ts";
import { type Coverage, coverageLineSchema, mergeCoverage } from "./coverage/coverage.ts";
import { watchReads } from "./coverage/reads.ts";
import { findJunitFiles, readJunitFile } from "./junit.ts";
import { askPytest, fromPytestJunit, PYTEST_REPORT } from "./pytest.ts";
import {
  MOST_RESULT_BYTES,
  refuseOversized,
  type TestReport,
  type TestResult,
  testResultSchema,
  UnreadableResults,
} from "./results.ts";
import { installShims } from "./shims.ts";
import { looksLikeTap, parseTap } from "./tap.ts";

const resultLineSchema = z.union([
  testResultSchema,
  z.object({ runner: z.string() }),
  z.object({ end: z.literal(true) }),
]);
const [MOST_TITLE, MOST_OUTPUT] = [500, 4000];
// File times come from a clock that ticks every few milliseconds.
const CLOCK_TICK_MS = 12;

/** Collects the result of each test while one command runs, whichever runners it starts. */
export class Recording {
  /** To add to the command's environment. */
  readonly env: NodeJS.ProcessEnv;
  readonly #folder = realpathSync(mkdtempSync(join(tmpdir(), "agent-patterns-results-")));
  readonly #request: RecordingRequest;
  readonly #unread: () => string[];
  readonly #startedMs: number;
  readonly #stdout: Buffer[] = [];
  #stdoutBytes = 0;

  static async start(request: RecordingRequest, env: NodeJS.ProcessEnv): Promise<Recording> {
    const recording = new Recording({ ...request, root: realpathSync(request.root) }, env);
    await setTimeout(CLOCK_TICK_MS);
    return recording;
  }

  private constructor(request: RecordingRequest, env: NodeJS.ProcessEnv) {
    const folder = this.#folder;
    this.#request = request;
    for (const kind of ["results", "coverage"]) mkdirSync(join(folder, kind));
    writeFileSync(join(folder, "request.json"), JSON.stringify(request));
    this.#startedMs = statSync(join(folder, "request.json")).mtimeMs;
    this.#unread = watchReads(request.root, request.watch);
    this.env = {
      [RECORDING_VARIABLE]: folder,
      // We may ourselves have been started by a test.
      [IN_TEST_VARIABLE]: undefined,
      NODE_TEST_CONTEXT: undefined,
      ...installShims(folder, env),
      ...askPytest(folder, env),
    };
  }

  takeStdout(chunk: Buffer): void {
    this.#stdoutBytes += chunk.length;
    if (this.#stdoutBytes <= MOST_RESULT_BYTES) this.#stdout.push(chunk);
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
    try {
      return {
        ...unread,
        ...mergeCoverage(this.#logs("coverage", coverageLineSchema), this.#request.watch, isTest),
      };
    } catch (error) {
      if (!(error instanceof UnreadableResults)) throw error;
      return unread;
    }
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
    if (existsSync(xml)) {
      const { root } = this.#request;
      runners.add("pytest");
      for (const test of readJunitFile(root, xml))
        tests.push(fromPytestJunit(test, (file) => existsSync(join(root, file))));
    }
    const unfinished = logs.some((log) => !log.some((line) => "end" in line)) || undefined;
    // Sorted by file, since processes end in any order.
    tests.sort((a, b) => (a.file < b.file ? -1 : Number(a.file > b.file)));
    return runners.size > 0 ? { runners: [...runners].sort(), tests, unfinished } : undefined;
  }

  #fromJunit(): TestReport | undefined {
    const { root } = this.#request;
    const files = existsSync(root) ? findJunitFiles(root, this.#startedMs).sort() : [];
    refuseOversized(
      files.reduce((sum, file) => sum + statSync(file).size, 0),
      "The JUnit XML",
    );
    return files.length > 0
      ? { runners: ["junit"], tests: files.flatMap((file) => readJunitFile(root, file)) }
      : undefined;
  }

  #fromTap(): TestReport | undefined {
    const output = Buffer.concat(this.#stdout).toString();
    if (!looksLikeTap(output)) return undefined;
    refuseOversized(this.#stdoutBytes, "The TAP output");
    return { runners: ["tap"], ...parseTap(plain(output)) };
  }

  #logs<Line>(kind: string, schema: z.ZodType<Line>): Line[][] {
    const paths = namesIn(join(this.#folder, kind)).map((name) => join(this.#folder, kind, name));
    refuseOversized(
      paths.reduce((sum, path) => sum + statSync(path).size, 0),
      "The list of results",
    );
    try {
      // What follows the last line break was being written when the process was killed.
      return paths.map((path) =>
        readFileSync(path, "utf8")
          .split("\n")
          .slice(0, -1)
          .map((line) => schema.parse(JSON.parse(line))),
      );
    } catch {
      throw new UnreadableResults("The list of results is damaged.");
    }
  }

  #tidy({ file, title, status, setup, output }: TestResult): TestResult {
    const { root } = this.#request;
    const local = (text: string): string =>
      text.replaceAll(`file://${root}/`, "").replaceAll(`${root}/`, "").replaceAll(root, ".");
    const test = { file: oneLine(local(file)), title: shorten(oneLine(local(title)), MOST_TITLE), status };
    return status === "failed"
      ? { ...test, setup, output: failingPart(plain(local(output ?? "")).trim(), MOST_OUTPUT) }
      : test;
  }
}
