import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { listGit, NO_REPOSITORY } from "../git/git.ts";
import { ignoredPaths, untrackedMatching } from "../git/status.ts";
import { pathWithin } from "../platform/paths.ts";
import { joinParts } from "../platform/text.ts";
import type { Ecosystem } from "./ecosystems.ts";
import { ECOSYSTEMS, installedPart, isDisposable, isManifest, MANIFESTS } from "./ecosystems.ts";
import { activeEnvironment, copyRelocated, environmentFor, importPaths, type Move } from "./relocate.ts";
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

// Also where no rule ignores them, as `node_modules/` does not ignore a link.
const USUAL_FOLDERS = ["node_modules", ".venv"];
const IN_FOLDER = /^(?:cd (\S+) && )?(.*)$/s;

/** What the person has installed, and how a checkout gets a copy of it. */
export class Dependencies {
  /** All that git ignores in the person's work tree. A folder ends in `/`. */
  readonly ignored: string[];
  /** The files that the config's `copy` names. */
  readonly copied: string[];

  readonly #installed: Map<Ecosystem, string[]>;
  #manifests?: string[];
  #imports?: string[];

  constructor(
    private origin: string,
    readonly needs: Needs,
    readonly env: NodeJS.ProcessEnv,
  ) {
    this.ignored = ignoredPaths(origin);
    this.copied = untrackedMatching(origin, needs.copy);
    // A virtual environment may ignore its own files, which are then listed one by one.
    const folders = this.ignored.map((path) => path.replace(/(?<=(^|\/)\.?venv)\/.*|\/$/, ""));
    const paths = new Set([...folders, ...USUAL_FOLDERS]);
    const found = (ecosystem: Ecosystem): string[] =>
      [...paths].filter((path) => ecosystem.installed.test(path) && existsSync(join(origin, path)));
    const installed = ECOSYSTEMS.map((ecosystem) => [ecosystem, found(ecosystem)] as const);
    this.#installed = new Map(installed.filter(([, paths]) => paths.length > 0));
  }

  /** The person's files that no commit has, and in which a secret may be. */
  get privateFiles(): string[] {
    return [...this.ignored, ...this.copied];
  }

  /** Ignored files that no checkout gets, although a test might need them. */
  get withheld(): string[] {
    return this.ignored.filter((path) => !isDisposable(path) && !this.#given.includes(path));
  }

  /** All that a checkout gets a copy of. */
  get sources(): string[] {
    return [...this.#installed.values(), this.#given, activeEnvironment(this.env) ?? []].flat();
  }

  get #given(): string[] {
    return this.needs.isForeign ? [] : this.copied;
  }

  /** Copies the packages, the `copy` files and any `extra` ignored paths into the checkout. */
  copyTo(root: string, extra: readonly string[] = []): void {
    const project = [this.origin, root] as const;
    const setup = this.#setupLines(root).flatMap(parseInstall);
    const isInstalledAfresh = (ecosystem: Ecosystem): boolean =>
      setup.some(({ command }) => ecosystem.install.test(command)) && !this.#fits(ecosystem, root);
    const packages = [...this.#installed].flatMap(([ecosystem, paths]) =>
      isInstalledAfresh(ecosystem) ? [] : paths,
    );
    for (const path of [...packages, ...this.#given, ...extra]) {
      const [from, to] = [join(this.origin, path), join(root, path)];
      // The change may have removed the package that it belongs to.
      const isOrphan =
        packages.includes(path) && path.endsWith("node_modules") && !existsSync(join(to, ".."));
      if (existsSync(from) && !isOrphan && !lstatSync(to, { throwIfNoEntry: false }))
        copyRelocated(from, to, project);
    }
    const active = activeEnvironment(this.env);
    if (active && !existsSync(this.#activeIn(root, active)))
      copyRelocated(active, this.#activeIn(root, active), project);
  }

  /** The set-up commands that are left to run in a checkout after `copyTo`. */
  setupFor(root: string): string[] {
    const left = this.#setupLines(root).flatMap((line) => {
      const parts = parseInstall(line);
      const needed = parts.flatMap((part) => {
        const { folder = ".", command } = part;
        const ecosystem = ECOSYSTEMS.find(({ install }) => install.test(command));
        if (!ecosystem || !this.#hasInstalled(ecosystem, root, folder, command)) return part;
        const steps = ecosystem.ownSteps?.(join(root, folder), command) ?? [];
        return steps.map((step) => ({ ...part, command: step }));
      });
      if (isDeepStrictEqual(needed, parts)) return [line];
      const enter = needed[0]?.folder && `cd ${needed[0].folder}`;
      return joinParts([enter, ...needed.map(({ command }) => command)], " && ") || [];
    });
    return [...new Set([...left, ...this.needs.ownSetup])];
  }

  /** `outer`, with the checkout in place of the person's work tree and virtual environment. */
  environment(root: string, outer: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
    const active = activeEnvironment(this.env);
    this.#imports ??= importPaths(this.origin, this.env);
    const moves: Move[] = [[this.origin, root]];
    if (active) moves.unshift([active, this.#activeIn(root, active)]);
    return environmentFor(root, outer, moves, this.#imports);
  }

  #activeIn(root: string, active: string): string {
    const path = pathWithin(this.origin, active);
    return path === undefined ? besideCheckout(root, "venv") : join(root, path);
  }

  #setupLines(root: string): readonly string[] {
    const { setup, ownSetup, detectSetup } = this.needs;
    if (setup.length + ownSetup.length > 0) return setup;
    const allFit = [...this.#installed.keys()].every((ecosystem) => this.#fits(ecosystem, root));
    return allFit ? [] : (detectSetup?.(root) ?? []);
  }

  #hasInstalled(ecosystem: Ecosystem, root: string, folder: string, command: string): boolean {
    const isInFolder = (path: string): boolean =>
      ecosystem.main.test(path) && posix.relative(folder, posix.dirname(path)) === "";
    const usesActive =
      /^(poetry|pipenv|(python[\d.]* -m )?pip3?) /.test(command) && activeEnvironment(this.env) !== undefined;
    if (!usesActive && !this.#installed.get(ecosystem)?.some(isInFolder)) return false;
    return (ecosystem.isCurrent?.(join(this.origin, folder)) ?? true) && this.#fits(ecosystem, root);
  }

  /** Whether the checkout asks for the packages that the person's files ask for. */
  #fits(ecosystem: Ecosystem, root: string): boolean {
    const specs = MANIFESTS.map((name) => `:(glob)**/${name}`);
    const list = (cwd: string): string[] =>
      listGit({ cwd, env: NO_REPOSITORY }, ["ls-files", "-z", "--", ...specs]);
    this.#manifests ??= list(this.origin);
    const partIn = (folder: string, path: string): string =>
      installedPart(path, existsSync(join(folder, path)) ? readFileSync(join(folder, path), "utf8") : "");
    return [...new Set([...this.#manifests, ...list(root)])]
      .filter((path) => isManifest(path, ecosystem.manifests))
      .every((path) => partIn(this.origin, path) === partIn(root, path));
  }
}

/** The commands of a line such as `cd web && npm ci && npm run build`. Any other shell syntax keeps it whole. */
function parseInstall(line: string): { folder?: string; command: string }[] {
  const [, folder, rest = ""] = IN_FOLDER.exec(line) ?? [];
  const commands = /["'`;|(\n]|\bcd /.test(rest) ? [rest] : rest.split(" && ");
  return commands.map((command) => ({ folder, command: command.trim() }));
}
