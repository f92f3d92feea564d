import { lstatSync, realpathSync } from "node:fs";
import { join, posix } from "node:path";
import { readPersonalConfig } from "../config/personal.ts";
import type { Config } from "../config/schema.ts";
import { assess } from "../evidence/assess.ts";
import { type CheckObserver, CheckRunner } from "../evidence/check-runner.ts";
import { concern } from "../evidence/concerns.ts";
import { detectSetup } from "../evidence/detect/detect.ts";
import { type CheckFailure, failuresOf } from "../evidence/failures.ts";
import type { CheckResult, Evidence } from "../evidence/results.ts";
import { ignoredIn } from "../git/ignore-rules.ts";
import { type ChangedFile, changedFiles } from "../git/patches.ts";
import type { Repo } from "../git/repo.ts";
import { reversed, treeChanges, treeOf, withEntries } from "../git/trees.ts";
import { guardCommands } from "../hosts/launch.ts";
import { isRecord } from "../journal/folders.ts";
import { type Defer, withCleanup } from "../platform/cleanup.ts";
import { mergeEnv, tempVariables } from "../platform/environment.ts";
import { makePrivateFolder } from "../platform/files.ts";
import { removeTree } from "../platform/folders.ts";
import { takeLock } from "../platform/lock.ts";
import { redactDeep, redactor } from "../platform/secrets.ts";
import { listOf } from "../platform/shape.ts";
import { makeShortTempFolder } from "../platform/temp.ts";
import type { Language } from "../platform/templates.ts";
import { Checkouts } from "../workspace/checkouts.ts";
import { knownSecrets } from "../workspace/secrets.ts";
import { snapshotWorkTree } from "../workspace/snapshot.ts";
import { checkoutSource } from "../workspace/source.ts";
import { openStore, type Store } from "../workspace/store.ts";
import { isToolOutput } from "../workspace/tool-output.ts";
import { copiesFolder, ownerMark } from "../workspace/workspace.ts";
import type { BaseConfig } from "./base-config.ts";
import { ResultCache } from "./cache.ts";
import type { CommitRange } from "./range.ts";

export interface CheckRequest extends BaseConfig {
  repo: Repo;
  range: CommitRange;
  /** From the command line. They take the place of detected commands, and come on top of the config's. */
  verify: string[];
  setup: string[];
  timeoutMs: number;
  strict?: boolean;
  prove?: boolean;
  allowFailing?: boolean;
  allowTestChanges?: boolean;
}

/** The JSON of `check`. Keys may be added, but never taken away. */
export interface CheckOutcome extends Evidence {
  status: "passed" | "unresolved";
  /** Why it did not pass. */
  reasons: string[];
  /** The commits at its two ends. `head` is absent for the working tree. */
  base?: string;
  head?: string;
  files: ChangedFile[];
  failures: CheckFailure[];
  language: Language;
}

export interface CheckContext {
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  onCommand: CheckObserver["onCommand"];
}

