import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import ignore from "ignore";
import { listGit, NO_REPOSITORY } from "../git/git.ts";
import { ignoredPaths, untrackedMatching } from "../git/status.ts";
import { unique } from "../platform/collections.ts";
import { readText } from "../platform/files.ts";
import { isInside, pathWithin, realPath } from "../platform/paths.ts";
import { normalize } from "../platform/text.ts";
import {
  type Ecosystem,
  findInstalled,
  isDisposable,
  MANIFESTS,
  SETTINGS_FILE,
  VERSIONS_FILE,
} from "./ecosystems.ts";
import { activeEnvironment, environmentFor, type Move, pythonPaths } from "./relocate.ts";
import { besideCheckout } from "./workspace.ts";

/** What a checkout needs besides its tree. */
export interface Needs {
  /** The config's `copy`. */
  copy: readonly string[];
  /** The config's set-up commands. An install among them is left out where the person's packages will do. */
  setup: readonly string[];
  /** Commands that the person gave for this run, which always run. */
  ownSetup: readonly string[];
  /** The code is somebody else's, and gets none of the `copy` files. */
  isForeign?: boolean;
  /** How a checkout would be installed, for a change to a manifest that no command above covers. */
  detectSetup?(root: string): string[];
}

// Not any path: a script's `--outDir ../public` must not lead to the person's folder.
const PATH_DEPENDENCY =
  /(?<=(?:file|link|portal):|\bpath *= *["']|=> +|<relativePath>|^[ \t]*(?:use |-e )?)(\.\.\/)+[\w@.-]+/gm;

/** The text of each manifest, by its path. */
export type Manifests = Map<string, string>;

/** What the person has installed, and the other files of theirs that no commit has. */
export class Dependencies {
  /** All that git ignores in the person's work tree. A folder ends in `/`. */
  readonly ignored: string[];
  /** Their settings, such as `.npmrc`, and the files that `copy` and `.worktreeinclude` name. */
  readonly copied: string[];
  readonly installed: Map<Ecosystem, string[]>;
  /** The virtual environment that they have activated. */
  readonly active?: string;

  readonly #manifests = new Map<string, Manifests>();
  #pythonPaths?: string[];

  constructor(
    readonly origin: string,
    readonly needs: Needs,
    readonly env: NodeJS.ProcessEnv,
  ) {
    this.ignored = ignoredPaths(origin);
    const settings = this.ignored.filter((path) => SETTINGS_FILE.test(path));
    this.copied = unique([...untrackedMatching(origin, needs.copy), ...settings, ...this.#included()]);
    this.installed = findInstalled(origin, this.ignored);
    this.active = activeEnvironment(env);
  }

  /** The person's files that no commit has, and in which a secret may be. */
  get privateFiles(): string[] {
    return [...this.ignored, ...this.copied];
  }

  /** Ignored files that no checkout gets, although a test might need them. */
  get withheld(): string[] {
    return this.ignored.filter((path) => !isDisposable(path) && !this.given.includes(path));
  }

  /** All of the person's that a checkout gets. */
  get sources(): string[] {
    const siblings = this.siblings.map((name) => `../${name}`);
    return [...this.installed.values(), this.given, siblings, this.active ?? []].flat();
  }

  get given(): string[] {
    return this.copied.filter((path) => !this.needs.isForeign || VERSIONS_FILE.test(path));
  }

  /** The folders beside the repository that the person's manifests name, as in `replace money => ../money`. */
  get siblings(): string[] {
    const { origin } = this;
    const goWork = ["go.work", readText(join(origin, "go.work")) ?? ""] as const;
    const paths = [...this.manifestsIn(origin), goWork].flatMap(([path, text]) =>
      (text.match(PATH_DEPENDENCY) ?? []).map((to) => resolve(origin, dirname(path), to)),
    );
    const beside = paths.filter((path) => path !== origin && dirname(path) === dirname(origin));
    return unique(beside.filter(existsSync)).map((path) => basename(path));
  }

  /** Where the person's own Python imports from. That includes their work tree, after `pip install -e .` there. */
  get pythonPaths(): string[] {
    this.#pythonPaths ??= pythonPaths(this.origin, this.env);
    return this.#pythonPaths;
  }

  /** Giving the `key` of a tree spares reading it again. */
  manifestsIn(root: string, key = root === this.origin ? root : undefined): Manifests {
    const known = key && this.#manifests.get(key);
    if (known) return known;
    const specs = MANIFESTS.map((name) => `:(glob)**/${name}`);
    const paths = listGit({ cwd: root, env: NO_REPOSITORY }, ["ls-files", "-z", "--", ...specs]);
    const present = paths.filter((path) => existsSync(join(root, path)));
    const manifests = new Map(present.map((path) => [path, readFileSync(join(root, path), "utf8")]));
    if (key) this.#manifests.set(key, manifests);
    return manifests;
  }

  /** `outer`, with the checkout in place of the person's work tree and virtual environment. */
  environment(root: string, outer: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
    const imports = this.pythonPaths.filter((path) => isInside(this.origin, realPath(path)));
    const moves: Move[] = [[this.origin, root]];
    if (this.active) moves.unshift([this.active, this.activeIn(root, this.active)]);
    return environmentFor([this.origin, root], outer, moves, imports);
  }

  activeIn(root: string, active: string): string {
    const path = pathWithin(this.origin, active);
    return path === undefined ? besideCheckout(root, "venv") : join(root, path);
  }

  /** Other tools that make work trees read this file too. It has the syntax of .gitignore, and names ignored files. */
  #included(): string[] {
    const rules = readText(join(this.origin, ".worktreeinclude"), ".worktreeinclude");
    if (!rules) return [];
    const matcher = ignore().add(normalize(rules));
    const folders = this.ignored.filter((path) => path.endsWith("/") && !isDisposable(path));
    const globs = folders.map((path) => `${path}**`);
    const inFolders = untrackedMatching(this.origin, globs);
    const files = [...this.ignored.filter((path) => !path.endsWith("/")), ...inFolders];
    return files.filter((path) => matcher.ignores(path));
  }
}
