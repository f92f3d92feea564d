// Maven and Gradle write JUnit XML by themselves. It names each test's class, and not its file.

import { posix } from "node:path";
import { NO_REPOSITORY, tryGit } from "../../git/git.ts";
import { groupBy } from "../../platform/collections.ts";
import { joinParts } from "../../platform/text.ts";
import type { RecordingRequest } from "./channel.ts";
import type { TestResult } from "./results.ts";

const SOURCE = /\.(java|kt|groovy|scala)$/;

export function withJavaFiles(root: string, tests: TestResult[]): TestResult[] {
  const listed = tests.length > 0 ? tryGit({ cwd: root, env: NO_REPOSITORY }, ["ls-files", "-z"]) : "";
  const sources = listed?.split("\0").filter((path) => SOURCE.test(path)) ?? [];
  const byClass = groupBy(sources, (path) => posix.parse(path).name);
  return tests.map((test) => {
    const [, outer = "", inner, rest = ""] = /^([\w.]+)(?:\$(\S+))?(?: > (.*))?$/s.exec(test.title) ?? [];
    const ending = `/${outer.replaceAll(".", "/")}`;
    const files = byClass
      .get(posix.basename(ending))
      ?.filter((path) => `/${path.replace(SOURCE, "")}`.endsWith(ending));
    const [file, other] = files ?? [];
    return file && !other && !test.file ? { ...test, file, title: joinParts([inner, rest], " > ") } : test;
  });
}

/** Surefire takes its selection from a property, which reaches it through any wrapper. */
export function askMaven({ only }: RecordingRequest, { MAVEN_OPTS }: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (!only?.files.every((file) => SOURCE.test(file) && /^\w+$/.test(posix.parse(file).name))) return {};
  const classes = only.files.map((file) => `${posix.parse(file).name}*`);
  const selection = `-Dtest=${classes} -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false`;
  // Such a run is too short to gain from the optimizing compiler.
  return { MAVEN_OPTS: joinParts([MAVEN_OPTS, selection, "-XX:TieredStopAtLevel=1"], " ") };
}
