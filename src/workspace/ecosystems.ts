import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import picomatch from "picomatch";
import * as z from "zod";
import type { GitContext } from "../git/git.ts";
import { untrackedPaths } from "../git/status.ts";
import { readFile } from "../git/trees.ts";
import { compact, unique } from "../platform/collections.ts";
import { readLoosely } from "../platform/data-files.ts";
import { orUndefined } from "../platform/errors.ts";
import { stampsUnder } from "../platform/files.ts";
import { normalize } from "../platform/text.ts";

/** How one language's packages get installed. */
export interface Ecosystem {
  /** Whether an ignored path holds installed packages. */
  installed: RegExp;
  /** Those that mean that an install has been done. */
  main: RegExp;
  /** The files that say what to install. */
  manifests: string[];
  /** A command that does nothing but install what they say. */
  install: RegExp;
  /** Whether the packages in this folder of the person's are those that its manifest names. */
  isCurrent?(folder: string): boolean;
  /** Whether the `folders` that an install has just made in a checkout can serve for other trees too. */
  isReusable?(root: string, folders: string[]): boolean;
  /** The project's own steps of that install, which a copy of the packages does not replace. */
  ownSteps?(folder: string, command: string): string[];
}

export const LOCKS = {
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};
export const PYTHON_PROJECT = ["pyproject.toml", "setup.py", "setup.cfg"];
const PYTHON_LOCKS = ["*requirements*.txt", "requirements/*.txt", "uv.lock", "poetry.lock", "Pipfile*"];
const FLAGS = String.raw`( --?[\w-]+(=\S+)?)*`;

export const ECOSYSTEMS: Ecosystem[] = [
  {
    installed:
      /(^|\/)(node_modules|\.yarn\/(cache|unplugged|install-state\.gz)|\.pnp\.(cjs|loader\.mjs|data\.json))$/,
    main: /(^|\/)(node_modules|\.pnp\.cjs)$/,
    manifests: ["package.json", "pnpm-workspace.yaml", "patches/*.patch", ...Object.values(LOCKS).flat()],
    install: new RegExp(`^(npm (ci|i|install)|(pnpm|bun) (i|install)|yarn( install)?)${FLAGS}$`),
    isCurrent: hasCurrentPackages,
    ownSteps: buildScripts,
  },
  {
    // An install writes the version file, from git's tags.
    installed: /(^|\/)(\.?venv|[^/]+\.egg-info|_?version\.py)$/,
    main: /(^|\/)\.?venv$/,
    manifests: [...PYTHON_PROJECT, ...PYTHON_LOCKS],
    isReusable: holdsNothingOfTree,
    // Not `pip install .`, which copies the code of one tree.
    install:
      /^(uv sync|poetry install|pipenv (install|sync)|\S*python[\d.]* -m venv|(\S*python[\d.]* -m |uv |\S*)pip3? install(?!.*(?<!-e|--editable) '?\.(\[|'|\s|$))|git clean --force --quiet (uv|poetry)\.lock)( [^;&|]*)?$/,
  },
  {
    installed: /(^|\/)(vendor(\/bundle)?|\.bundle)$/,
    main: /(^|\/)vendor(\/bundle)?$/,
    manifests: ["composer.json", "composer.lock", "Gemfile", "Gemfile.lock", "go.mod", "go.sum"],
    install: new RegExp(`^((composer|bundle) install|go mod vendor)${FLAGS}$`),
  },
];

/** The files that say which packages a project needs. Cargo and Maven fetch theirs as they build. */
export const MANIFESTS = [...ECOSYSTEMS.flatMap((each) => each.manifests), "Cargo.{toml,lock}", "pom.xml"];

/** People keep these out of git, and without them a checkout would use another Python, registry or set of rules. */
export const SETTINGS_FILE =
  /(^|\/)(\.(python-version|node-version|nvmrc|tool-versions|npmrc|yarnrc(\.yml)?)|\.?mise(\.local)?\.toml|go\.work(\.sum)?|Cargo\.lock|(AGENTS|CLAUDE|GEMINI)\.md)$/;

/** Those of them that hold no secret, and which somebody else's code gets too. */
export const VERSIONS_FILE =
  /(^|\/)(\.(python-version|node-version|nvmrc|tool-versions)|go\.work(\.sum)?|Cargo\.lock)$/;

/** The name of the project's own virtual environment, if it has one. */
export function findVenv(root: string): string | undefined {
  return [".venv", "venv"].find((name) => existsSync(join(root, name, "pyvenv.cfg")));
}

export function isManifest(path: string, names = MANIFESTS): boolean {
  return picomatch.isMatch(path, `**/{${names}}`, { dot: true });
}

const INSTALL_KEYS = /[dD]ependencies|^(overrides|resolutions|workspaces|pnpm|packageManager)$/;

/** The part of a manifest that decides what is installed. A new script or version needs no install. */
export function installedPart(path: string, text = ""): string {
  if (!/(^|\/)package\.json$/.test(path)) return normalize(text).trim();
  const entries = Object.entries(parse(normalize(text)) ?? {}).filter(([key]) => INSTALL_KEYS.test(key));
  return JSON.stringify(entries.sort());
}

