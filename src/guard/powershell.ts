// PowerShell cannot start a script named git, and no other stand-in passes every argument on: a git.cmd loses a
// ^ or a line break, and a git.ps1 or a function loses a `--`. So it keeps the real git, which obeys our settings.
import { join } from "node:path";
import { scriptShell } from "../platform/bash.ts";
import { withSlashes } from "../platform/paths.ts";
import { quoteForPowerShell } from "../platform/shell.ts";
import { fill, template } from "../platform/templates.ts";
import { GUARD_VARIABLE } from "./marker.ts";
import { denial, HOOK_SCRIPT, SCHEME } from "./script.ts";

const MAY_PUSH = /push|send-pack|dcommit|submit/i;

/** Under a launch, a command that may push gets our git too, which stops what the settings miss. */
export function withGuardedGit(command: string, folder: string, env: NodeJS.ProcessEnv): string | undefined {
  if (!MAY_PUSH.test(command)) return undefined;
  const ours = [scriptShell(env), withSlashes(join(folder, "git"))].map(quoteForPowerShell).join(" ");
  return `function git { & ${ours} @args }; ${command}`;
}

/** The committed hook, as one line. It reaches the committed script through git's aliases, which git runs in sh. */
export function powerShellHook(): string {
  const alias = (name: string, call: string): string =>
    `alias.${name}=!. "$AGENT_PATTERNS_SCRIPT" && ${call}`;
  const settings = [
    `url.${SCHEME}::.pushInsteadOf=`,
    alias(`remote-${SCHEME}`, "guard_refuse"),
    alias("guarded-gh", "guard_gh_from_alias"),
  ];
  // Not GIT_CONFIG_VALUE_n, since a variable cannot be empty on Windows.
  const parameters = quoteForPowerShell(settings.map((setting) => `'${setting}'`).join(" "));
  const script = fill("guard/hook.ps1", {
    variable: GUARD_VARIABLE,
    script: HOOK_SCRIPT,
    prefix: quoteForPowerShell(
      `$env:GIT_CONFIG_PARAMETERS = ${parameters}; function gh { git guarded-gh @args }; `,
    ),
    refusal: quoteForPowerShell(denial(template("guard/mcp-refusal.txt").trim())),
  });
  return script.trim().replaceAll("\n", "; ");
}
