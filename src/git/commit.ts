import { rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../platform/errors.ts";
import { makePrivateFolder, namesIn } from "../platform/files.ts";
import { abridge } from "../platform/text.ts";
import { askGit, commitOf, git } from "./git.ts";
import { openRepo } from "./repo.ts";
import { copyIndex, WHOLE_INDEX } from "./trees.ts";

export interface CommitRequest {
  tree: string;
  parent: string;
  branch: string;
  message: string;
  /** Runs git where hooks can be interrupted, and cannot push. */
  runGit(args: string[], env: Record<string, string>): Promise<{ exitCode: number; output: string }>;
}

/**
 * Commits `tree` with `git commit`, so that the repo's hooks and signing apply. It gets a git folder of its
 * own over the same files, as a linked worktree does: hooks find their tools, and HEAD and the index stay.
 */
export async function commitTree(root: string, folder: string, request: CommitRequest): Promise<string> {
  const { tree, parent, branch, message } = request;
  const repo = openRepo(root);
  const ref = `refs/heads/${branch}`;
  const earlier = commitOf(root, ref);
  const gitDir = join(folder, "commit");
  rmSync(gitDir, { recursive: true, force: true });
  makePrivateFolder(gitDir);
  const files = { HEAD: `ref: ${ref}`, commondir: dirname(repo.stateDir), message };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(gitDir, name), `${text}\n`);
  const env = { GIT_INDEX_FILE: join(gitDir, "index") };
  copyIndex(join(repo.gitDir, "index"), env.GIT_INDEX_FILE);
  git(root, [...WHOLE_INDEX, "read-tree", "--reset", "-i", tree], { env });

  git(root, ["update-ref", ref, parent]);
  try {
    const args = ["commit", "--quiet", "--cleanup=whitespace", `--file=${join(gitDir, "message")}`];
    const { exitCode, output } = await request.runGit(args, { GIT_DIR: gitDir, GIT_WORK_TREE: root });
    if (exitCode === 0) return git(root, ["rev-parse", ref]);
    throw new UserError({
      code: "commit-refused",
      message: `git would not commit the work, which is kept as it is:\n${abridge(output.trim(), 4000)}`,
      hint: "Fix what the hook or the signing program reports, then resume. `resume --title` changes the subject.",
    });
  } catch (error) {
    git(root, earlier ? ["update-ref", ref, earlier] : ["update-ref", "-d", ref]);
    throw error;
  } finally {
    rmSync(gitDir, { recursive: true, force: true });
  }
}

/** Without hooks, a commit changes no file. */
export function hasHooks(root: string): boolean {
  const folder = git(root, ["rev-parse", "--path-format=absolute", "--git-path", "hooks"]);
  return (
    namesIn(folder).some((name) => !name.endsWith(".sample")) ||
    askGit(root, ["config", "--get-regexp", "^hook\\."]) !== undefined
  );
}
