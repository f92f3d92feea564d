import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parseDocument } from "yaml";
import { configLine, type DetectedChecks, detectChecks } from "../../checks/detect/detect.ts";
import { flowYaml, yamlEntryRange, yamlText } from "../../platform/data-files.ts";
import { misuse } from "../../platform/errors.ts";
import { readText } from "../../platform/files.ts";
import { pathWithin } from "../../platform/paths.ts";
import { suggest } from "../../platform/spelling.ts";
import type { Language } from "../../platform/templates.ts";
import { savedLike, splice } from "../../platform/text.ts";
import type { Config } from "../../teams/config.ts";
import { knownServers } from "../../teams/mcp.ts";
import { folderNamed, patternFolders } from "../../teams/patterns/load.ts";
import { parseConfig, readConfigText, type Teams } from "../../teams/project.ts";
import type { Plan } from "./changeset.ts";
import { planSync } from "./plan.ts";

interface Choices extends Partial<Pick<Config, "patterns" | "devcontainer" | "actions" | "package">> {
  /** What a relative `package` is relative to. */
  dir: string;
  lang?: Language;
  all?: boolean;
  mcp?: string[];
  guard?: boolean;
}

export interface InitPlan extends Plan {
  teams: Teams;
  /** Whether a workflow or a dev container has nothing to install agent-patterns from. */
  lacksPackage: boolean;
  /** Only for a first `init`: what went into the new config. */
  detected?: DetectedChecks;
}

/** Writes the choices into the config, and plans the pack from that, as every later `sync` will. */
export function planInit(root: string, choices: Choices): InitPlan {
  const folders = patternFolders(root);
  for (const name of choices.patterns ?? []) folderNamed(folders, name);

  const detected = readConfigText(root) === undefined ? detectChecks(root) : undefined;
  const editConfig = (text: string): string => {
    const current = parseConfig(text).value;
    const patterns = choices.all ? [...current.patterns, ...patternFolders().keys()] : choices.patterns;
    return withSettings(detected ? withChecks(text, detected) : text, {
      language: choices.lang,
      patterns: patterns && [...new Set(patterns)],
      mcp: choices.mcp && { ...Object.fromEntries(choices.mcp.map(rolesEntry)), ...current.mcp },
      devcontainer: choices.devcontainer,
      actions: choices.actions,
      guard: choices.guard ? "always" : undefined,
      package: choices.package === undefined ? undefined : packageSpec(root, choices.dir, choices.package),
    });
  };
  const { teams, ...plan } = planSync(root, { editConfig });
  const { actions, devcontainer } = teams.config;
  const lacksPackage = (actions || devcontainer) && !teams.config.package && !dependsOnUs(root);
  return { ...plan, teams, detected, lacksPackage };
}

/** By a tarball or a URL, as the generated scripts require. A mere version would name the package on npm. */
function dependsOnUs(root: string): boolean {
  return /"agent-patterns": *"(file:|git|https?:|\.)/.test(readText(join(root, "package.json")) ?? "");
}

/** Puts each list in the place of the template's commented example. */
function withChecks(text: string, detected: DetectedChecks): string {
  return text.replace(/^# (verify|setup): .*/gm, (example, key: "verify" | "setup") => {
    if (detected[key].length === 0) return example;
    const line = configLine(key, detected[key]);
    return line.length > 80 ? `# prettier-ignore\n${line}` : line;
  });
}

function rolesEntry(name: string): [name: string, roles: string[]] {
  const roles = knownServers().get(name.toLowerCase())?.roles;
  if (roles) return [name.toLowerCase(), roles];
  throw misuse(`There is no well-known MCP server "${name}".`, suggest(name, [...knownServers().keys()]));
}

/** A registry name is refused: `agent-patterns` is not ours on npm, so anybody could publish it. */
function packageSpec(root: string, dir: string, spec: string): string {
  if (/^(git\+[a-z]+:\/\/|git:\/\/|https?:\/\/|github:|git@)\S+$/.test(spec)) return spec;
  const file = resolve(dir, spec.replace(/^file:/, ""));
  if (/\.(tgz|tar\.gz)$/.test(file) && existsSync(file)) {
    const inRepo = pathWithin(root, file);
    return inRepo === undefined ? file : `./${inRepo}`;
  }
  const hint = "Give a .tgz from `npm pack`, or a git URL such as git+https://…. The package is not on npm.";
  throw misuse(`--package ${spec} is neither an existing tarball nor a URL.`, hint);
}

/** The config with these keys set. It is the user's file, so every other line stays as it is. */
export function withSettings(saved: string, settings: Partial<Config>): string {
  const current = parseConfig(saved).value;
  const isNew = ([key, value]: [string, unknown]): boolean =>
    value !== undefined && !isDeepStrictEqual(current[key as keyof Config], value);
  const changed = Object.entries(settings).filter(isNew);
  if (changed.length === 0) return saved;
  return savedLike(saved, changed.reduce(withSetting, yamlText(saved)));
}

/** Where a line cannot simply be put in, as in a file that is one `{ mapping }`, the library lays it out anew. */
function withSetting(text: string, [key, value]: [string, unknown]): string {
  const edited = withKey(text, key, value);
  if (parseDocument(edited).errors.length === 0) return edited;
  const document = parseDocument(text);
  document.set(key, value);
  return document.toString({ lineWidth: 0 });
}

function withKey(text: string, key: string, value: unknown): string {
  const block = (): string[] =>
    Object.entries(Object(value)).map((pair) => `\n  ${pair.map(flowYaml).join(": ")}`);
  const isMapping = typeof value === "object" && !Array.isArray(value);
  const entry = `${key}:${isMapping ? block().join("") : ` ${flowYaml(value)}`}`;
  const range = yamlEntryRange(text, key);
  if (!range) return `${text.replace(/(?<=[^\n])$/, "\n")}\n${entry}\n`;
  const comments = text.slice(...range).match(/(?<=\s)#.*/g) ?? [];
  return splice(text, ...range, [...comments, entry].join("\n"));
}
