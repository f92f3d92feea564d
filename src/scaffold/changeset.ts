import { readTarget } from "./target.ts";

/** One file before and after. Undefined is no file. */
export interface FileChange {
  path: string;
  before?: string;
  after?: string;
}

/** The repo's files as they would be after the edits so far. Nothing here writes. */
export class Changeset {
  readonly #root: string;
  readonly #files = new Map<string, FileChange>();

  constructor(root: string) {
    this.#root = root;
  }

  read(path: string): string | undefined {
    return this.#open(path).after;
  }

  write(path: string, text: string | undefined): void {
    const file = this.#open(path);
    file.after = text;
    // Changes are applied in the order of their last write.
    this.#files.delete(path);
    this.#files.set(path, file);
  }

  changes(): FileChange[] {
    return [...this.#files.values()].filter(({ before, after }) => before !== after);
  }

  #open(path: string): FileChange {
    const known = this.#files.get(path);
    if (known) return known;
    const before = readTarget(this.#root, path);
    const file = { path, before, after: before };
    this.#files.set(path, file);
    return file;
  }
}
