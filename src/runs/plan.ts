// Turns what the person asks for into all that a run depends on.

import { basename, join, posix } from "node:path";
import { type CheckConfig, resolveChecks } from "../checks/resolve.ts";
import { mayStartPrograms } from "../copilot/settings.ts";
import { type Material, type RunStart, type Settings, startSchema } from "../engine/journal/events.ts";
import { isRecord, type Journal, type NewEvent, runFolder } from "../engine/journal/journal.ts";
import { diffView } from "../engine/prompts/diff.ts";
import { DEFAULT_SETTINGS } from "../engine/run.ts";
import { firstLineTitle } from "../engine/title.ts";
import { asPlanner } from "../engine/walk/ask.ts";
import { branchFor } from "../git/branch-names.ts";
import type { Head } from "../git/branches.ts";
import { countCommits, findMergeBase, impliedBase, readHead, resolveBase } from "../git/branches.ts";
import { listRemotes } from "../git/config.ts";
import { git, ownRecordsFolder, type Repo, resolveCommit } from "../git/git.ts";
import { filePatches } from "../git/patches.ts";
import { unpushedCommits } from "../git/prior-commits.ts";
import { uncommittedPaths } from "../git/status.ts";
import { readFile } from "../git/trees.ts";
import { imagesIn, readIssue } from "../github/sources/issue.ts";
import { readPull } from "../github/sources/pull.ts";
import { withoutOwnHooks } from "../guard/hooks.ts";
import { compact, toArray } from "../platform/collections.ts";
import { misuse, UserError } from "../platform/errors.ts";
import { readText } from "../platform/files.ts";
import { INSTRUCTIONS_FILE, pathWithin, realPath, withSlashes } from "../platform/paths.ts";
import { fill } from "../platform/templates.ts";
import { count, formatList, normalize, slug } from "../platform/text.ts";
import { STAYS_OPEN } from "../review/drafts/body.ts";
import { withFrontmatter } from "../teams/agents/agent-file.ts";
import { isModelGiven, type PersonalConfig, readPersonalConfig } from "../teams/config.ts";
import { roleModel } from "../teams/overrides.ts";
import { canAct, canEdit, SCRIBE } from "../teams/patterns/pattern.ts";
import { isToolOutput } from "../workspace/ecosystems.ts";
import { openStore, shareLargeObjects } from "../workspace/store.ts";
import { COMPARER, comparerFile } from "./attempts.ts";
import { fromCommit, fromWorkTree } from "./carry.ts";
import { filesOfChange, foreignChange } from "./check.ts";
import { runIds } from "./store.ts";
import type { Team } from "./team.ts";
import type { RepoCommand } from "./trust.ts";

export interface RunRequest extends Pick<RunStart, "prove" | "strict" | "plan"> {
  team: Team;
  text: string;
  /** The issue, the pull request or the base that the work starts from. */
  source?: RunSource;
  settings?: Partial<Settings>;
  /** From the command line. The config's come on top. */
  verify?: string[];
  protect?: string[];
  /** For a caller that has chosen the checks itself, in place of all that. */
  checks?: CheckConfig;
  mutate?: boolean;
  /** How many independent attempts to make, if more than one. */
  attempts?: number;
  worktree?: boolean;
  /** Where the person is, if not at the repository's root. */
  dir?: string;
}

/** A request with its defaults and its checks. `--dry-run` prints it, and a run starts from it. */
export interface RunPlan extends RunRequest, Head {
  source: RunSource;
  settings: Settings;
  checks: CheckConfig;
  /** What the person has to trust before the checks can run. */
  supplied: RepoCommand[];
  /** What the person is told at the start, and again with the result. */
  notices: string[];
  /** For what the repo's config leaves open. */
  personal?: PersonalConfig;
}

