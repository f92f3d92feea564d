import { existsSync, lstatSync } from "node:fs";
import { join, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { ignoredPaths } from "../git/status.ts";
import { compact, memoize, unique, without } from "../platform/collections.ts";
import { makeLink, readText } from "../platform/files.ts";
import { hash, joinParts } from "../platform/text.ts";
import type { Dependencies, Manifests } from "./dependencies.ts";
import { ECOSYSTEMS, type Ecosystem, findInstalled, installedPart, isManifest } from "./ecosystems.ts";
import { copyRelocated, type Move } from "./relocate.ts";

const IN_FOLDER = /^(?:cd (\S+) && )?(.*)$/s;

/** A copy of packages that has just been made. `restore` copies a part of it again. */
type PackageCopy = { to: string; restore(part: string): void };

/** What one checkout needs besides its tree, and how it gets it. */
export class CheckoutNeeds {
  #manifests?: Manifests;

  /** `tree` is what the checkout holds, if nobody has worked in it. */
  constructor(
    private person: Dependencies,
    private root: string,
    private tree?: string,
  ) {}

  get manifests(): Manifests {
    this.#manifests ??= this.person.manifestsIn(this.root, this.tree);
    return this.#manifests;
  }

  /** The same for all checkouts that one set of packages can serve. */
  get key(): string {
    if (this.person.installed.size === 0 && this.#setupLines().length === 0) return "";
    const others = ECOSYSTEMS.filter((ecosystem) => !this.#fits(ecosystem));
    return hash(others.map((ecosystem) => asked(this.manifests, ecosystem)));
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
    return (
      used.length > 0 && used.every(({ isReusable }) => isReusable?.(this.root, this.installed()) ?? true)
    );
  }

  /** The folders of packages that the checkout has now. */
  installed(): string[] {
    const { root, person } = this;
    const found = [...findInstalled(root, ignoredPaths(root)).values()].flat();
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
    const paths = [...this.manifests.keys()].filter((path) => !theirs.has(path));
    // One that they have yet to add to git counts too.
    const untracked = paths.map((path) => [path, readText(join(this.person.origin, path)) ?? ""] as const);
    return asked(new Map([...theirs, ...untracked]), ecosystem) === asked(this.manifests, ecosystem);
  });
}

/** What these manifests ask one ecosystem's installer for. */
function asked(manifests: Manifests, ecosystem: Ecosystem): string {
  const own = [...manifests].filter(([path]) => isManifest(path, ecosystem.manifests));
  const parts = own.map(([path, text]) => [path, installedPart(path, text)] as const);
  return hash(parts.filter(([path, part]) => part !== installedPart(path)).sort());
}

/** The commands of a line such as `cd web && npm ci && npm run build`. Any other shell syntax keeps it whole. */
function parseInstall(line: string): { folder?: string; command: string }[] {
  const [, folder, rest = ""] = IN_FOLDER.exec(line) ?? [];
  const commands = /["'`;|(\n]|\bcd /.test(rest) ? [rest] : rest.split(" && ");
  return commands.map((command) => ({ folder, command: command.trim() }));
}
