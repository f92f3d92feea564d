import { existsSync, lstatSync, readFileSync } from "node:fs";
import { basename, dirname, join, posix, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import ignore from "ignore";
import { listGit, NO_REPOSITORY } from "../git/git.ts";
import { ignoredPaths, untrackedMatching } from "../git/status.ts";
import { compact, memoize, once, unique, without } from "../platform/collections.ts";
import { makeLink, readText } from "../platform/files.ts";
import { isInside, pathWithin, realPath } from "../platform/paths.ts";
import { hash, joinParts, normalize } from "../platform/text.ts";
import * as ecosystems from "./ecosystems.ts";
import { ECOSYSTEMS, type Ecosystem } from "./ecosystems.ts";
import { activeEnvironment, copyRelocated, environmentFor, type Move, pythonPaths } from "./relocate.ts";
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

  constructor(
    readonly origin: string,
    readonly needs: Needs,
    readonly env: NodeJS.ProcessEnv,
  ) {
    this.ignored = ignoredPaths(origin);
    const settings = this.ignored.filter((path) => ecosystems.SETTINGS_FILE.test(path));
    this.copied = unique([...untrackedMatching(origin, needs.copy), ...settings, ...this.#included()]);
    this.installed = ecosystems.findInstalled(origin, this.ignored);
    this.active = activeEnvironment(env);
  }

  /** Ignored files that no checkout gets, although a test might need them. */
  get withheld(): string[] {
    return this.ignored.filter((path) => !ecosystems.isDisposable(path) && !this.given.includes(path));
  }

  /** All of the person's that a checkout gets. */
  get sources(): string[] {
    const siblings = this.siblings.map((name) => `../${name}`);
    return [...this.installed.values(), this.given, siblings, this.active ?? []].flat();
  }

  get given(): string[] {
    return this.copied.filter((path) => !this.needs.isForeign || ecosystems.VERSIONS_FILE.test(path));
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
  pythonPaths = once((): string[] => pythonPaths(this.origin, this.env));

  /** Giving the `key` of a tree spares reading it again. */
  manifestsIn(root: string, key = root === this.origin ? root : undefined): Manifests {
    const known = key && this.#manifests.get(key);
    if (known) return known;
    const specs = ecosystems.MANIFESTS.map((name) => `:(glob)**/${name}`);
    const paths = listGit({ cwd: root, env: NO_REPOSITORY }, ["ls-files", "-z", "--", ...specs]);
    const present = paths.filter((path) => existsSync(join(root, path)));
    const manifests = new Map(present.map((path) => [path, readFileSync(join(root, path), "utf8")]));
    if (key) this.#manifests.set(key, manifests);
    return manifests;
  }

  /** `outer`, with the checkout in place of the person's work tree and virtual environment. */
  environment(root: string, outer: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
    const imports = this.pythonPaths().filter((path) => isInside(this.origin, realPath(path)));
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
    const folders = this.ignored.filter((path) => path.endsWith("/") && !ecosystems.isDisposable(path));
    const globs = folders.map((path) => `${path}**`);
    const inFolders = untrackedMatching(this.origin, globs);
    const files = [...this.ignored.filter((path) => !path.endsWith("/")), ...inFolders];
    return files.filter((path) => matcher.ignores(path));
  }
}

/** A copy of packages that has just been made. `restore` copies a part of it again. */
type PackageCopy = { to: string; restore(part: string): void };

/** What one checkout needs besides its tree, and how it gets it. */
export class CheckoutNeeds {
  /** `tree` is what the checkout holds, if nobody has worked in it. */
  constructor(
    private person: Dependencies,
    private root: string,
    private tree?: string,
  ) {}

  readonly #manifests = once((): Manifests => this.person.manifestsIn(this.root, this.tree));

  /** The same for all checkouts that one set of packages can serve. */
  get key(): string {
    if (this.person.installed.size === 0 && this.#setupLines().length === 0) return "";
    const others = ECOSYSTEMS.filter((ecosystem) => !this.#fits(ecosystem));
    return hash(others.map((ecosystem) => asked(this.#manifests(), ecosystem)));
  }

  /** Copies what the checkout lacks of the packages, the person's files and any `extra` ignored paths. */
  copy(extra: readonly string[] = []): PackageCopy[] {
    const { origin, installed, given, active, siblings } = this.person;
    const { root } = this;
    const setup = this.#setupLines().flatMap(parseInstall);
    const isInstalledAfresh = (ecosystem: Ecosystem): boolean =>
      setup.some(({ command }) => ecosystem.install.test(command)) && !this.#fits(ecosystem);
    const packages = [...installed]
      .flatMap(([ecosystem, paths]) => (isInstalledAfresh(ecosystem) ? [] : paths))
      // The change may have removed the package that it belongs to.
      .filter((path) => !path.endsWith("node_modules") || existsSync(join(root, path, "..")));
    const isFree = (path: string): boolean => !lstatSync(path, { throwIfNoEntry: false });
    const copy = ([from, to]: Move): PackageCopy[] => {
      if (!existsSync(from) || !isFree(to)) return [];
      const restore = (part: string): void => copyRelocated(from, to, [origin, root], part);
      restore("");
      return [{ to, restore }];
    };
    const moved = (path: string): Move => [join(origin, path), join(root, path)];
    const venv = active && ([active, this.person.activeIn(root, active)] as const);
    const copies = compact([...packages.map(moved), venv]).flatMap(copy);
    for (const path of [...given, ...extra]) copy(moved(path));
    for (const [from, to] of siblings.map((name) => moved(`../${name}`)))
      if (this.person.needs.isForeign) copy([from, to]);
      else if (isFree(to)) makeLink(from, to);
    return copies;
  }

  /** The commands that are left to run after `copy`. `isInstalled` says that they have installed here before. */
  setup(isInstalled = false): string[] {
    const left = this.#setupLines().flatMap((line) => {
      const parts = parseInstall(line);
      const needed = parts.flatMap((part) => {
        const { folder = ".", command } = part;
        const ecosystem = ECOSYSTEMS.find(({ install }) => install.test(command));
        if (!ecosystem || !(isInstalled || this.#hasInstalled(ecosystem, folder, command))) return part;
        const steps = ecosystem.ownSteps?.(join(this.root, folder), command) ?? [];
        return steps.map((step) => ({ ...part, command: step }));
      });
      if (isDeepStrictEqual(needed, parts)) return [line];
      const enter = needed[0]?.folder && `cd ${needed[0].folder}`;
      return joinParts([enter, ...needed.map(({ command }) => command)], " && ") || [];
    });
    return unique([...left, ...this.person.needs.ownSetup]);
  }

  /** Whether the set-up has installed packages, and left nothing that depends on the tree. */
  hasReusableInstall(): boolean {
    const commands = (lines: string[]): string[] => lines.flatMap(parseInstall).map(({ command }) => command);
    const installs = without(commands(this.setup()), commands(this.setup(true)));
    const used = ECOSYSTEMS.filter(({ install }) => installs.some((command) => install.test(command)));
    return used.length > 0 && used.every((it) => it.isReusable?.(this.root, this.installed()) ?? true);
  }

  /** The folders of packages that the checkout has now. */
  installed(): string[] {
    const { root, person } = this;
    const found = [...ecosystems.findInstalled(root, ignoredPaths(root)).values()].flat();
    const venv = person.active && person.activeIn(root, person.active);
    return unique(compact([...found.map((path) => join(root, path)), venv]));
  }

  #setupLines(): readonly string[] {
    const { setup, ownSetup, detectSetup } = this.person.needs;
    if (setup.length + ownSetup.length > 0) return setup;
    const allFit = [...this.person.installed.keys()].every((ecosystem) => this.#fits(ecosystem));
    return allFit ? [] : (detectSetup?.(this.root) ?? []);
  }

  #hasInstalled(ecosystem: Ecosystem, folder: string, command: string): boolean {
    const { origin, installed, active } = this.person;
    const isInFolder = (path: string): boolean =>
      ecosystem.main.test(path) && posix.relative(folder, posix.dirname(path)) === "";
    const usesActive = active && /^(poetry|pipenv|(python[\d.]* -m )?pip3?) /.test(command);
    if (!usesActive && !installed.get(ecosystem)?.some(isInFolder)) return false;
    return (ecosystem.isCurrent?.(join(origin, folder)) ?? true) && this.#fits(ecosystem);
  }

  /** Whether the checkout asks for the packages that the person's files ask for. */
  #fits = memoize((ecosystem: Ecosystem): boolean => {
    const theirs = this.person.manifestsIn(this.person.origin);
    const paths = [...this.#manifests().keys()].filter((path) => !theirs.has(path));
    // One that they have yet to add to git counts too.
    const untracked = paths.map((path) => [path, readText(join(this.person.origin, path)) ?? ""] as const);
    return asked(new Map([...theirs, ...untracked]), ecosystem) === asked(this.#manifests(), ecosystem);
  });
}

/** What these manifests ask one ecosystem's installer for. */
function asked(manifests: Manifests, ecosystem: Ecosystem): string {
  const own = [...manifests].filter(([path]) => ecosystems.isManifest(path, ecosystem.manifests));
  const parts = own.map(([path, text]) => [path, ecosystems.installedPart(path, text)] as const);
  return hash(parts.filter(([path, part]) => part !== ecosystems.installedPart(path)).sort());
}

/** The commands of a line such as `cd web && npm ci && npm run build`. Any other shell syntax keeps it whole. */
function parseInstall(line: string): { folder?: string; command: string }[] {
  const [, folder, rest = ""] = /^(?:cd (\S+) && )?(.*)$/s.exec(line) ?? [];
  const commands = /["'`;|(\n]|\bcd /.test(rest) ? [rest] : rest.split(" && ");
  return commands.map((command) => ({ folder, command: command.trim() }));
}
