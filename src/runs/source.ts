import type { Material, RunStart } from "../engine/journal/events.ts";
import { diffView } from "../engine/prompts/diff.ts";
import { countCommits, findMergeBase, impliedBase, resolveBase } from "../git/branches.ts";
import { git } from "../git/git.ts";
import { filePatches } from "../git/patches.ts";
import { imagesIn, readIssue } from "../github/sources/issue.ts";
import { readPull } from "../github/sources/pull.ts";
import { misuse, UserError } from "../platform/errors.ts";
import { fill } from "../platform/templates.ts";
import { count } from "../platform/text.ts";
import { STAYS_OPEN } from "../review/drafts/body.ts";
import { filesOfChange } from "./check.ts";
import type { Team } from "./team.ts";
import type { RepoCommand } from "./trust.ts";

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

// Copilot starts what these files name, even for a team that only reads.
const STARTS_PROGRAMS = /^(\.github\/(hooks|copilot)\/|\.claude\/|\.mcp\.json$|\.github\/mcp\.json$)/;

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
  const runsItsCode = mayChange || files.some(({ path }) => STARTS_PROGRAMS.test(path));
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
