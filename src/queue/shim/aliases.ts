import { homedir } from "node:os";
import { join } from "node:path";
import { parseDocument } from "yaml";
import * as z from "zod";
import { readText } from "../../platform/files.ts";

// gh reports a broken config itself. With no config, it has one alias.
const ghConfig = z
  .object({ aliases: z.record(z.string(), z.string()) })
  .catch({ aliases: { co: "pr checkout" } });
const WORD = /(?:[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+/gs;
const QUOTING = /\\(.)|"((?:[^"\\]|\\.)*)"|'([^']*)'/gs;

/** The user's gh aliases, from the folder that `gh help environment` names. */
export function readAliases(env: NodeJS.ProcessEnv): Record<string, string> {
  const folder =
    env.GH_CONFIG_DIR ||
    (env.XDG_CONFIG_HOME && join(env.XDG_CONFIG_HOME, "gh")) ||
    (env.AppData && join(env.AppData, "GitHub CLI")) ||
    join(homedir(), ".config", "gh");
  return ghConfig.parse(parseDocument(readText(join(folder, "config.yml")) ?? "").toJS()).aliases;
}

export function isShellAlias(args: string[], aliases: Record<string, string>): boolean {
  return aliasFor(args, aliases)?.[1].startsWith("!") ?? false;
}

function aliasFor(args: string[], aliases: Record<string, string>): [string, string] | undefined {
  return Object.entries(aliases).find(([name]) => name.split(" ").every((word, i) => args[i] === word));
}

/** The arguments as gh will see them. A shell alias stays: the gh that it calls is the shim again. */
export function expandAliases(args: string[], aliases: Record<string, string>): string[] {
  const found = aliasFor(args, aliases);
  if (!found || found[1].startsWith("!")) return args;

  const [name, expansion] = found;
  const given = args.slice(name.split(" ").length);
  const used = Math.max(0, ...[...expansion.matchAll(/\$(\d)/g)].map(([, place]) => Number(place)));
  const filled = expansion.replace(/\$(\d)/g, (whole, place) => given[place - 1] ?? whole);
  const words = (filled.match(WORD) ?? []).map((word) =>
    word.replace(
      QUOTING,
      (_, escaped, double, single) => escaped ?? single ?? double.replace(/\\(.)/gs, "$1"),
    ),
  );
  const { [name]: _, ...others } = aliases;
  return expandAliases([...words, ...given.slice(used)], others);
}
