import { type GitOptions, git } from "./git.ts";
import { nulList } from "./trees.ts";

export interface ChangedFile {
  path: string;
  added: number;
  removed: number;
}

export interface FilePatch extends ChangedFile {
  patch: string;
  /** The repo's .gitattributes say that a program writes it. */
  generated: boolean;
}

export function changedFiles(root: string, from: string, to: string, flags: string[] = []): ChangedFile[] {
  // For a rename the path is empty, and the old and the new one follow.
  const lines = diffTrees(root, from, to, ["--numstat", "-z", ...flags]).matchAll(
    /(\S+)\t(\S+)\t(?:\0[^\0]+\0)?([^\0]+)\0/g,
  );
  return [...lines].map(([, added, removed, path = ""]) => ({
    path,
    added: Number(added) || 0,
    removed: Number(removed) || 0,
  }));
}

export function filePatches(root: string, from: string, to: string): FilePatch[] {
  const files = changedFiles(root, from, to, ["--find-renames"]);
  if (files.length === 0) return [];
  const patches: string[] = [];
  for (const part of diffTrees(root, from, to, ["--patch", "--find-renames"]).split(/^(?=diff --git )/m)) {
    // A file that became a link has two parts under one header.
    const isSameFile = patches.at(-1)?.startsWith(part.slice(0, part.indexOf("\n") + 1));
    patches.push(isSameFile ? `${patches.pop()}${part}` : part);
  }
  const input = nulList(files.map(({ path }) => path));
  const attributes = git(root, ["check-attr", "-z", "--stdin", "linguist-generated"], { input }).split("\0");
  return files.map((file, index) => ({
    ...file,
    patch: (patches[index] ?? "").replace(/\n?$/, "\n"),
    generated: ["set", "true"].includes(attributes[3 * index + 2] ?? ""),
  }));
}

/** A patch that `git apply` takes, byte for byte: a file's text need not be UTF-8. */
export function exactPatch(root: string, from: string, to: string): Buffer {
  const text = diffTrees(root, from, to, ["--patch", "--find-renames", "--binary"], { encoding: "latin1" });
  return Buffer.from(text && `${text}\n`, "latin1");
}

function diffTrees(root: string, from: string, to: string, flags: string[], options?: GitOptions): string {
  return from === to
    ? ""
    : git(root, ["-c", "core.quotePath=false", "diff-tree", "-r", ...flags, from, to], options);
}