/** Makes every refusal that needs no question. It writes nothing. */
export function planRun(request: RunRequest): RunPlan {
  const personal = readPersonalConfig();
  const { source = {}, team, attempts, checks } = request;
  const { repo, config } = team.project;
  const given = { ...DEFAULT_SETTINGS, ...request.settings };
  refuseMisuse(request);
  const chosen = checks ? { checks, supplied: [] } : checksFor(request);
  if (request.prove && chosen.checks.verify.length === 0)
    throw misuse("--prove needs a check to run.", 'Add --verify "<your test command>".');
  // Naming a branch is asking for one.
  const worktree = Boolean(request.worktree || attempts || source.pull || (given.branch && !given.pr));
  const opensDraft = given.pr && team.pattern.needsCopy;
  const { head, headRef } = readHead(repo.root);
  const commit = worktree || opensDraft ? (source.commit ?? head) : "";
  const flag = attempts ? "--attempts" : given.pr ? "--pr" : "--worktree";
  if (commit === undefined)
    throw new UserError("no-commit", `${flag} needs a commit to start from.`, "Make a first commit.");
  const own = opensDraft && !source.pull && ownCommitsNotice(repo, commit);
  const notices = compact([...(source.notices ?? []), own]);
  const { branch = personal.branch, signoff = personal.signoff } = config;
  const settings = { branch, signoff, maxTokens: personal.maxTokens, ...given };
  const model = isModelGiven(given.passed) ? undefined : personal.model;
  const decided = { source, head, headRef, worktree, notices, settings };
  return { ...request, ...chosen, ...decided, personal: { ...personal, model } };
}

function checksFor(request: RunRequest): Pick<RunPlan, "checks" | "supplied"> {
  const { team, source = {}, dir, verify, protect, mutate } = request;
  const { repo } = team.project;
  const isReview = team.pattern.onlyReviews;
  const head = isReview || source.untrusted?.length ? resolveCommit(repo.root, "HEAD") : undefined;
  const [base, tip] = [source.reviewBase ?? head, source.pull?.head ?? head];
  // A review takes its checks from the base of the change, and not from the files under review.
  const choice = isReview ? { at: base } : { onlyGiven: !team.pattern.usesChecks };
  const { config, supplied } = resolveChecks(repo, { ...choice, dir, verify, protect, mutate });
  if (isReview && config.verify.length === 0)
    return { checks: { ...config, sandbox: undefined }, supplied: [] };
  const foreign =
    head && base && tip ? foreignChange(repo.root, tip, base, source.name ?? "HEAD") : undefined;
  const checks = { ...config, isForeign: foreign && true };
  return { checks, supplied: compact([...supplied, isReview && foreign]) };
}

function ownCommitsNotice({ root }: Repo, commit: string): string | undefined {
  const own = listRemotes(root).length > 0 ? unpushedCommits(root, "HEAD", [commit]) : [];
  const subjects = own.map(({ subject }) => `"${subject}"`);
  if (own.length === 0) return undefined;
  return `The run starts from ${count(own.length, "commit")} of yours that the remote does not have: ${formatList(subjects, 3)}. Its draft would push them too, so it will wait for approval by its id. To leave them out, give the remote's branch as --base.`;
}

function refuseMisuse({ settings: { branch } = {}, source, team, plan, attempts }: RunRequest): void {
  const { project, pattern } = team;
  if (branch && source?.pull)
    throw misuse("--branch cannot be used with --on-pr.", "A pull request has its own branch.");
  const another = `Choose another name. To build on that branch, use --base ${branch}.`;
  if (branch && resolveCommit(project.repo.root, `refs/heads/${branch}`))
    throw misuse(`There is already a branch named ${branch}.`, another);
  if (!attempts) return;
  const ownPlans = "--attempts cannot be used with --plan: each attempt would have a plan of its own.";
  if (plan) throw misuse(ownPlans, "Put the plan in the request.");
  const unfit = `--attempts is for a team that edits files and has no \`run:\` step, unlike ${pattern.name}.`;
  const runsCommands = pattern.patterns.some(({ hasRunStep }) => hasRunStep);
  if (runsCommands || !pattern.allRoles.some(canEdit)) throw misuse(unfit, "Try it with solo.");
}

