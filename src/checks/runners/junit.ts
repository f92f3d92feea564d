import { closeSync, lstatSync, openSync, readdirSync, readFileSync, readSync } from "node:fs";
import { join, relative } from "node:path";
import { SaxesParser } from "saxes";
import { refuseOversized, type TestResult, UnreadableResults } from "./results.ts";

// Dependencies, and the places to which a build copies the samples that tests read.
const NO_REPORTS =
  /^(\.git|node_modules|\.?venv|site-packages|test-classes|classes|resources|fixtures|testdata)$/;

/** The JUnit XML files that were written under `root` after `sinceMs`. */
export function findJunitFiles(root: string, sinceMs: number): string[] {
  return readdirSync(root, { withFileTypes: true }).flatMap((entry) => {
    const path = join(root, entry.name);
    if (entry.isDirectory()) return NO_REPORTS.test(entry.name) ? [] : findJunitFiles(path, sinceMs);
    if (!entry.isFile() || !entry.name.endsWith(".xml") || lstatSync(path).mtimeMs <= sinceMs) return [];
    const [file, head] = [openSync(path, "r"), Buffer.alloc(2000)];
    readSync(file, head);
    closeSync(file);
    return /^(junit|TEST-)/.test(entry.name) || /<testsuites?[\s>]/.test(String(head)) ? path : [];
  });
}

export function readJunitFile(root: string, path: string): TestResult[] {
  const shown = relative(root, path).startsWith("..") ? "The JUnit report" : relative(root, path);
  refuseOversized(lstatSync(path).size, shown);
  try {
    const tests = parseJunit(readFileSync(path, "utf8"));
    return /[\\/]test-results[\\/].*TEST-/.test(path) ? lastTries(tests) : tests;
  } catch (error) {
    throw new UnreadableResults(`${shown} is not valid XML: ${(error as Error).message}`);
  }
}

/** Gradle lists each try of a test that it has retried, and goes by the last. */
function lastTries(tests: TestResult[]): TestResult[] {
  const last = new Map(tests.map(({ title }, at) => [title, at]));
  return tests.filter(({ title, status }, at) => status !== "failed" || last.get(title) === at);
}

export function parseJunit(xml: string): TestResult[] {
  const tests: TestResult[] = [];
  const suites: string[] = [];
  let test: TestResult | undefined;
  const say = (text = ""): void => {
    if (test && text.trim()) test.output = `${test.output ?? ""}${text.trim()}\n`;
  };
  const parser = new SaxesParser();
  parser.on("opentag", ({ name, attributes }) => {
    if (name === "testsuite") suites.push(attributes.name ?? "");
    if (name === "testcase") {
      const group = attributes.classname || suites.at(-1);
      const title = [group === attributes.name ? "" : group, attributes.name].filter(Boolean).join(" > ");
      const isNotRun = /^(notrun|skipped|disabled)$/.test(attributes.status ?? "");
      const file = attributes.file?.replace(/^\.\//, "") ?? "";
      test = { file, title, status: isNotRun ? "skipped" : "passed" };
      tests.push(test);
    }
    if (test && name === "skipped" && test.status !== "failed") test.status = "skipped";
    if (test && (name === "failure" || name === "error")) {
      test.status = "failed";
      say(attributes.message);
    }
  });
  parser.on("closetag", ({ name }) => {
    if (name === "testsuite") suites.pop();
    if (name === "testcase") test = undefined;
  });
  parser.on("text", say);
  parser.on("cdata", say);
  // Runners copy colour codes into their reports, where XML forbids them.
  parser.write(xml.replace(/[^\P{Cc}\n\t\r]\[[\d;]*m|[^\P{Cc}\n\t\r]|&#(27|x1b);\[[\d;]*m/giu, "")).close();
  return tests.map(({ output, ...rest }) => (rest.status === "failed" ? { ...rest, output } : rest));
}
