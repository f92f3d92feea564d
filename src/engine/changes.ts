import { lstatSync } from "node:fs";
import { basename, join } from "node:path";
import type { Checkout } from "../git/checkout.ts";
import { fingerprints, writtenBetween } from "../git/ignored.ts";
import type { GitReport } from "../git/roles/watch.ts";
import type { Snapshot } from "../git/snapshot.ts";
import { reversed, type TreeChange } from "../git/trees.ts";
import { newByproducts } from "../journal/files-state.ts";
import type { Journal, NewEvent } from "../journal/journal.ts";
import { someOf } from "../platform/text.ts";

type Owner = "ours" | "theirs" | "outside";

/** A run may share its files with the person. This journals whose each change is, by when it was made. */
export class ChangeTracker {
  readonly #journal: Journal;
  readonly #checkout: Checkout;
  #acting = 0;
  /** Set from the start of a role's work until its changes are journaled. */
  #before?: Snapshot;
  #byproducts = new Map<string, string>();

  constructor(journal: Journal, checkout: Checkout) {
    this.#journal = journal;
    this.#checkout = checkout;
  }

  /** Runs work that may change files. After a failure, `settle` journals them, once no process can add to them. */
  async during<Value>(work: () => Promise<Value>): Promise<Value> {
    if (!this.#before) {
      this.#before = this.look();
      if (this.#before) this.#checkout.roles.begin();
      this.#byproducts = fingerprints(this.#checkout.root, newByproducts(this.#journal.state.files));
    }
    this.#acting++;
    const value = await work().finally(() => this.#acting--);
    if (this.#acting === 0) this.settle();
    return value;
  }

  /** The files as they are. What has changed while no role was at work is journaled as such. */
  look(owner: (path: string) => Owner = () => "outside"): Snapshot | undefined {
    const now = this.#checkout.snapshot();
    if (now && !this.#before && now.tree !== this.#journal.state.files.tree)
      this.#journal.record(this.#edits(now, owner));
    return now;
  }

  /** Puts back what roles did with git, and journals what they did to the files. */
  settle(): void {
    const before = this.#before;
    if (!before) return void this.look();
    this.#before = undefined;
    const report = this.#checkout.roles.end();
    this.#checkout.forget();
    const notes = [...notesOn(report), ...this.#undoSwitch(report)];
    const now = this.#checkout.snapshot() ?? before;
    const edits = this.#edits(now, () => "ours", report);
    const byproducts = fingerprints(this.#checkout.root, [...this.#byproducts.keys()]);
    const ignored = [
      ...writtenBetween(before.ignored, now.ignored),
      ...writtenBetween(this.#byproducts, byproducts),
    ];
    this.#journal.record({ ...edits, outside: this.#unexplained(now, edits.ours), ignored }, ...notes);
  }

  /**
   * For a resume: the events for what has changed since the run was last seen. If it was killed in a role's
   * turn, the files written before `diedAt` are the role's.
   */
  sincePause(report: GitReport | undefined, diedAt: number): NewEvent[] {
    const { files } = this.#journal.state;
    const notes = [...notesOn(report), ...this.#undoSwitch(report)];
    const now = this.#checkout.snapshot();
    if (!now || (now.tree === files.tree && !files.isActing)) return notes;
    // Whoever edits in the run's own worktree means to change the run's work.
    const person = this.#checkout.workspace.branch ? "outside" : "theirs";
    const owner = (path: string): Owner => {
      if (!files.isActing) return person;
      const stats = lstatSync(join(this.#checkout.root, path), { throwIfNoEntry: false });
      if (!stats) return "outside";
      return Math.floor(stats.ctimeMs) <= diedAt ? "ours" : person;
    };
    const known = new Set([...(this.#checkout.workspace.ignored ?? []), ...files.ignoredByproducts]);
    const ignored = files.isActing ? [...now.ignored.keys()].filter((path) => !known.has(path)) : [];
    return [{ ...this.#edits(now, owner, report), ignored }, ...notes];
  }

  /** The team's changes in `tree`, since the run began or since `from`. */
  ofTeam(tree: string, from = this.#checkout.workspace.baseline ?? tree): TreeChange[] {
    return this.#checkout.changes(from, tree).filter(({ path }) => this.isTeams(path));
  }

  isTeams(path: string): boolean {
    const { ours, theirs } = this.#journal.state.files;
    return ours.has(path) || !theirs.has(path);
  }

  /** The person may save a file in the middle of a turn. These changes are to files that no tool call accounts for. */
  #unexplained({ tree }: Snapshot, paths: string[]): string[] {
    const { written, transcript, tree: last = tree } = this.#journal.state.files;
    const unwritten = paths.filter((path) => !written.has(path));
    if (this.#checkout.workspace.branch || unwritten.length === 0) return [];
    if (transcript.length === 0) return unwritten;
    // Any command may rewrite files, as a formatter does, so only new ones stand out.
    const unnamed = new Set(
      unwritten.filter((path) => !transcript.some((text) => text.includes(basename(path)))),
    );
    return unnamed.size === 0
      ? []
      : this.#checkout
          .changes(last, tree)
          .flatMap(({ path, before }) => (!before && unnamed.has(path) ? path : []));
  }

  /** HEAD is back after a role's switch. This takes back the files that came with the other commit. */
  #undoSwitch(report: GitReport | undefined): NewEvent[] {
    const checkout = this.#checkout;
    const { tree: last } = this.#journal.state.files;
    const now = report?.switched && checkout.snapshot();
    if (!report?.switched || !now || !last) return [];
    const { from, to } = report.switched;
    const others = new Map(
      checkout.changes(checkout.treeOf(from), checkout.treeOf(to)).map(({ path, after }) => [path, after]),
    );
    const changes = checkout.changes(last, now.tree).filter(({ path }) => others.has(path));
    const isUnedited = ({ path, after }: TreeChange): boolean => others.get(path) === after;
    checkout.write(reversed(changes.filter(isUnedited)), now.tree);
    const edited = changes.filter((change) => !isUnedited(change)).map(({ path }) => path);
    const text = `A role edited these on another commit, ${to.slice(0, 10)}, so they may undo or add to yours: ${someOf(edited)}`;
    return edited.length > 0 ? [{ type: "noted", text }] : [];
  }

  #edits(
    { tree }: Snapshot,
    owner: (path: string) => Owner,
    report?: GitReport,
  ): Extract<NewEvent, { type: "edited" }> {
    const changes = this.#checkout.changes(this.#journal.state.files.tree ?? tree, tree);
    const imported = report?.imported(changes) ?? [];
    const persons = new Set([...imported, ...this.#committedByPerson(changes)]);
    const paths = (wanted: Owner): string[] =>
      changes
        .map(({ path }) => path)
        .filter((path) => (persons.has(path) ? "theirs" : owner(path)) === wanted);
    return {
      type: "edited",
      tree,
      ours: paths("ours"),
      theirs: paths("theirs"),
      outside: paths("outside"),
      imported,
    };
  }

  /** A role's commits have been taken back by now, so a HEAD that has moved is the person's doing. */
  #committedByPerson(changes: TreeChange[]): string[] {
    const checkout = this.#checkout;
    const { branch, head } = checkout.workspace;
    const now = branch || changes.length === 0 ? head : checkout.commitOf("HEAD");
    if (now === head) return [];
    const committed = new Map(
      checkout.changes(checkout.treeOf(head), checkout.treeOf(now)).map(({ path, after }) => [path, after]),
    );
    return changes
      .filter(({ path, after }) => committed.has(path) && committed.get(path) === after)
      .map(({ path }) => path);
  }
}

function notesOn(report: GitReport | undefined): NewEvent[] {
  if (!report || report.what.length === 0) return [];
  const kept =
    report.kept.length > 0 ? ` What it had committed or stashed is kept in ${report.kept.join(", ")}.` : "";
  return [
    {
      type: "noted",
      putBack: report.what,
      text: `A role used git, so these were put back: ${report.what.join(", ")}.${kept}`,
    },
  ];
}
