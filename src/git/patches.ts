import { type GitContext, type GitOptions, git } from "./git.ts";
import { changedPaths, nulList } from "./trees.ts";

export type ChangedFile = { path: string; added: number; removed: number };

export interface FilePatch extends ChangedFile {
  patch: string;
  /** The repo's .gitattributes say that a program writes it. */
  generated: boolean;
}

export function changedFiles(repo: GitContext, from: string, to: string, ...flags: string[]): ChangedFile[] {
  return parseNumstat(diffTrees(repo, [from, to], ["--numstat", "-z", ...flags]));
}

function parseNumstat(listed: string): ChangedFile[] {
  // For a rename the path is empty, and the old and the new one follow.
  const lines = [...listed.matchAll(/(\S+)\t(\S+)\t(?:\0[^\0]+\0)?([^\0]+)\0/g)];
  return lines.map(([, a, r, path = ""]) => ({ path, added: Number(a) || 0, removed: Number(r) || 0 }));
}

export function filePatches(repo: GitContext, from: string, to: string): FilePatch[] {
  const both = diffTrees(repo, [from, to], ["--numstat", "--patch", "-z", "--find-renames"]);
  if (both === "") return [];
  const end = both.indexOf("\0\0diff --git ") + 1;
  const [files, patches] = [parseNumstat(both.slice(0, end)), byFile(both.slice(end + 1))];
  const input = nulList(files.map(({ path }) => path));
  const attributes = git(repo, ["check-attr", "-z", "--stdin", "linguist-generated"], { input }).split("\0");
  return files.map((file, index) => ({
    ...file,
    patch: (patches[index] ?? "").replace(/\n?$/, "\n"),
    generated: ["set", "true"].includes(attributes[3 * index + 2] ?? ""),
  }));
}

/** A patch that `git apply` takes, byte for byte: a file's text need not be UTF-8. */
export function exactPatch(repo: GitContext, from: string, to: string): Buffer {
  const text = diffTrees(repo, [from, to], ["--patch", "--find-renames", "--binary"], { encoding: "latin1" });
  return Buffer.from(text && `${text}\n`, "latin1");
}

function byFile(diff: string): string[] {
  const patches: string[] = [];
  for (const part of diff.split(/(?<=\n)(?=diff --git )/)) {
    // A file that became a link has two parts under one header.
    const isSameFile = patches.at(-1)?.startsWith(part.slice(0, part.indexOf("\n") + 1));
    patches.push(isSameFile ? `${patches.pop()}${part}` : part);
  }
  return patches;
}

function diffTrees(repo: GitContext, trees: [string, string], flags: string[], options?: GitOptions): string {
  const args = ["-c", "core.quotePath=false", "diff-tree", "-r", ...flags, ...trees];
  return trees[0] === trees[1] ? "" : git(repo, args, { ...options, reads: trees });
}

/** Lines that were replaced by others. Either list may be empty. */
export interface Hunk {
  /** The number of the first added line, or else of the line before the removed ones. */
  line: number;
  removed: string[];
  added: string[];
  /** The lines of one side end in CRLF, and those of the other do not. */
  turnsEnds?: boolean;
}

/** Binary files are read as text too, whatever .gitattributes says. */
export function changedHunks(repo: GitContext, from: string, to: string): Map<string, Hunk[]> {
  const paths = changedPaths(repo, from, to);
  // With no context, git starts a new test at the closing bracket of the one before it.
  const patches = byFile(diffTrees(repo, [from, to], ["--patch", "--text", "--unified=20"]));
  const hunks = patches.map((patch) => patch.split("\n@@ ").slice(1).flatMap(splitAtContext));
  return new Map(paths.map((path, index) => [path, hunks[index] ?? []]));
}

function splitAtContext(text: string): Hunk[] {
  let next = Number(/\+(\d+)/.exec(text)?.[1]) || 1;
  return (text.match(/(?:\n[-+\\][^\n]*)+|\n/g) ?? []).flatMap((run) => {
    const lines = run.split("\n").map((line) => line.replace(/\r$/, ""));
    const marked = (mark: string): string[] =>
      lines.flatMap((line) => (line[0] === mark ? line.slice(1) : []));
    const [removed, added, first] = [marked("-"), marked("+"), next];
    next += run === "\n" ? 1 : added.length;
    const turnsEnds = /\n-[^\n]*\r(\n|$)/.test(run) !== /\n\+[^\n]*\r(\n|$)/.test(run);
    if (added.length + removed.length === 0) return [];
    return { line: added.length > 0 ? first : first - 1, removed, added, turnsEnds };
  });
}
