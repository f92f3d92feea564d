import { join, posix } from "node:path";
import { Checker, memoryLog, sourceFor, type TrialLog } from "../checks/checker.ts";
import { failuresOf } from "../checks/failures.ts";
import { blockersAbout, concern, notChecked } from "../checks/findings.ts";
import type { CheckOutcome } from "../checks/markdown.ts";
import { resolveChecks } from "../checks/resolve.ts";
import { noEvidence } from "../checks/results.ts";
import { type Policy, reasonsAgainst, type Terms } from "../checks/verdict.ts";
import { parseConfig } from "../config/project.ts";
import type { Config } from "../config/schema.ts";
import { git } from "../git/git.ts";
import { ignoredIn } from "../git/ignore-rules.ts";
import { changedFiles } from "../git/patches.ts";
import type { Repo } from "../git/repo.ts";
import { readFile, reversed, treeChanges, treeOf, withEntries } from "../git/trees.ts";
import { guardCommands } from "../guard/guard.ts";
import { isRecord } from "../journal/folders.ts";
import { type Defer, withCleanup } from "../platform/cleanup.ts";
import { makePrivateFolder } from "../platform/files.ts";
import { removeTree } from "../platform/folders.ts";
import { takeLock } from "../platform/lock.ts";
import { CONFIG_FILE } from "../platform/places.ts";
import { redactDeep, redactor } from "../platform/secrets.ts";
import { ownTempFolder } from "../platform/temp.ts";
import { mergeCommits } from "../workspace/replay.ts";
import { snapshotWorkTree } from "../workspace/snapshot.ts";
import { openStore, type Store } from "../workspace/store.ts";
import { isToolOutput } from "../workspace/tool-output.ts";
import { ownerMark } from "../workspace/workspace.ts";
import type { CommitRange } from "./range.ts";

export interface CheckRequest extends Terms, Omit<Policy, "language"> {
  repo: Repo;
  range: CommitRange;
  /** Where the person is, and the commands that they gave. */
  dir: string;
  verify: string[];
  setup: string[];
  timeoutMs: number;
}

export interface CheckContext {
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  onCommand: TrialLog["onCommand"];
}

/** The evidence for one change, with no model. It writes nothing to the repository. */
export function checkChange(
  request: CheckRequest,
  { env, signal, onCommand }: CheckContext,
): Promise<CheckOutcome> {
  const { repo, range, dir, verify, setup, timeoutMs } = request;
  // A branch is tested as it would be merged. The working tree is tested as it is.
  const onto = (!range.isWorkTree && range.target?.commit) || range.base;
  const config = parseConfig((onto && readFile(repo.root, onto, CONFIG_FILE)) ?? "").value;
  const { language } = config;
  const checks = {
    ...resolveChecks(repo, { at: onto, dir, verify }, env).config,
    isForeign: range.foreign && true,
  };
  return withCleanup(async (defer) => {
    const folder = claimFolder(repo, defer);
    const store = openStore(repo, folder);
    const [start, base] = [treeOf(store, range.base), treeOf(store, onto)];
    const own = range.isWorkTree
      ? snapshotWorkTree(store, (path) => isRecordOf(config, path)).tree
      : withoutPackages(store, start, treeOf(store, range.tip));
    const merge = onto && range.tip && onto !== range.base ? mergeCommits(store, onto, range.tip) : undefined;
    const candidate = merge ? merge.tree && withoutPackages(store, base, merge.tree) : own;

    const guard = guardCommands(repo.root, env, defer);
    const checker = new Checker(sourceFor(store, checks, env, setup), checks, {
      guard,
      folder,
      head: onto,
      timeoutMs,
      usesCache: true,
    });
    const { evidence, results } = candidate
      ? await checker.assess(base, candidate, { ...request, language }, memoryLog(signal, onCommand))
      : {
          evidence: {
            ...noEvidence(),
            blockers: blockersAbout(language, "conflict", merge?.conflicts ?? []),
          },
          results: [],
        };
    if (checks.verify.length === 0) evidence.concerns.push(concern(language, "noChecksKnown"));
    if (base === candidate) evidence.concerns.push(concern(language, "sameAsBase"));
    if (range.isWorkTree && range.target) {
      const commits = git(repo.root, ["rev-list", "--count", `HEAD..${range.target.commit}`, "--"]);
      evidence.notChecked.push(notChecked(language, "behind", [range.target.name], { commits }));
    }
    const reasons = reasonsAgainst(evidence, request).map(({ reason }) => reason);
    const outcome: CheckOutcome = {
      status: reasons.length === 0 ? "passed" : "unresolved",
      reasons,
      base: onto,
      head: range.isWorkTree ? undefined : range.tip,
      ...evidence,
      files: changedFiles(store, start, own),
      failures: failuresOf(results, evidence),
      language,
    };
    return redactDeep(
      redactor(
        env,
        checker.secrets.map(({ value }) => value),
      ),
      outcome,
    );
  });
}

/** The same one each time, so that a compiler's cache serves, and so that what a killed check left is removed. */
function claimFolder(repo: Repo, defer: Defer): string {
  const parent = ownTempFolder("agent-patterns-checks");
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
