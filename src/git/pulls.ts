// What git holds of pull requests: their refs, their targets and their template.

import * as z from "zod";
import { type GitContext, git, tryGit } from "./git.ts";

/** Under it are the commits of pull requests, as last seen on GitHub. */
export const PULL_REFS = "refs/agent-patterns/pulls";

export function pullRef(number: number, end: "head" | "base"): string {
  return `${PULL_REFS}/${number}/${end}`;
}

// These can arrive from another machine, and they reach command lines and URLs.
export const repoNameSchema = z.string().regex(/^[\w-]+\/(?!\.+$)[\w.-]+$/);
export const branchNameSchema = z.string().regex(/^[^-\s:][^\s:]*$/);
export const commitIdSchema = z.string().regex(/^[0-9a-f]{40,64}$/);

/** An open pull request that work is added to. */
export const pullTargetSchema = z.object({
  number: z.int().positive(),
  url: z.url({ protocol: /^https?$/ }),
  /** The repository that it was opened in, as `owner/name`. */
  repo: repoNameSchema,
  /** Its own branch, which may be in a fork. */
  branch: branchNameSchema,
  /** That branch's commit when it was read. */
  head: commitIdSchema,
});

export type PullTarget = z.infer<typeof pullTargetSchema>;

const FOLDERS = [".github/", "", "docs/"];
const NAME = "pull_request_template";
const USUAL = /\/(default|pull_request_template)\.\w+$/i;
const EXTENSION = /\.(md|markdown|txt)$/;

/** The commit's pull request template, from wherever GitHub would take it. */
export function readPullTemplate(repo: GitContext, commit: string | undefined): string | undefined {
  if (!commit) return undefined;
  const entriesIn = (folders: string[]): Record<"mode" | "id" | "path", string>[] => {
    const args = ["ls-tree", "-z", "--full-tree", commit, "--", ...folders];
    const listed = tryGit(repo, args, { reads: [commit] }) ?? "";
    const rows = [...listed.matchAll(/(\d+) \w+ (\w+)\t([^\0]*)/g)];
    return rows.map(([, mode = "", id = "", path = ""]) => ({ mode, id, path }));
  };
  const isFile = ({ mode }: { mode: string }): boolean => mode.startsWith("100");

  const entries = entriesIn(FOLDERS.map((folder) => folder || "."));
  const named = FOLDERS.flatMap((folder) =>
    entries.filter(({ path }) => path.toLowerCase().replace(EXTENSION, "") === folder + NAME),
  );
  const folder = named.find(({ mode }) => mode === "040000");
  const several = folder ? entriesIn([`${folder.path}/`]).filter(isFile) : [];
  // Among several, the choice is a person's, unless one is plainly the usual one.
  const usual = several.length === 1 ? several[0] : several.find(({ path }) => USUAL.test(path));
  const file = named.find(isFile) ?? usual;
  if (!file) return undefined;
  const bytes = Buffer.from(git(repo, ["cat-file", "blob", file.id], { encoding: "latin1" }), "latin1");
  // Windows PowerShell saves UTF-16.
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  const saved = new TextDecoder(encoding).decode(bytes);
  const text = saved.replace(/\uFFFD$/, "").replace(/\r\n?/g, "\n");
  return text.replace(/^---\n(\w+:.*\n)+---\n/, "").trim() || undefined;
}