/** Finds the run's starting point, and freezes everything that a resume will need. `root` is the place for its copy. */
export function prepareStart(plan: RunPlan, journal: Journal, root: string): [RunStart, NewEvent[]] {
  const { folder, redact } = journal;
  const { team, settings, source, checks, text, head } = plan;
  const { repo, config } = team.project;
  const id = basename(folder);
  const commit = (plan.worktree || (settings.pr && team.pattern.needsCopy)) && (source.commit ?? head);
  const topic = slug(redact(settings.title ?? source.subject ?? firstLineTitle(text)));
  const record = posix.join(recordFolder(team), `${id}-${topic || team.pattern.name}.md`);
  const records = config.records;
  const store = openStore(repo, folder);
  const attempts = plan.attempts && commit ? { count: plan.attempts, topic, commit } : undefined;
  const needsFiles = !commit && (team.pattern.needsCopy || checks.verify.length > 0);
  const files = needsFiles ? fromWorkTree(store, root, { records }) : undefined;
  if (files) shareLargeObjects(store, () => runIds(repo).map((each) => runFolder(repo, each)));
  const branch = branchFor(id, topic);
  const headRef = source.commit ? undefined : plan.headRef;
  const point = commit && !attempts ? fromCommit(store, { root, head: commit, branch, headRef }) : files;
  const rootRules = commit && !source.pull ? uncommittedInstructions(repo.root, commit) : "";
  const start: RunStart = {
    ...source,
    ...checks,
    ...{ id, record, records, head, attempts, request: text, origin: repo.root, workspace: point?.workspace },
    ...{ language: config.language, ghAllow: config.gh.allow, publish: config.publish },
    ...{ prove: plan.prove, strict: plan.strict, plan: plan.plan, commitsUnresolved: plan.worktree },
    alwaysVerify: Boolean(plan.verify?.length),
    pattern: team.pattern.name,
    specs: team.pattern.patterns.map(({ spec }) => spec),
    agents: frozenAgents(plan, rootRules + nestedInstructions(repo.root, plan.dir)),
    servers: team.servers,
  };
  const uncommitted = commit ? uncommittedPaths(repo.root) : [];
  const leftOut = uncommitted.filter((path) => !isRecord(path, { records }) && !isToolOutput(path));
  const notes = compact([
    ...plan.notices,
    leftOut.length > 0 &&
      `The run started from a commit, without your uncommitted changes to: ${formatList(leftOut, 20)}`,
    files?.leftOut?.length &&
      `The team did not get what is in a nested repository, is uncommitted in a submodule, or cannot be read: ${formatList(files.leftOut)}`,
  ]);
  return [startSchema.parse(start), notes.map((text) => ({ type: "noted", text }))];
}

/** Without a Scribe's account, a record is not worth a place among the person's files. */
export function recordFolder({ pattern, project }: Team): string {
  return pattern.finally?.name === SCRIBE.name ? project.config.records : ownRecordsFolder(project.repo);
}

function frozenAgents({ team, plan, attempts, personal }: RunPlan, guardrails: string): RunStart["agents"] {
  const { config } = team.project;
  const frozen: RunStart["agents"] = {};
  for (const role of team.pattern.allRoles) {
    const { data, body } = team.agents.find(({ name }) => name === role.agent) ?? {};
    if (!data) continue;
    const own = toArray(data.model).find((each) => typeof each === "string");
    const model =
      roleModel(config, role) ?? own ?? (personal && roleModel(personal, role)) ?? personal?.model;
    const file = (keys: object): string =>
      withFrontmatter({ data: { ...withoutOwnHooks(data), ...keys }, body: body + guardrails });
    const { agent: name, tools } = asPlanner(role);
    frozen[role.agent] = { file: file({}), model };
    if (plan && canAct(role)) frozen[name] = { file: file({ name, tools }), model };
  }
  const model = config.models.reviewer ?? personal?.models.reviewer ?? personal?.model;
  if (attempts) frozen[COMPARER.agent] = { file: comparerFile(config.language), model };
  return frozen;
}

/** A copy that starts from a commit has AGENTS.md as it was committed, which may be without the guardrails. */
function uncommittedInstructions(origin: string, commit: string): string {
  const current = normalize(readText(join(origin, INSTRUCTIONS_FILE)) ?? "");
  const committed = normalize(readFile(origin, commit, INSTRUCTIONS_FILE) ?? "");
  return current.trim() === committed.trim() ? "" : `\n${current}`;
}

/** Copilot would read these if it were started where the person is. It starts at the root of the copy. */
function nestedInstructions(root: string, dir: string | undefined): string {
  const folder = dir && pathWithin(root, realPath(dir));
  if (!folder) return "";
  const path = posix.join(withSlashes(folder), INSTRUCTIONS_FILE);
  const text = normalize(readText(join(root, path), path) ?? "").trim();
  return nestedInstructions(root, join(root, folder, "..")) + (text && `\n# ${path}\n\n${text}\n`);
}

/** What a run starts from, besides the person's words. */
export interface RunSource
  extends Pick<RunStart, "base" | "reviewBase" | "material" | "subject" | "closes" | "needsPerson" | "pull"> {
  /** What the team is asked, before any words of the person's. */
  request?: string;
  /** A pull request, with its title and author. */
  name?: string;
  /** Where a worktree starts. */
  commit?: string;
  /** What the person is told at the start, and again with the result. */
  notices?: string[];
  /** Code from elsewhere that the run would execute. */
  untrusted?: RepoCommand[];
}

