import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { readLoosely } from "../../platform/jsonc.ts";
import { withSlashes } from "../../platform/paths.ts";
import { SETTINGS_FILES } from "./settings.ts";

const HOOKS_FOLDER = ".github/hooks";

// Copilot drops what it cannot read, and reports that itself.
const optionalText = z.string().optional().catch(undefined);
const entry = z.looseObject({
  matcher: optionalText,
  bash: optionalText,
  powershell: optionalText,
  command: optionalText,
  exec: optionalText,
  args: z.array(z.string()).optional().catch(undefined),
  cwd: optionalText,
  env: z.record(z.string(), z.unknown()).optional().catch(undefined),
});
const hooksFile = z
  .object({ disableAllHooks: z.unknown().optional(), hooks: z.record(z.string(), z.unknown()) })
  .catch({ hooks: {} });
const list = z.array(z.unknown()).catch([]);

export interface RepoHook {
  /** From the repo's root. */
  file: string;
  event: string;
  entry: z.infer<typeof entry>;
}

/** Every hook that Copilot loads from the repo. Under ACP it runs them without asking about the folder. */
export function repoHooks(root: string): RepoHook[] {
  return [...filesUnder(root, HOOKS_FOLDER), ...SETTINGS_FILES].flatMap((file) => {
    const { disableAllHooks, hooks } = hooksFile.parse(readLoosely(join(root, file), file));
    if (disableAllHooks === true) return [];
    return Object.entries(hooks).flatMap(([event, entries]) =>
      entriesOf(entries).map((found) => ({ file, event, entry: found })),
    );
  });
}

function filesUnder(root: string, folder: string): string[] {
  const path = join(root, folder);
  if (!existsSync(path) || !statSync(path).isDirectory()) return [];
  return readdirSync(path, { recursive: true, encoding: "utf8" })
    .filter(
      (name) => name.endsWith(".json") && statSync(join(path, name), { throwIfNoEntry: false })?.isFile(),
    )
    .map((name) => `${folder}/${withSlashes(name)}`)
    .sort();
}

/** Claude Code's format groups its hooks under a matcher. */
function entriesOf(entries: unknown, matcher?: string): RepoHook["entry"][] {
  return list.parse(entries).flatMap((item) => {
    const { data } = entry.safeParse(item);
    if (!data) return [];
    if (Array.isArray(data.hooks)) return entriesOf(data.hooks, data.matcher);
    return [matcher ? { matcher, ...data } : data];
  });
}
