import { join } from "node:path";
import * as z from "zod";
import { UserError } from "../../platform/errors.ts";
import { readLoosely } from "../../platform/jsonc.ts";
import { isInside } from "../../platform/paths.ts";
import { copilotHome } from "./executable.ts";

// Copilot also obeys Claude Code's files. In the person's own settings, the key spares a plugin's hooks.
export const SETTINGS_FILES = [".github/copilot", ".claude"].flatMap((folder) => [
  `${folder}/settings.json`,
  `${folder}/settings.local.json`,
]);
const hooksOff = z.object({ disableAllHooks: z.literal(true) });

/** Without hooks, MCP tools could write to the remote and a failed model call would look like an answer. */
export function requireHooks(root: string): void {
  const file = SETTINGS_FILES.find((path) => hooksOff.safeParse(readLoosely(join(root, path), path)).success);
  if (!file) return;
  throw new UserError({
    code: "hooks-disabled",
    message: `${file} sets disableAllHooks, which would turn part of the guard off.`,
    hint: "Remove that setting.",
  });
}

const trusted = z.object({ trustedFolders: z.array(z.string()) }).catch({ trustedFolders: [] });

/** Whether the person has told Copilot to trust this folder, or one above it. */
export function isTrustedFolder(root: string): boolean {
  const { trustedFolders } = trusted.parse(readLoosely(join(copilotHome(), "config.json")));
  return trustedFolders.some((folder) => isInside(folder, root));
}
