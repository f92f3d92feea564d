import { posix } from "node:path";
import { applyEdits, modify, parse } from "jsonc-parser";
import { definitionTest } from "../checks/definitions.ts";
import { pathMatcher } from "../checks/globs.ts";
import { askGit, type GitContext, git } from "../git/git.ts";
import { type TreeChange, treeChanges, withEntries } from "../git/trees.ts";
import { normalize } from "../platform/text.ts";
import type { EvalSetup } from "./setup.ts";
import type { EvalTask } from "./tasks.ts";

/**
 * The tree that is judged: the task's base with the code of `work`, the hidden tests, and the checks as the
 * task's commit defines them. Nothing that `work` did to a test or a check is in it. It is written in `root`.
 */
export function withHiddenTests(
  { checks }: EvalSetup,
  root: GitContext,
  { base, commit, tests }: EvalTask,
  work: readonly TreeChange[],
): string {
  const isHidden = (path: string): boolean => tests.some((each) => `${path}/`.startsWith(`${each}/`));
  const matches = pathMatcher(checks.tests);
  const isTest = (path: string): boolean => isHidden(path) || matches(path);
  const edit = (tree: string, changes: TreeChange[]): string => withEntries(root, tree, changes);
  const read = (tree: string, path: string): string | undefined =>
    askGit(root, ["cat-file", "blob", `${tree}:${path}`]);

  const code = work.filter(({ path }) => !isTest(path));
  const hidden = treeChanges(root, base, commit).filter(({ path }) => isHidden(path));
  const tree = edit(edit(base, code), hidden);

  const redefines = definitionTest(checks.verify, (path) => read(commit, path), isTest);
  const definitions = treeChanges(root, tree, commit)
    .filter(({ path }) => redefines(path, () => read(tree, path)))
    .map((change) => {
      const { path } = change;
      const merged =
        posix.basename(path) === "package.json" && withScripts(read(tree, path), read(commit, path));
      if (!merged || redefines(path, () => merged)) return change;
      return { path, after: `100644 ${git(root, ["hash-object", "-w", "--stdin"], { input: merged })}` };
    });
  return edit(tree, definitions);
}

/** The rest of a manifest, such as a new dependency, is the team's work. */
function withScripts(manifest = "", from = ""): string | undefined {
  try {
    const text = normalize(manifest);
    JSON.parse(text);
    const scripts = { ...parse(normalize(from))?.scripts };
    return applyEdits(text, modify(text, ["scripts"], scripts, {}));
  } catch {
    return undefined;
  }
}
