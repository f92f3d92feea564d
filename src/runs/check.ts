import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { Checker, sourceFor } from "../checks/checker.ts";
import { blockersAbout, concern, notChecked } from "../checks/findings.ts";
import { type CheckOutcome, listFailures } from "../checks/report.ts";
import { resolveChecks } from "../checks/resolve.ts";
import { noEvidence } from "../checks/results.ts";
import type { TrialLog } from "../checks/trials/trial.ts";
import { type Policy, reasonsAgainst, type Terms } from "../checks/verdict/verdict.ts";
import { isRecord } from "../engine/journal/journal.ts";
import { DEFAULT_SETTINGS } from "../engine/run.ts";
import * as history from "../git/branches.ts";
import { setting } from "../git/config.ts";
import { git, type Repo, resolveCommit, tryGit } from "../git/git.ts";
import { changedFiles } from "../git/patches.ts";
import * as trees from "../git/trees.ts";
import { readPullRange } from "../github/sources/pull.ts";
import { guardCommands } from "../guard/guard.ts";
import { openSandbox } from "../guard/sandbox.ts";
import { type Defer, withCleanup } from "../platform/async.ts";
import { compact, unique } from "../platform/collections.ts";
import { misuse, UserError } from "../platform/errors.ts";
import { copyTree, makePrivateFolder, ownTempFolder, removeTree } from "../platform/files.ts";
import { takeLock } from "../platform/lock.ts";
import { CONFIG_FILE } from "../platform/paths.ts";
import { redactDeep, redactor } from "../platform/secrets.ts";
import { count, formatList } from "../platform/text.ts";
import { parseConfig } from "../teams/project.ts";
import { isToolOutput } from "../workspace/ecosystems.ts";
import { mergeCommits } from "../workspace/repository.ts";
import { snapshotWorkTree } from "../workspace/snapshot.ts";
import { openStore, type Store } from "../workspace/store.ts";
import { ownerMark } from "../workspace/workspace.ts";

export interface CheckRequest extends Terms, Omit<Policy, "language"> {
  repo: Repo;
  range: CommitRange;
  /** Where the person is, and the commands that they gave. */
  dir: string;
  verify?: string[];
  setup?: string[];
  timeout?: number;
  /** False takes no result from an earlier command. */
  cache?: boolean;
  sandbox?: boolean;
  mutate?: boolean;
}

