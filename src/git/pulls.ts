// What git holds of pull requests: their refs, their targets and their template.

import { posix } from "node:path";
import * as z from "zod";
import { type GitContext, git } from "./git.ts";
import { listFolder, resolveTree } from "./trees.ts";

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

const FOLDERS = [".github", ".", "docs"];
const NAME = /(^|\/)pull_request_template(\.(md|markdown|txt))?$/i;
const USUAL = /\/(default|pull_request_template)\.\w+$/i;

/** The commit's pull request template, from wherever GitHub would take it. */
export function readPullTemplate(repo: GitContext, commit: string | undefined): string | undefined {
  if (!commit) return undefined;
  const tree = resolveTree(repo, commit);
  const pathsIn = (folder: string): string[] =>
    listFolder(repo, tree, folder).map((name) => posix.join(folder, name));
  const named = FOLDERS.flatMap(pathsIn).filter((path) => NAME.test(path));
  const several = named.flatMap(pathsIn);
  // Among several, the choice is a person's, unless one is plainly the usual one.
  const usual = several.length === 1 ? several[0] : several.find((path) => USUAL.test(path));
  const file = named.find((path) => pathsIn(path).length === 0) ?? usual;
  const asked = { input: `${tree}:${file}\n`, encoding: "latin1" } as const;
  const found = file && git(repo, ["cat-file", "--batch", "--follow-symlinks"], asked);
  const content = found && /^\w+ blob \d+\n(.*)/s.exec(found)?.[1];
  if (!content) return undefined;
  const bytes = Buffer.from(content, "latin1");
  // Windows PowerShell saves UTF-16.
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  const saved = new TextDecoder(encoding).decode(bytes);
  const text = saved.replace(/\uFFFD$/, "").replace(/\r\n?/g, "\n");
  return text.replace(/^---\n(\w+:.*\n)+---\n/, "").trim() || undefined;
}
