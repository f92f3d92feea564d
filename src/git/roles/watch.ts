import { join } from "node:path";
import type { TreeChange } from "../trees.ts";
import { runRef } from "../workspace.ts";
import { importedPaths } from "./imports.ts";
import { type Restored, restoreGitState } from "./restore.ts";
import { dropGitState, loadGitState, saveGitState } from "./state.ts";
import { clearTrace, tracedEnv, tracedWrites } from "./trace.ts";

export interface GitReport extends Restored {
  /** Those of these changes that hold something of the person's, which a role's git brought in. */
  imported(changes: readonly TreeChange[]): string[];
}

/** Keeps the person's branches, stash, HEAD and index from what roles do with git. */
export class GitWatch {
  readonly #roots: string[];
  readonly #folder: string;
  readonly #id: string;

  constructor(id: string, root: string, origin: string, runFolder: string) {
    this.#roots = [...new Set([root, origin])];
    this.#folder = join(runFolder, "git");
    this.#id = id;
  }

  get #root(): string {
    return this.#roots[0] ?? "";
  }

  /** The environment for roles. */
  env(outer: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
    return tracedEnv(this.#root, this.#folder, this.#id, outer);
  }

  begin(): void {
    clearTrace(this.#folder);
    saveGitState(this.#roots, this.#folder, runRef("held", this.#id, "turn"));
  }

  /** Puts back what has changed since `begin`, which may have been in a process that was killed. */
  end(): GitReport | undefined {
    const before = loadGitState(this.#folder);
    if (!before) return undefined;
    const commands = tracedWrites(this.#folder, this.#roots);
    const {
      what,
      kept,
      lostStash = false,
      switched,
    }: Restored = commands.length > 0
      ? restoreGitState(before, commands, this.#folder, this.#id)
      : { what: [], kept: [] };
    dropGitState(this.#root, this.#folder, runRef("held", this.#id, "turn"));
    clearTrace(this.#folder);
    return {
      what,
      kept,
      switched,
      imported: (changes) => importedPaths(this.#root, before, commands, lostStash, changes),
    };
  }
}