/** The evidence for one change, with no model. It writes nothing to the repository. */
export function checkChange(request: CheckRequest, log: TrialLog): Promise<CheckOutcome> {
  const [{ env }, { cache = true }] = [process, request];
  const { repo, range, dir, verify, setup, timeout: timeoutMs = DEFAULT_SETTINGS.turnTimeoutMs } = request;
  // A branch is tested as it would be merged. The working tree is tested as it is.
  const onto = (!range.isWorkTree && range.target?.commit) || range.base;
  const config = parseConfig((onto && trees.readFile(repo.root, onto, CONFIG_FILE)) ?? "").value;
  const { language } = config;
  const isForeign = range.foreign && true;
  const resolved = resolveChecks(repo, { at: onto, dir, verify, mutate: request.mutate });
  const checks = { ...resolved.config, isForeign };
  return withCleanup(async (defer) => {
    const folder = claimFolder(repo, defer);
    const store = openStore(repo, folder);
    const [start, base] = [trees.resolveTree(store, range.base), trees.resolveTree(store, onto)];
    const own = range.isStaged
      ? stagedTree(store)
      : range.isWorkTree
        ? snapshotWorkTree(store, (path) => isRecord(path, config)).tree
        : withoutPackages(store, start, trees.resolveTree(store, range.tip));
    const merge = onto && range.tip && onto !== range.base ? mergeCommits(store, onto, range.tip) : undefined;
    const candidate = merge ? merge.tree && withoutPackages(store, base, merge.tree) : own;

    const guard = guardCommands(repo.root, env, defer);
    // The person's own work runs as they would run it.
    const wantsSandbox = request.sandbox ?? (isForeign ? undefined : false);
    const sandbox = openSandbox(guard, { repo, ...checks }, wantsSandbox);
    const ownTree = sandbox && onto && !foreignChange(repo.root, onto) ? base : undefined;
    const options = { guard, folder, sandbox, ownTree, head: onto, timeoutMs, isFresh: !cache };
    const checker = new Checker(sourceFor(store, checks, env, setup), checks, options);
    defer(checker.checkouts.discard);
    const blockers = blockersAbout(language, "conflict", merge?.conflicts ?? []);
    const assessed = candidate && (await checker.assess(base, candidate, { ...request, language }, log));
    const { evidence = { ...noEvidence(), blockers }, results = [] } = assessed || {};
    if (checks.verify.length === 0) evidence.concerns.push(concern(language, "noChecksKnown"));
    if (base === candidate) evidence.concerns.push(concern(language, "sameAsBase"));
    if (range.isWorkTree && range.target) {
      const commits = history.countCommits(repo.root, range.target.commit, "HEAD");
      evidence.notChecked.push(notChecked(language, "behind", [range.target.name], { commits }));
    }
    const reasons = reasonsAgainst(evidence, request).map(({ reason }) => reason);
    const status = reasons.length === 0 ? "passed" : "unresolved";
    const head = range.isWorkTree ? undefined : range.tip;
    const change = { base: onto, head, files: changedFiles(store, start, own) };
    const failures = listFailures(results, evidence);
    const redact = redactor(checker.secrets.map(({ value }) => value));
    const sandboxed = Boolean(sandbox);
    return redactDeep(redact, { status, reasons, ...change, ...evidence, failures, language, sandboxed });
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

/** What a commit would hold now. In a hook, `git commit -a` names an index of its own. */
function stagedTree(store: Store): string {
  const { root, gitDir } = store.repo;
  const theirs = resolve(root, process.env.GIT_INDEX_FILE ?? join(gitDir, "index"));
  const copy = join(store.objects, "../staged");
  if (existsSync(theirs)) copyTree(theirs, copy);
  return git(trees.withIndex(store, copy), ["write-tree", "--missing-ok"]);
}

/** A patched package that was committed in spite of .gitignore is gone after the next install. */
function withoutPackages(store: Store, base: string, tree: string): string {
  const added = trees.treeChanges(store, base, tree).filter(({ before }) => !before);
  const packages = added.filter(({ path }) => isToolOutput(path));
  const wasIgnored = packages.length > 0 ? trees.ignoredIn(store, base) : () => false;
  return trees.withEntries(store, tree, trees.reversed(packages.filter(({ path }) => wasIgnored(path))));
}

type Named = Partial<Record<"ref" | "base" | "onPr", string>> & { staged?: boolean };

/** The two ends of a change. */
export interface CommitRange {
  /** Absent in a repository with no commit. */
  base?: string;
  tip?: string;
  /** The latest commit of the branch that the change is for, if it has moved on since `base`. */
  target?: history.NamedCommit;
  /** The change also has the person's uncommitted files. */
  isWorkTree: boolean;
  /** Of those, only what is staged. */
  isStaged?: boolean;
  /** Set if it is not the person's own: what they are asked to trust. */
  foreign?: { from: string; text: string };
}

export async function findRange(repo: Repo, given: Named): Promise<CommitRange> {
  const { root } = repo;
  const { ref, onPr, staged } = given;
  if (staged && (ref ?? onPr))
    throw misuse("--staged cannot be used with a ref or --on-pr.", "Leave one of them out.");
  if (onPr !== undefined) {
    const hint = "A pull request has its own branch and base.";
    if (ref ?? given.base) throw misuse("--on-pr cannot be used with a ref or --base.", hint);
    const { name, mergeBase, head, target } = await readPullRange(root, onPr);
    const foreign = foreignChange(root, head, mergeBase, name);
    const moved = target.commit === mergeBase ? undefined : target;
    return { base: mergeBase, tip: head, target: moved, isWorkTree: false, foreign };
  }
  const tip = resolveCommit(root, ref ?? "HEAD") ?? (ref && new history.Branches(root).remoteTips(ref)[0]);
  if (ref !== undefined && !tip)
    throw misuse(`${ref} names no branch, tag or commit.`, "Check the name, or run `git fetch` first.");
  const named = (): string | undefined => given.base ?? (staged ? "HEAD" : stackedOn(root, ref));
  const { base, target } = tip ? findBase(root, tip, named()) : {};
  const foreign = tip && base ? foreignChange(root, tip, base, ref ?? "HEAD") : undefined;
  return { base, tip, target, foreign, isWorkTree: ref === undefined, isStaged: staged };
}

/** The local branch that this one tracks, as in a stack. Its commits are no part of the change. */
function stackedOn(root: string, ref = "HEAD"): string | undefined {
  const flags = ["--symbolic-full-name", "--verify", "--end-of-options"];
  const upstream = tryGit(root, ["rev-parse", ...flags, `${ref}@{upstream}`]);
  return /^refs\/heads\/(.+)/.exec(upstream ?? "")?.[1];
}

/** Anybody can write the person's address into a commit, so it must also be on a branch of theirs. */
export function foreignChange(root: string, tip: string, base?: string, name = ""): CommitRange["foreign"] {
  const branches = new history.Branches(root);
  const revisions = compact([tip, "--not", base, ...branches.remoteTips(branches.default), "--"]);
  const log = tryGit(root, ["log", "--no-show-signature", "--format=%ae", ...revisions]) ?? "?";
  const authors = unique(log.match(/.+/g) ?? []);
  const own = setting(root, "user.email")?.toLowerCase();
  const isOnBranch = (): boolean =>
    history.branchesWith(root, tip).some((branch) => !branch.startsWith("refs/"));
  const isOwn = authors.every((email) => email.toLowerCase() === own);
  if (isOwn && (authors.length === 0 || tip === resolveCommit(root, "HEAD") || isOnBranch()))
    return undefined;
  const text = `Its code at ${tip}, by ${formatList(authors)}. ${filesOfChange(root, base, tip)}`;
  return { from: name, text };
}

export function filesOfChange(root: string, base: string | undefined, tip: string): string {
  const paths = trees.changedPaths(root, trees.resolveTree(root, base), trees.resolveTree(root, tip));
  return `It changes ${count(paths.length, "file")}: ${formatList(paths, 30)}`;
}

function findBase(root: string, tip: string, given?: string): Pick<CommitRange, "base" | "target"> {
  const branches = new history.Branches(root);
  const branch = branches.default;
  const usual = compact([...branches.remoteTips(branch), branches.tip(`refs/heads/${branch}`)]);
  const bases = given === undefined ? usual : [history.resolveBase(root, given).commit];
  const unknown = "The default branch is not known, so there is nothing to compare with.";
  if (bases.length === 0) throw misuse(unknown, "Name the base with --base <ref>.");
  const base = history.findMergeBase(root, tip, ...bases);
  // The local branch counts if it has all that the remote has.
  const commit = unique(bases).reduce((one, other) => (history.isAncestor(root, one, other) ? other : one));
  const hasMoved = base && commit !== base && !history.isAncestor(root, commit, tip);
  if (base) return { base, target: hasMoved ? { commit, name: given ?? branch ?? "" } : undefined };
  const hint =
    "If the clone is shallow, run `git fetch --unshallow`. Otherwise name the base with --base <ref>.";
  const message = `This clone has no commit that the change shares with ${given ?? branch}.`;
  throw new UserError("no-base", message, hint);
}