/** Whether `path` is a manifest that asks for other packages in one tree than in the other. */
export function changesPackages(repo: GitContext, from: string, to: string, path: string): boolean {
  const asked = (tree: string): string => installedPart(path, readFile(repo, tree, path));
  return isManifest(path) && asked(from) !== asked(to);
}

const table = z.record(z.string(), z.string()).catch({});
const manifest = z
  .object({ version: z.string(), scripts: table, dependencies: table, devDependencies: table })
  .partial();
const lockfile = z.object({ packages: z.record(z.string(), z.object({ version: z.string().optional() })) });

const BUILDS = /gen|build|compile|tsc|patch|prepare|sync/i;
const INSTALLS_HOOKS = /^(husky|lefthook|simple-git-hooks)( install)?( \|\| true)?$/;

function manifestIn(folder: string): z.infer<typeof manifest> | undefined {
  return manifest.safeParse(readLoosely(join(folder, "package.json"))).data;
}

/** False after a pull, or a run, that added or upgraded a dependency which the person has yet to install. */
function hasCurrentPackages(folder: string): boolean {
  // Yarn's Plug'n'Play has no folder to look into.
  if (existsSync(join(folder, ".pnp.cjs"))) return true;
  const { dependencies, devDependencies } = manifestIn(folder) ?? {};
  const lock = join(folder, "package-lock.json");
  const locked = orUndefined(() => lockfile.parse(parse(readFileSync(lock, "utf8"))).packages);
  return Object.keys({ ...dependencies, ...devDependencies }).every((name) => {
    const path = join(folder, "node_modules", name);
    const [wanted, installed] = [locked?.[`node_modules/${name}`]?.version, manifestIn(path)?.version];
    return existsSync(path) && (!wanted || !installed || wanted === installed);
  });
}

/** A Python install may build beside the source, as it does a version file, or copy a folder's code into its own. */
function holdsNothingOfTree(root: string, folders: string[]): boolean {
  const files = folders.flatMap((folder) => [...stampsUnder(folder).keys()].map((part) => folder + part));
  const isCopy = (path: string): boolean =>
    path.endsWith("direct_url.json") && /"dir_info": *\{(?![^}]*true)/.test(readFileSync(path, "utf8"));
  const isHarmless = (path: string): boolean => ALWAYS.test(path) || SETTINGS_FILE.test(path);
  return untrackedPaths(root).every(isHarmless) && !files.some(isCopy);
}

/** The scripts by which an install builds something from the project's own files, as `prisma generate` does. */
function buildScripts(folder: string, install: string): string[] {
  const { postinstall = "", prepare = "" } = manifestIn(folder)?.scripts ?? {};
  if (install.includes("--ignore-scripts")) return [];
  const [builds, prepares] = [BUILDS.test(postinstall), prepare && !INSTALLS_HOOKS.test(prepare)];
  const names = compact([builds && "postinstall", prepares && "prepare"]);
  return names.map((name) => `${install.split(" ")[0]} run ${name}`);
}

const ALWAYS =
  /(^|\/)(node_modules|\.venv|__pycache__|\.(tox|nox|pytest_cache|mypy_cache|ruff_cache)|[^/]+\.egg-info)(\/|$)/;
const USUALLY =
  /(^|\/)(venv|vendor|target|obj|coverage|\.(gradle|cache|yarn|pnpm-store|idea|vscode|DS_Store))(\/|$)|\.(pyc|log)$/;

/** Installed packages and caches. They are nobody's work, even where no rule ignores them, unless they are a test's input. */
export function isToolOutput(path: string): boolean {
  return ALWAYS.test(path) && !/(^|\/)(fixtures?|__fixtures__|testdata)\/(?!.*__pycache__)/.test(path);
}

/** For a path that git ignores: whether it is of a kind that nobody would miss. */
export function isDisposable(path: string): boolean {
  return ALWAYS.test(path) || USUALLY.test(path);
}

// Also where no rule ignores them, as `node_modules/` does not ignore a link.
const USUAL_FOLDERS = ["node_modules", ".venv"];

/** The folders of packages in a work tree, from the paths that git ignores there. */
export function findInstalled(root: string, ignored: string[]): Map<Ecosystem, string[]> {
  // A virtual environment may ignore its own files, which are then listed one by one.
  const folders = ignored.map((path) => path.replace(/(?<=(^|\/)\.?venv)\/.*|\/$/, ""));
  const paths = unique([...folders, ...USUAL_FOLDERS]);
  const found = (ecosystem: Ecosystem): string[] =>
    paths.filter((path) => ecosystem.installed.test(path) && existsSync(join(root, path)));
  const installed = ECOSYSTEMS.map((ecosystem) => [ecosystem, found(ecosystem)] as const);
  return new Map(installed.filter(([, paths]) => paths.length > 0));
}
