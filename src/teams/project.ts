import { join } from "node:path";
import { ownRecordsFolder, type Repo } from "../git/git.ts";
import { without } from "../platform/collections.ts";
import { parseYaml, type YamlFile } from "../platform/data-files.ts";
import { UserError } from "../platform/errors.ts";
import { readText } from "../platform/files.ts";
import { CONFIG_FILE } from "../platform/paths.ts";
import { mistake, unknownName } from "../platform/schema.ts";
import { asListed } from "../platform/spelling.ts";
import { type Language, template } from "../platform/templates.ts";
import { joinParts } from "../platform/text.ts";
import { type Config, configSchema } from "./config.ts";
import { checkNames, withLimits } from "./overrides.ts";
import { specRoutes } from "./patterns/compile.ts";
import type { PatternSource } from "./patterns/load.ts";
import { brokenPatterns, buildCatalog, folderNamed, patternFolders, readPatterns } from "./patterns/load.ts";
import type { Catalog, Pattern } from "./patterns/pattern.ts";

/** A config, and the patterns that it installs. */
export interface Teams {
  config: Config;
  sources: ReadonlyMap<string, PatternSource>;
  catalog: Catalog;
  /** The patterns that the pack has agent files for. The catalog may hold more. */
  installed: ReadonlySet<string>;
  /** The user's own patterns that were left out, each with its mistake. */
  broken: ReadonlyMap<string, UserError>;
}

export interface Project extends Teams {
  repo: Repo;
  /** False where `init` has not run, and the config is made of defaults. */
  hasPack: boolean;
}

type Names = readonly string[];

const OR_A_REQUEST = "With a request, `run` takes any built-in pattern without that.";

export function readConfigText(root: string): string | undefined {
  return readText(join(root, CONFIG_FILE), CONFIG_FILE);
}

export function parseConfig(text: string): YamlFile<Config> {
  // A key whose entries are all commented out holds null, and means the same as no key.
  return parseYaml(CONFIG_FILE, text, configSchema, { dropNulls: true });
}

/**
 * The repo's config and patterns. A repo where `init` has not run is refused. With `needed`, a mistake in
 * any other pattern only leaves that pattern out.
 */
export function openProject(repo: Repo, needed?: readonly string[]): Project {
  const text = readConfigText(repo.root);
  if (text !== undefined) return { repo, hasPack: true, ...loadTeams(repo.root, text, [], needed) };
  const hint = joinParts(["Run `agent-patterns init`.", needed?.length && OR_A_REQUEST], " ");
  const message = `This repository has no agent teams yet (there is no ${CONFIG_FILE}).`;
  throw new UserError("no-pack", message, hint);
}

/** The repo as a run of this pattern sees it, whether or not it is installed. `language` is for a repo with no pack. */
export function projectFor(repo: Repo, pattern: string, language?: Language): Project {
  const text = readConfigText(repo.root);
  const teams = loadTeams(repo.root, text ?? firstConfig(), [pattern], [pattern]);
  if (text !== undefined) return { ...teams, repo, hasPack: true };
  const records = ownRecordsFolder(repo);
  const config = { ...teams.config, records, language: language ?? teams.config.language };
  return { ...teams, repo, config, hasPack: false, installed: new Set() };
}

/** What a first `init` starts from. */
export function firstConfig(): string {
  return template("config.yaml");
}

/**
 * `also` names patterns to load although the config does not install them. With `needed`, a broken pattern of the
 * user's that is not among those is left out.
 */
export function loadTeams(root: string | undefined, text: string, also: Names = [], needed?: Names): Teams {
  const { value: written, refuse } = parseConfig(text);
  const folders = patternFolders(root);
  const all = [...folders.keys()];
  const config = { ...written, patterns: written.patterns.map((name) => asListed(name, all)) };
  const missing = config.patterns.flatMap((name, at) => unknownName("pattern", name, all, ["patterns", at]));
  if (missing.length > 0) throw refuse(missing);

  const own = all.filter((name) => folders.get(name)?.own);
  const found = needed ? [...brokenPatterns(folders, config.language)] : [];
  const broken = new Map(found.filter(([name]) => !needed?.includes(name)));
  const usable = [...config.patterns, ...own].filter((name) => !broken.has(name));
  const installed = readPatterns(folders, usable);
  const read = new Map([...installed, ...readPatterns(folders, without(also, [...installed.keys()]))]);
  // A setting may outlive its pattern's installation. Only then is it worth reading the other patterns.
  // One that seems to refer to nothing may be meant for a broken pattern.
  const hasStrays = broken.size === 0 && checkNames(config, read).length > 0;
  const errors = hasStrays ? checkNames(config, readPatterns(folders, all)) : [];
  if (errors.length > 0) throw refuse(errors);
  const [only] = read.size === 1 ? read.values() : [];
  // The flow's own check would point into our template, which the person cannot fix.
  if (only && !only.own && specRoutes(only.spec)) {
    const message = `"${only.spec.name}" routes to other patterns, and none is installed.`;
    const fix = `Add one, as in \`agent-patterns init --patterns ${only.spec.name},planner_executor\`.`;
    throw refuse(mistake(["patterns"], message, fix));
  }

  for (const source of read.values()) source.spec = withLimits(source.spec, config);
  return { config, sources: read, catalog: buildCatalog(read), installed: new Set(installed.keys()), broken };
}

export function installedPattern({ repo, catalog, config, broken }: Project, name: string): Pattern {
  const pattern = catalog.get(name);
  if (pattern) return pattern;
  if (broken.has(name)) throw broken.get(name);
  folderNamed(patternFolders(repo.root), name);
  const hint = `Run \`agent-patterns init --patterns ${[...config.patterns, name]}\`. ${OR_A_REQUEST}`;
  throw new UserError("not-installed", `The pattern "${name}" is not installed here.`, hint);
}

/** Triage and review need no pack. Without one, the defaults hold. */
export function loadConfig({ root }: Repo): Config {
  return parseConfig(readConfigText(root) ?? "").value;
}
