import { readFileSync } from "node:fs";
import { join } from "node:path";
import { canHoldValue } from "../platform/environment.ts";
import { SCHEME } from "./script.ts";

/** Variables that give git the settings in the guard's folder. The repo's and the user's config stay untouched. */
export function pushRewrites(folder: string, env: NodeJS.ProcessEnv): Record<string, string> {
  const file = join(folder, `${SCHEME}.config`);
  // Given again by value, so that they still hold for a process that outlives the folder.
  const rewrites = [...readFileSync(join(folder, "rules"), "utf8").matchAll(/^(\w+) (.*)$/gm)]
    .map(([, key, prefix]) => [`url.${SCHEME}::${prefix}.${key}`, prefix])
    .filter(([, value = ""]) => canHoldValue(value));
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
