import { lockWorkTree } from "../git/in-place.ts";
import type { Settings } from "../journal/events.ts";
import { type Catalog, type Pattern, teamActs, teamMayChange } from "../patterns/pattern.ts";
import type { Defer } from "../platform/cleanup.ts";
import { UserError } from "../platform/errors.ts";
import type { Runtime } from "./runtime.ts";

/**
 * The test that a team passes before it starts. One that changes things needs permission, and `sharedRoot`
 * to itself. That is absent for a worktree of the run's own.
 */
export function authorizer(
  { host, ui }: Runtime,
  { catalog, settings, sharedRoot }: { catalog: Catalog; settings: Settings; sharedRoot?: string },
  defer: Defer,
): (pattern: Pattern) => void {
  host.checkOptions?.(settings);
  let isLocked = false;
  return (pattern) => {
    // What a router chooses is tested when it is chosen: a debate needs no permission to edit.
    if (teamActs(catalog, pattern) && !ui.ask && !host.grantsTools(settings)) throw noPermission(pattern);
    if (isLocked || sharedRoot === undefined || !teamMayChange(catalog, pattern)) return;
    defer(lockWorkTree(sharedRoot));
    isLocked = true;
  };
}

function noPermission({ name }: Pattern): UserError {
  return new UserError({
    code: "no-permission",
    message: `${name} edits files or runs commands, and there is no terminal at which to ask for permission.`,
    hint: "Add --yolo, or grant single tools after the request: -- --allow-tool=write",
  });
}
