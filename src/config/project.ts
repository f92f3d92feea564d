import { join } from "node:path";
import type { Repo } from "../git/repo.ts";
import { specRoutes } from "../patterns/compile.ts";
import { catalogOf, readPatterns, unknownPattern } from "../patterns/load.ts";
import type { Catalog, Pattern, Role } from "../patterns/pattern.ts";
import { type PatternSource, patternFolders } from "../patterns/source.ts";
import { UserError } from "../platform/errors.ts";
import { readText } from "../platform/files.ts";
import { CONFIG_FILE } from "../platform/places.ts";
import { parseYaml, type YamlFile } from "../platform/yaml.ts";
import { checkNames, unknown, withLimits } from "./overrides.ts";
import { type Config, configSchema } from "./schema.ts";

/** A config, and the patterns that it installs. */
export interface Teams {
  config: Config;
  sources: ReadonlyMap<string, PatternSource>;
  catalog: Catalog;
}

export interface Project extends Teams {
  repo: Repo;
}

export function readConfigText(root: string): string | undefined {
  return readText(join(root, CONFIG_FILE), CONFIG_FILE);
}

export function parseConfig(text: string): YamlFile<Config> {
  // A key whose entries are all commented out holds null, and means the same as no key.
  return parseYaml(CONFIG_FILE, text, configSchema, { dropNulls: true });
}

/** The repo's config and patterns. A repo where `init` has not run is refused. */
export function openProject(repo: Repo): Project {
  const text = readConfigText(repo.root);
  if (text !== undefined) return { repo, ...loadTeams(repo.root, text) };
  throw new UserError({
    code: "no-pack",
    message: `This repository has no agent teams yet (there is no ${CONFIG_FILE}).`,
    hint: "Run `agent-patterns init`.",
  });
}

/** `also` names patterns to load although the config does not install them. */
export function loadTeams(root: string | undefined, configText: string, also: readonly string[] = []): Teams {
  const { value: config, refuse } = parseConfig(configText);
  const folders = patternFolders(root);
  const all = [...folders.keys()];
  const missing = config.patterns.flatMap((name, index) =>
    unknown("pattern", name, all, ["patterns", index]),
  );
  if (missing.length > 0) throw refuse(missing);

  const own = all.filter((name) => folders.get(name)?.own);
  const read = readPatterns(folders, [...config.patterns, ...own, ...also]);
  const namesAgainst = (sources: Map<string, PatternSource>): ReturnType<typeof checkNames> =>
    checkNames(
      config,
      [...sources.values()].map((source) => source.spec),
    );
  // A setting may outlive its pattern's installation. Only then is it worth reading the other patterns.
  const errors = namesAgainst(read).length > 0 ? namesAgainst(readPatterns(folders, all)) : [];
  if (errors.length > 0) throw refuse(errors);
  const [only] = read.size === 1 ? read.values() : [];
  // The flow's own check would point into our template, which the person cannot mend.
  if (only && !only.own && specRoutes(only.spec)) {
    const message = `"${only.spec.name}" routes to other patterns, and none is installed.`;
    const fix = `Add one, as in \`agent-patterns init --patterns ${only.spec.name},planner_executor\`.`;
    throw refuse([{ path: ["patterns"], message, fix }]);
  }

  const sources = new Map(
    [...read].map(([name, source]) => [name, { ...source, spec: withLimits(source.spec, config) }]),
  );
  return { config, sources, catalog: catalogOf(sources) };
}

export function installedPattern({ repo, catalog, config }: Project, name: string): Pattern {
  const pattern = catalog.get(name);
  if (pattern) return pattern;
  const all = [...patternFolders(repo.root).keys()];
  if (!all.includes(name)) throw unknownPattern(name, all);
  throw new UserError({
    code: "not-installed",
    message: `The pattern "${name}" is not installed here.`,
    hint: `Run \`agent-patterns init --patterns ${[...config.patterns, name].join(",")}\`.`,
  });
}

/** The config's word for one agent beats its word for a role, which beats the pattern's. */
export function modelOf(config: Config, role: Role): string | undefined {
  const models = new Map(Object.entries(config.models));
  return models.get(role.agent) ?? models.get(role.name) ?? role.model;
}

export function toolsOf(config: Config, role: Role): string[] {
  const servers = Object.entries(config.mcp).filter(
    ([, users]) => users.includes(role.agent) || users.includes(role.name),
  );
  return [...new Set([...role.tools, ...servers.map(([server]) => `${server}/*`)])];
}