/** The evidence for one change, with no model. It writes nothing to the repository. */
export function checkChange(
  request: CheckRequest,
  { env, signal, onCommand }: CheckContext,
): Promise<CheckOutcome> {
  const { repo, range, config, isDetected, timeoutMs, allowFailing, allowTestChanges } = request;
  const { language, checkMemory = readPersonalConfig(env).checkMemory } = config;
  const unlessReplaced = (key: "verify" | "setup"): string[] =>
    isDetected && request[key].length > 0 ? [] : listOf(config[key]);
  const verify = [...new Set([...unlessReplaced("verify"), ...request.verify])];
  const needs = {
    copy: listOf(config.copy),
    setup: unlessReplaced("setup"),
    ownSetup: request.setup,
    detectSetup,
  };

  return withCleanup(async (defer) => {
    const folder = claimFolder(repo, env, defer);
    const temp = makeShortTempFolder();
    defer(() => removeTree(temp));
    const store = openStore(repo, folder);
    const source = checkoutSource(store, needs, env);
    const base = treeOf(store, range.base);
    const candidate = range.isWorkTree
      ? snapshotWorkTree(store, (path) => isRecordOf(config, path)).tree
      : withoutPackages(store, base, treeOf(store, range.tip));

    const { ignored, copied } = source.dependencies;
    const installed = [...ignored.filter((path) => /(node_modules|venv|vendor)\/?$/.test(path)), ...copied];
    const stamps = installed.map((path) => [
      path,
      lstatSync(join(repo.root, path), { throwIfNoEntry: false })?.mtimeMs,
    ]);
    const cache = new ResultCache(env, [
      repo.root,
      verify,
      needs,
      stamps,
      env.PATH,
      env.VIRTUAL_ENV,
      env.NODE_OPTIONS,
    ]);
    const cached = base === candidate ? undefined : cache.get(base);
    const runs = new Map<string, CheckResult[][]>(cached ? [[base, [cached]]] : []);
    // As in a run: a test script may well end in a release.
    const guard = guardCommands(repo.root, env, defer);
    const runner = new CheckRunner(
      new Checkouts(source, folder, mergeEnv(guard.env, tempVariables(temp)), range.base),
      { timeoutMs, memoryBytes: checkMemory && checkMemory * 2 ** 20, signal },
      {
        runsOn: (tree) => runs.get(tree) ?? [],
        onCommand,
        onResult({ tree, checks }) {
          if (tree) runs.set(tree, [...(runs.get(tree) ?? []), checks]);
          if (tree === base || tree === candidate) cache.set(tree, checks);
        },
      },
    );

    const secrets = knownSecrets(repo.root, source.dependencies.privateFiles, env);
    const tests = config.tests === undefined ? undefined : listOf(config.tests);
    const checks = {
      verify,
      tests,
      protect: listOf(config.protect),
      secrets,
      language,
      allowFailing,
      allowTestChanges,
    };
    const evidence = await assess({ base, candidate, checks }, runner);
    if (verify.length === 0) evidence.concerns.push(concern(language, "noChecksKnown"));
    if (base === candidate) evidence.concerns.push(concern(language, "sameAsBase"));
    const reasons = reasonsAgainst(evidence, request);
    const outcome: CheckOutcome = {
      status: reasons.length === 0 ? "passed" : "unresolved",
      reasons,
      base: range.base,
      head: range.isWorkTree ? undefined : range.tip,
      ...evidence,
      files: changedFiles(store, base, candidate),
      failures: failuresOf(runs.get(candidate)?.at(-1) ?? [], evidence),
      language,
    };
    return redactDeep(
      redactor(
        env,
        secrets.map(({ value }) => value),
      ),
      outcome,
    );
  });
}

/** The same one each time, so that a compiler's cache serves, and so that what a killed check left is removed. */
function claimFolder(repo: Repo, env: NodeJS.ProcessEnv, defer: Defer): string {
  const parent = realpathSync(makePrivateFolder(`${copiesFolder(repo, env)}-for-checks`));
  for (let number = 1; ; number++) {
    const folder = join(parent, `${number}${ownerMark(repo)}`);
    const release = takeLock(`${folder}.lock`, 0);
    if (!release) continue;
    defer(release);
    defer(() => removeTree(folder));
    removeTree(folder);
    return makePrivateFolder(folder);
  }
}

/** A patched package that was committed in spite of .gitignore is gone after the next install. */
function withoutPackages(store: Store, base: string, tree: string): string {
  const packages = treeChanges(store, base, tree).filter(({ path, before }) => !before && isToolOutput(path));
  const wasIgnored = packages.length > 0 ? ignoredIn(store, base) : () => false;
  return withEntries(store, tree, reversed(packages.filter(({ path }) => wasIgnored(path))));
}

function isRecordOf({ records }: Config, path: string): boolean {
  return isRecord(path, posix.join(records, "a record"));
}

function reasonsAgainst(
  { blockers, concerns, proven, protected: touched }: Evidence,
  { strict, prove }: CheckRequest,
): string[] {
  const stopping = concerns.filter(({ code }) => strict || code === "secret").map(({ code }) => code);
  return [
    ...blockers.map(({ message }) => message),
    ...(touched.length > 0 ? [`protect: ${touched.join(", ")}`] : []),
    ...(stopping.length > 0 ? [`${strict ? "--strict: " : ""}${[...new Set(stopping)].join(", ")}`] : []),
    ...(prove && proven !== true ? [`--prove: proven = ${proven}`] : []),
  ];
}