export interface SourceFlags {
  issue?: string;
  writersOnly?: boolean;
  onPr?: string;
  base?: string;
  worktree?: boolean;
}

export async function readSource(team: Team, flags: SourceFlags, hasWords: boolean): Promise<RunSource> {
  const { project, pattern } = team;
  const { issue, onPr, base } = flags;
  if (flags.writersOnly && issue === undefined)
    throw misuse("--writers-only needs --issue.", "Leave it out.");
  const hint = "A pull request has its own branch and base.";
  if (onPr && (issue || base)) throw misuse("--on-pr cannot be used with --issue or --base.", hint);
  if (onPr) return fromPull(team, onPr);
  const { root } = project.repo;
  const { language } = project.config;
  const isReview = pattern.onlyReviews;
  const inPlace = `${pattern.name} reviews the files where they are, and changes none.`;
  if (isReview && flags.worktree) throw misuse(inPlace, "Leave out --worktree.");
  const { commit, branch } =
    base === undefined ? { commit: undefined, branch: impliedBase(root) } : resolveBase(root, base);
  const request =
    isReview && !hasWords ? fill(`${language}/diff-review.md`, { request: { base } }).trim() : undefined;
  const reviewBase =
    commit && pattern.mayReadDiff ? (findMergeBase(root, commit, "HEAD") ?? commit) : undefined;
  const notices = team.pattern.needsCopy ? behindUpstream(root, base) : [];
  const source = { commit, base: branch, reviewBase, request, notices };
  if (issue === undefined) return source;

  const { number, title, defaultBranch, ...read } = await readIssue(root, issue, flags.writersOnly);
  const staysOpen = !isReview && branch !== undefined && branch !== defaultBranch;
  notices.push(...unseenImages(number, read.material, hasWords));
  if (staysOpen) notices.push(`A pull request into ${branch} will leave #${number} open. ${STAYS_OPEN}`);
  const words = isReview ? request : fill(`${language}/source.md`, { issue: number }).trim();
  return { ...source, ...read, request: words, subject: title };
}

function behindUpstream(root: string, base = "HEAD"): string[] {
  const commits = countCommits(root, `${base}@{upstream}`, base);
  if (commits === 0) return [];
  const [branch, upstream] = git(root, ["rev-parse", "--abbrev-ref", base, `${base}@{upstream}`]).split("\n");
  const behind = `${branch} is ${count(commits, "commit")} behind ${upstream}, so the run starts from old code.`;
  const advice = `To start from there, pull first, or use --base ${upstream} with --pr or --worktree.`;
  return [`${behind} ${advice}`];
}

/** Roles are given text only. */
function unseenImages(issue: number, material: Material[], hasWords: boolean): string[] {
  const images = imagesIn(material);
  const fault = `Issue #${issue} has nothing but a screenshot or other image below its title, and the team cannot see images.`;
  const hint = `Say what it shows, in the issue or as the request: --issue ${issue} "…"`;
  if (images === "only" && !hasWords) throw new UserError("only-images", fault, hint);
  return images === "none" ? [] : [`Issue #${issue} has images, which the team cannot see.`];
}

async function fromPull(team: Team, given: string): Promise<RunSource> {
  const { repo, config } = team.project;
  const mayChange = team.pattern.needsCopy;
  const read = await readPull(repo.root, given, { readOnly: !mayChange });
  const { name, base, mergeBase, material, needsPerson, pull } = read;
  const { number } = pull;
  const files = filePatches(repo.root, mergeBase, pull.head);
  const runsItsCode = mayChange || files.some(({ path }) => mayStartPrograms(path));
  // A review gets the whole diff, in parts.
  const { onlyReviews } = team.pattern;
  const diff = onlyReviews ? [] : [{ from: `the diff of #${number}`, text: diffView(files).text }];
  const request = fill(`${config.language}/source.md`, { pull: number, mayChange }).trim();
  const text = `Its code at ${pull.head}. ${needsPerson} ${filesOfChange(repo.root, mergeBase, pull.head)}`;
  const code = { from: name, text };
  const source = { name, request, commit: pull.head, base, reviewBase: mergeBase, pull, needsPerson };
  // The diff first, since it is the oldest material that has to make room.
  return { ...source, material: [...diff, ...material], untrusted: needsPerson && runsItsCode ? [code] : [] };
}
