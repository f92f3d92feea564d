import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { configLine, type DetectedChecks, detectChecks } from "../checks/detect/detect.ts";
import { parseConfig, readConfigText } from "../config/project.ts";
import type { Config } from "../config/schema.ts";
import { knownServers } from "../mcp/known.ts";
import { unknownPattern } from "../patterns/load.ts";
import { patternFolders } from "../patterns/source.ts";
import { UserError } from "../platform/errors.ts";
import { readText } from "../platform/files.ts";
import { pathWithin } from "../platform/paths.ts";
import type { Language } from "../platform/templates.ts";
import { suggest } from "../platform/text.ts";
import { withSettings } from "./config-edit.ts";
import { type Plan, planSync } from "./plan.ts";

export interface InitChoices {
  /** What a relative `package` is relative to. */
  dir: string;
  lang?: Language;
  patterns?: string[];
  all?: boolean;
  mcp?: string[];
  devcontainer?: boolean;
  actions?: boolean;
  guard?: boolean;
  package?: string;
}

export interface InitPlan extends Plan {
  /** The patterns that are then installed. */
  patterns: string[];
  guard: Config["guard"];
  /** The config's `package`. */
  package?: string;
  /** Whether a workflow or a dev container has nothing to install agent-patterns from. */
  lacksPackage: boolean;
  /** Whether a workflow would leave every draft for a person. */
  holdsDrafts: boolean;
  /** Only for a first `init`: what went into the new config. */
  detected?: DetectedChecks;
}

/** Writes the choices into the config, and plans the pack from that, as every later `sync` will. */
export function planInit(root: string, choices: InitChoices): InitPlan {
  const known = [...patternFolders(root).keys()];
  const stray = choices.patterns?.find((name) => !known.includes(name));
  if (stray !== undefined) throw unknownPattern(stray, known);

  const detected = readConfigText(root) === undefined ? detectChecks(root) : undefined;
  const editConfig = (text: string): string => {
    const current = parseConfig(text).value;
    const patterns = choices.all ? [...current.patterns, ...patternFolders().keys()] : choices.patterns;
    return withSettings(detected ? withChecks(text, detected) : text, {
      language: choices.lang,
      patterns: patterns && [...new Set(patterns)],
      mcp: choices.mcp && { ...serverRoles(choices.mcp), ...current.mcp },
      devcontainer: choices.devcontainer,
      actions: choices.actions,
      guard: choices.guard ? "always" : undefined,
      package: choices.package === undefined ? undefined : packageSpec(root, choices.dir, choices.package),
    });
  };
  const { teams, ...plan } = planSync(root, { editConfig });
  const { actions, devcontainer, publish } = teams.config;
  return {
    ...plan,
    patterns: [...teams.catalog.keys()],
    guard: teams.config.guard,
    package: teams.config.package,
    lacksPackage: (actions || devcontainer) && !teams.config.package && !dependsOnUs(root),
    holdsDrafts: actions && publish !== "draft",
    detected,
  };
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

function serverRoles(names: string[]): Config["mcp"] {
  const known = knownServers();
  const entries = names.map((name) => {
    const roles = known.get(name.toLowerCase())?.roles;
    if (roles) return [name.toLowerCase(), roles];
    const message = `There is no well-known MCP server "${name}".`;
    throw new UserError({ code: "usage", message, hint: suggest(name, [...known.keys()]) });
  });
  return Object.fromEntries(entries);
}

/** A registry name is refused: `agent-patterns` is not ours on npm, so anybody could publish it. */
function packageSpec(root: string, dir: string, spec: string): string {
  if (/^(git\+[a-z]+:\/\/|git:\/\/|https?:\/\/|github:|git@)\S+$/.test(spec)) return spec;
  const file = resolve(dir, spec.replace(/^file:/, ""));
  if (/\.(tgz|tar\.gz)$/.test(file) && existsSync(file)) {
    const inRepo = pathWithin(root, file);
    return inRepo === undefined ? file : `./${inRepo}`;
  }
  throw new UserError({
    code: "usage",
    message: `--package ${spec} is neither an existing tarball nor a URL.`,
    hint: "Give a .tgz from `npm pack`, or a git URL such as git+https://…. The package is not on npm.",
  });
}
