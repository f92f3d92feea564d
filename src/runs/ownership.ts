import type { ChangedFile, Checkout } from "../git/checkout.ts";
import type { NewEvent } from "../journal/journal.ts";
import type { RunState } from "../journal/state.ts";
import { UserError } from "../platform/errors.ts";
import { shorten } from "../platform/text.ts";

// A run in the user's own work tree shares it with them. This tells whose each change is.

const pathsOf = (files: ChangedFile[]): string[] => files.map(({ path }) => path);

/** For a resume: the event that says what the person has changed since the run stopped. */
export function editsSinceStop(checkout: Checkout, { stop, edited }: RunState): NewEvent[] {
  if (checkout.workspace.branch || !stop?.tree || !checkout.has(stop.tree)) return [];
  const tree = checkout.snapshot() ?? stop.tree;
  const theirs = [...(edited?.theirs ?? []), ...pathsOf(checkout.changes(stop.tree, tree))];
  if (theirs.length === 0) return [];
  return [{ type: "edited", tree, theirs: [...new Set(theirs)], ours: pathsOf(stop.files) }];
}

/** What the run has changed, in a work tree that now stands at `tree`. */
export function filesOfRun(checkout: Checkout, { edited }: RunState, tree: string): ChangedFile[] {
  const files = checkout.changes(checkout.workspace.baseline ?? tree, tree);
  if (!edited) return files;
  const ours = new Set([...edited.ours, ...pathsOf(checkout.changes(edited.tree, tree))]);
  return files.filter(({ path }) => ours.has(path));
}

/** A file that also holds the person's uncommitted edits, or ignored content, would publish those. */
export function refuseMixedFiles(checkout: Checkout, { edited }: RunState, paths: string[]): void {
  const { head, baseline, ignored = [] } = checkout.workspace;
  const uncommitted = head && baseline ? pathsOf(checkout.changes(head, baseline)) : [];
  const theirs = new Set([...uncommitted, ...(edited?.theirs ?? []), ...ignored]);
  const folders = ignored.filter((path) => path.endsWith("/"));
  const mixed = paths.filter((path) => theirs.has(path) || folders.some((folder) => path.startsWith(folder)));
  if (mixed.length === 0) return;
  throw new UserError({
    code: "mixed-work",
    message: `The team passed, but a draft PR would also publish your uncommitted edits to: ${shorten(mixed.join(", "), 2000)}`,
    hint: "Resume with --no-pr and commit what you want by hand. --worktree keeps the two apart from the start.",
  });
}
