import { quote } from "../platform/shell.ts";
import { template } from "../platform/templates.ts";
import { GUARD_VARIABLE } from "./marker.ts";
import { REMOTE_WRITER_MATCHER } from "./mcp-tools.ts";
import { powerShellHook } from "./powershell.ts";
import { denial, HOOK_CACHE, HOOK_FILE, HOOK_SCRIPT, hookScript } from "./script.ts";

// Every agent's file holds it, and each launch compares them all.
let hook: Readonly<Record<string, string>> | undefined;

/** The hook that guards a plain `copilot`. Under a launch of ours it reads no file of the repo's, so it needs no trust. */
export function guardHook(): Readonly<Record<string, string>> {
  if (hook) return hook;
  const bash = [
    `[ -z "$${GUARD_VARIABLE}" ] || exec cat >/dev/null`,
    `for f in ./${HOOK_SCRIPT} "${HOOK_CACHE}/repos$PWD/guard.sh"`,
    `do if [ -f "$f" ]; then . "$f" && guard_hook "$f"; exit; fi`,
    "done",
    "cat >/dev/null",
    `echo ${quote(denial(template("guard/script-missing.txt").trim()))}`,
  ].join("; ");
  hook = {
    type: "command",
    matcher: `bash|powershell|${REMOTE_WRITER_MATCHER}`,
    bash,
    powershell: powerShellHook(),
  };
  return hook;
}

/** What `init --guard` adds to a repo, as text by path. The script comes first, since the hook needs it. */
export function guardFiles(ghAllow: readonly string[]): [path: string, text: string][] {
  const hooks = { version: 1, hooks: { preToolUse: [guardHook()] } };
  return [
    [HOOK_SCRIPT, hookScript(ghAllow)],
    [HOOK_FILE, `${JSON.stringify(hooks, null, 2)}\n`],
  ];
}
