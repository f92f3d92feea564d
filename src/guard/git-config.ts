import { join } from "node:path";
import { git } from "../git/git.ts";
import { SCHEME } from "./script.ts";

/** Variables that give git the settings in the guard's folder. The repo's and the user's config stay untouched. */
export function pushRewrites(folder: string, env: NodeJS.ProcessEnv): Record<string, string> {
  const file = join(folder, `${SCHEME}.config`);
  // Given again by value, so that they still hold for a process that outlives the folder.
  const rewrites = git(folder, ["config", "--file", file, "--null", "--get-regexp", `^url\\.${SCHEME}::`])
    .split("\0")
    .filter(Boolean)
    .map((entry) => entry.split("\n"))
    // Windows cannot hold an empty variable.
    .filter(([, value]) => value || process.platform !== "win32");
  const settings = [["include.path", file], ...rewrites];

  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  return Object.fromEntries([
    ["GIT_CONFIG_COUNT", String(first + settings.length)],
    ...settings.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${first + index}`, key],
      [`GIT_CONFIG_VALUE_${first + index}`, value],
    ]),
  ]);
}
