import { diffView } from "../engine/prompts/diff-view.ts";
import { impliedBase, lagOf, mergeBaseOf, resolveBase } from "../git/base.ts";
import { filePatches } from "../git/patches.ts";
import { imagesIn } from "../github/sources/images.ts";
import type { Material } from "../github/sources/material.ts";
import type { RunStart } from "../journal/events.ts";
import { onlyReviews, patternsUnder, readsDiff } from "../patterns/pattern.ts";
import { misuse, UserError } from "../platform/errors.ts";
import { fill } from "../platform/templates.ts";
import { count } from "../platform/text.ts";
import { STAYS_OPEN } from "../queue/drafts/body.ts";
import { mayChange as canChange, type Team } from "./team.ts";
import type { RepoCommand } from "./trust.ts";

/** What a run starts from, besides the person's words. */
export interface RunSource
  extends Pick<RunStart, "base" | "reviewBase" | "material" | "subject" | "closes" | "needsPerson" | "pull"> {
  /** What the team is asked, before any words of the person's. */
  request?: string;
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
  if (onPr !== undefined) {
    if (issue !== undefined || base !== undefined)
      throw misuse(
        "--on-pr cannot be used with --issue or --base.",
        "A pull request has its own branch and base.",
      );
    return fromPull(team, onPr);
  }
  const { root } = project.repo;
  const { language } = project.config;
  const isReview = onlyReviews(project.catalog, pattern);
  if (isReview && flags.worktree)
    throw misuse(
      `${pattern.name} reviews the files where they are, and changes none.`,
      "Leave out --worktree.",
    );
  const { commit, branch } =
    base === undefined ? { commit: undefined, branch: impliedBase(root) } : resolveBase(root, base);
  const request =
    isReview && !hasWords ? fill(`${language}/diff-review.md`, { request: { base } }).trim() : undefined;
  const mayReadDiff = patternsUnder(project.catalog, pattern).some(readsDiff);
  const reviewBase = commit !== undefined && mayReadDiff ? mergeBaseOf(root, commit) : undefined;
  const notices = canChange(team) ? behindUpstream(root, base) : [];
  const source = { commit, base: branch, reviewBase, request, notices };
  if (issue === undefined) return source;

  const { readIssue } = await import("../github/sources/issue.ts");
  const { number, title, closes, material, needsPerson, defaultBranch } = await readIssue(
    project.repo,
    issue,
    flags,
  );
  const staysOpen = !isReview && branch !== undefined && branch !== defaultBranch;
  return {
    ...source,
    notices: [
      ...notices,
      ...unseenImages(number, material, hasWords),
      ...(staysOpen ? [`A pull request into ${branch} will leave #${number} open. ${STAYS_OPEN}`] : []),
    ],
    request: isReview ? request : fill(`${language}/source.md`, { issue: number }).trim(),
    subject: title,
    closes,
    material,
    needsPerson,
  };
}

function behindUpstream(root: string, base = "HEAD"): string[] {
  const lag = lagOf(root, base);
  if (!lag) return [];
  const { branch, upstream, commits } = lag;
  return [
    `${branch} is ${count(commits, "commit")} behind ${upstream}, so the run starts from old code. To start from there, pull first, or use --base ${upstream} with --pr or --worktree.`,
  ];
}

/** Roles are given text only. */
function unseenImages(issue: number, material: Material[], hasWords: boolean): string[] {
  const images = imagesIn(material);
  if (images === "only" && !hasWords)
    throw new UserError({
      code: "only-images",
      message: `Issue #${issue} has nothing but a screenshot or other image below its title, and the team cannot see images.`,
      hint: `Say what it shows, in the issue or as the request: --issue ${issue} "…"`,
    });
  return images === "none" ? [] : [`Issue #${issue} has images, which the team cannot see.`];
}

async function fromPull(team: Team, given: string): Promise<RunSource> {
  const { repo, config, catalog } = team.project;
  const mayChange = canChange(team);
  const { readPull } = await import("../github/sources/pull.ts");
  const { number, base, mergeBase, material, needsPerson, pull } = await readPull(repo, given, {
    readOnly: !mayChange,
  });
  const files = filePatches(repo.root, mergeBase, pull.head);
  const runsItsCode = mayChange || files.some(({ path }) => STARTS_PROGRAMS.test(path));
  // A review gets the whole diff, in parts.
  const diff = onlyReviews(catalog, team.pattern)
    ? []
    : [{ from: `the diff of #${number}`, text: diffView(files).text }];
  return {
    request: fill(`${config.language}/source.md`, { pull: number, mayChange }).trim(),
    commit: pull.head,
    base,
    reviewBase: mergeBase,
    pull,
    needsPerson,
    // The diff first, since it is the oldest material that has to make room.
    material: [...diff, ...material],
    untrusted:
      needsPerson && runsItsCode
        ? [{ from: `pull request #${number}`, text: `Its code at ${pull.head}. ${needsPerson}` }]
        : [],
  };
}
