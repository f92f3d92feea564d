import { join } from "node:path";
import { ownRecordsFolder, type Repo } from "../git/repo.ts";
import { brokenPatterns } from "../patterns/broken.ts";
import { specRoutes } from "../patterns/compile.ts";
import { catalogOf, readPatterns, unknownPattern } from "../patterns/load.ts";
import type { Catalog, Pattern, Role } from "../patterns/pattern.ts";
import { type PatternSource, patternFolders } from "../patterns/source.ts";
import { UserError } from "../platform/errors.ts";
import { readText } from "../platform/files.ts";
import { CONFIG_FILE } from "../platform/places.ts";
import { type Language, template } from "../platform/templates.ts";
import { asListed, valueFor } from "../platform/text.ts";
import { parseYaml, type YamlFile } from "../platform/yaml.ts";
import { checkNames, unknown, withLimits } from "./overrides.ts";
import { type Config, configSchema } from "./schema.ts";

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
  if (text !== undefined) return { repo, hasPack: true, ...load(repo.root, text, [], needed) };
  throw new UserError({
    code: "no-pack",
    message: `This repository has no agent teams yet (there is no ${CONFIG_FILE}).`,
    hint: needed?.length ? `Run \`agent-patterns init\`. ${OR_A_REQUEST}` : "Run `agent-patterns init`.",
  });
}

/** The repo as a run of this pattern sees it, whether or not it is installed. `language` is for a repo with no pack. */
export function projectFor(repo: Repo, pattern: string, language?: Language): Project {
  const text = readConfigText(repo.root);
  if (text !== undefined) return { repo, hasPack: true, ...loadUsableTeams(repo.root, text, [pattern]) };

  const teams = loadUsableTeams(repo.root, firstConfig(), [pattern]);

  const records = ownRecordsFolder(repo);
  const config = { ...teams.config, records, language: language ?? teams.config.language };
  return { ...teams, repo, config, hasPack: false, installed: new Set() };
}

/** What a first `init` starts from. */
export function firstConfig(): string {
  return template("config.yaml");
}

/** `also` names patterns to load although the config does not install them. */
export function loadTeams(root: string | undefined, configText: string, also: readonly string[] = []): Teams {
  return load(root, configText, also);
}

/** The same, less any broken pattern of the user's that `also` does not need. */
export function loadUsableTeams(
  root: string | undefined,
  configText: string,
  also: readonly string[],
): Teams {
  return load(root, configText, also, also);
}

function load(
  root: string | undefined,
  configText: string,
  also: readonly string[],
  needed?: readonly string[],
): Teams {
  const { value: written, refuse } = parseConfig(configText);
  const folders = patternFolders(root);
  const all = [...folders.keys()];
  const config = { ...written, patterns: written.patterns.map((name) => asListed(name, all)) };
  const missing = config.patterns.flatMap((name, index) =>
    unknown("pattern", name, all, ["patterns", index]),
  );
  if (missing.length > 0) throw refuse(missing);

  const own = all.filter((name) => folders.get(name)?.own);
  const found = needed ? [...brokenPatterns(folders, config.language)] : [];
  const broken = new Map(found.filter(([name]) => !needed?.includes(name)));
  const installed = readPatterns(
    folders,
    [...config.patterns, ...own].filter((name) => !broken.has(name)),
  );
  const others = readPatterns(
    folders,
    also.filter((name) => !installed.has(name)),
  );
  const read = new Map([...installed, ...others]);
  const namesAgainst = (sources: Map<string, PatternSource>): ReturnType<typeof checkNames> =>
    checkNames(
      config,
      [...sources.values()].map((source) => source.spec),
    );
  // A setting may outlive its pattern's installation. Only then is it worth reading the other patterns.
  // One that seems to refer to nothing may be meant for a broken pattern.
  const errors =
    broken.size === 0 && namesAgainst(read).length > 0 ? namesAgainst(readPatterns(folders, all)) : [];
  if (errors.length > 0) throw refuse(errors);
  const [only] = read.size === 1 ? read.values() : [];
  // The flow's own check would point into our template, which the person cannot fix.
  if (only && !only.own && specRoutes(only.spec)) {
    const message = `"${only.spec.name}" routes to other patterns, and none is installed.`;
    const fix = `Add one, as in \`agent-patterns init --patterns ${only.spec.name},planner_executor\`.`;
    throw refuse([{ path: ["patterns"], message, fix }]);
  }

  const sources = new Map(
    [...read].map(([name, source]) => [name, { ...source, spec: withLimits(source.spec, config) }]),
  );
  return { config, sources, catalog: catalogOf(sources), installed: new Set(installed.keys()), broken };
}

export function installedPattern({ repo, catalog, config, broken }: Project, name: string): Pattern {
  const pattern = catalog.get(name);
  if (pattern) return pattern;
  if (broken.has(name)) throw broken.get(name);
  const all = [...patternFolders(repo.root).keys()];
  if (!all.includes(name)) throw unknownPattern(name, all);
  throw new UserError({
    code: "not-installed",
    message: `The pattern "${name}" is not installed here.`,
    hint: `Run \`agent-patterns init --patterns ${[...config.patterns, name].join(",")}\`. ${OR_A_REQUEST}`,
  });
}

/** The config's word for one agent beats its word for a role, which beats the pattern's. */
export function modelOf(config: Pick<Config, "models">, role: Role): string | undefined {
  return valueFor(config.models, role.agent) ?? valueFor(config.models, role.name) ?? role.model;
}

export function toolsOf(config: Config, role: Role): string[] {
  const servers = Object.entries(config.mcp).filter(([, users]) =>
    [role.agent, role.name].some((name) => users.includes(asListed(name, users))),
  );
  return [...new Set([...role.tools, ...servers.map(([server]) => `${server}/*`)])];
}
