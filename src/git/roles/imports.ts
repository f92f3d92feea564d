import { askGit } from "../git.ts";
import { parseRawDiff, type TreeChange } from "../trees.ts";
import type { GitState } from "./state.ts";
import type { RoleCommand } from "./trace.ts";

const BRING_IN = [
  "checkout",
  "switch",
  "restore",
  "reset",
  "merge",
  "cherry-pick",
  "rebase",
  "read-tree",
  "show",
];

/** Of a turn's changes, the paths into which a role's git brought the person's stash or unpushed commits. */
export function importedPaths(
  root: string,
  before: GitState,
  commands: RoleCommand[],
  lostStash: boolean,
  changes: readonly TreeChange[],
): string[] {
  const unstashes = takesPersonsStash(commands, lostStash);
  if (!unstashes && !commands.some(({ name }) => BRING_IN.includes(name))) return [];
  const changesIn = (...revisions: string[]): TreeChange[] =>
    parseRawDiff(
      askGit(root, [
        "log",
        "-z",
        "--raw",
        "--no-abbrev",
        "--no-renames",
        "--no-show-signature",
        "--format=",
        ...revisions,
        "--",
      ]) ?? "",
    );

  // A stash's third parent holds its untracked files.
  const stashed = before.stash.flatMap(({ commit }) => [
    ...changesIn("-1", "-m", "--first-parent", commit),
    ...changesIn("-1", "--root", `${commit}^3`),
  ]);
  const tips = Object.entries(before.branches).flatMap(([ref, commit]) =>
    ref.startsWith("refs/heads/agent/") ? [] : commit,
  );
  const own = before.workTrees[0]?.commit;
  const unpushed =
    tips.length > 0 ? changesIn("--max-count=500", ...tips, "--not", "--remotes", ...(own ? [own] : [])) : [];
  const contents = new Set([...stashed, ...unpushed].map(({ path, after }) => `${path} ${after}`));
  // A merge leaves text of theirs in a file that matches no version of theirs.
  const merges = commands.some(({ name }) => ["merge", "cherry-pick", "rebase"].includes(name));
  const switches = commands.some(({ args }) =>
    args.some(
      (word) =>
        tips.includes(before.branches[`refs/heads/${word}`] ?? "") &&
        before.branches[`refs/heads/${word}`] !== own,
    ),
  );
  const paths = new Set(
    [...(unstashes ? stashed : []), ...(merges || switches ? unpushed : [])].map(({ path }) => path),
  );
  return changes
    .filter(({ path, after }) => paths.has(path) || contents.has(`${path} ${after}`))
    .map(({ path }) => path);
}

/** A role that pops what it has just stashed takes nothing of the person's. `lostStash` says that an entry of theirs went. */
function takesPersonsStash(commands: RoleCommand[], lostStash: boolean): boolean {
  let hasStashed = false;
  for (const { args } of commands.filter(({ name }) => name === "stash")) {
    const words = args.slice(args.indexOf("stash") + 1);
    const [action = "push"] = words;
    const namesOlder = words.some((word) => /^(stash@\{)?[1-9]/.test(word));
    if (["pop", "apply", "branch"].includes(action) && (!hasStashed || namesOlder || lostStash)) return true;
    hasStashed ||= /^(push|save|-.*)$/.test(action);
  }
  return false;
}
