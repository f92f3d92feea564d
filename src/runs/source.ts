import type { Project } from "../config/project.ts";
import { diffView } from "../engine/diff-view.ts";
import { impliedBase, resolveBase } from "../git/base.ts";
import { filePatches } from "../git/patches.ts";
import type { RunStart } from "../journal/events.ts";
import { misuse } from "../platform/errors.ts";
import { fill } from "../platform/templates.ts";
import type { RepoCommand } from "./trust.ts";

/** What a run starts from, besides the person's words. */
export interface RunSource
  extends Pick<RunStart, "base" | "material" | "subject" | "closes" | "needsPerson" | "pull"> {
  /** What the team is asked, before any words of the person's. */
  request?: string;
  /** Where a worktree starts. */
  commit?: string;
  /** Code from elsewhere that the run would execute. */
  untrusted?: RepoCommand[];
}

export interface SourceFlags {
  issue?: string;
  onPr?: string;
  base?: string;
}

// Copilot starts what these files name, even for a team that only reads.
const STARTS_PROGRAMS = /^(\.github\/(hooks|copilot)\/|\.claude\/|\.mcp\.json$|\.github\/mcp\.json$)/;

export async function readSource(
  project: Project,
  { issue, onPr, base }: SourceFlags,
  mayChange: boolean,
): Promise<RunSource> {
  if (onPr !== undefined) {
    if (issue !== undefined || base !== undefined)
      throw misuse(
        "--on-pr goes with neither --issue nor --base.",
        "A pull request has its own branch and base.",
      );
    return fromPull(project, onPr, mayChange);
  }
  const { root } = project.repo;
  const { commit, branch } =
    base === undefined ? { commit: undefined, branch: impliedBase(root) } : resolveBase(root, base);
  if (issue === undefined) return { commit, base: branch };
  const { readIssue } = await import("../review/sources/issue.ts");
  const { number, title, closes, material, needsPerson } = await readIssue(project.repo, issue);
  const request = fill(`${project.config.language}/source.md`, { issue: number }).trim();
  return { commit, base: branch, request, subject: title, closes, material, needsPerson };
}

async function fromPull({ repo, config }: Project, given: string, mayChange: boolean): Promise<RunSource> {
  const { readPull } = await import("../review/sources/pull.ts");
  const { number, base, mergeBase, material, needsPerson, pull } = await readPull(repo, given, {
    readOnly: !mayChange,
  });
  const files = filePatches(repo.root, mergeBase, pull.head);
  const runsItsCode = mayChange || files.some(({ path }) => STARTS_PROGRAMS.test(path));
  return {
    request: fill(`${config.language}/source.md`, { pull: number, mayChange }).trim(),
    commit: pull.head,
    base,
    pull,
    needsPerson,
    // The diff first, since it is the oldest material that has to make room.
    material: [{ from: `the diff of #${number}`, text: diffView(files).text }, ...material],
    untrusted:
      needsPerson && runsItsCode
        ? [{ from: `pull request #${number}`, text: `Its code at ${pull.head}. ${needsPerson}` }]
        : [],
  };
}
