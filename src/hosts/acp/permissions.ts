import type { PermissionOptionKind, RequestPermissionRequest } from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { Permission, PermissionRequest } from "../../engine/agent.ts";
import { isInside } from "../../platform/paths.ts";
import { abridge } from "../../platform/text.ts";

const details = z
  .object({ command: z.string(), diff: z.string(), url: z.string(), path: z.string() })
  .partial();

const OPTION_KINDS: Record<Permission, PermissionOptionKind> = {
  yes: "allow_once",
  always: "allow_always",
  no: "reject_once",
};

export function permissionRequestOf({ toolCall }: RequestPermissionRequest): PermissionRequest {
  const { command, diff, url, path } = details.safeParse(toolCall.rawInput).data ?? {};
  // A command is shown whole, because all of it would run.
  const detail =
    command ?? url ?? abridge(diff?.trim() ?? path ?? JSON.stringify(toolCall.rawInput ?? {}), 3000);
  return { title: toolCall.title ?? "", detail };
}

/** Under ACP, Copilot asks about a folder even if `--add-dir` names it. */
export function readsOnlyIn({ toolCall }: RequestPermissionRequest, folder: string | undefined): boolean {
  const paths = (toolCall.locations ?? []).map(({ path }) => path);
  if (folder === undefined || toolCall.kind !== "read" || paths.length === 0) return false;
  return paths.every((path) => isInside(folder, path));
}

export function optionFor({ options }: RequestPermissionRequest, permission: Permission): string | undefined {
  const ofKind = (wanted: Permission): string | undefined =>
    options.find(({ kind }) => kind === OPTION_KINDS[wanted])?.optionId;
  return ofKind(permission) ?? (permission === "always" ? ofKind("yes") : undefined);
}
