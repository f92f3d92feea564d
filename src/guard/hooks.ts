// The hooks that guard a plain `copilot`: in the repo's hook file, and in our agents' own files.

import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { HOME, withSlashes } from "../platform/paths.ts";
import { quote, quoteForPowerShell, scriptShell } from "../platform/shell.ts";
import { fill, type Language, template } from "../platform/templates.ts";
import {
  denial,
  HOOK_CACHE,
  HOOK_FILE,
  HOOK_SCRIPT,
  hookScript,
  REMOTE_WRITER_MATCHER,
  SCHEME,
} from "./script.ts";
import { GUARD_VARIABLE } from "./variables.ts";

/** The hook that guards a plain `copilot`. Under a launch of ours it reads no file of the repo's, so it needs no trust. */
export function guardHook(): Readonly<Record<string, string>> {
  const bash = [
    `[ -z "$${GUARD_VARIABLE}" ] || exec cat >/dev/null`,
    `for f in ./${HOOK_SCRIPT} "${HOOK_CACHE}/repos$PWD/guard.sh"`,
    `do if [ -f "$f" ]; then . "$f" && guard_hook "$f"; exit; fi`,
    "done",
    "cat >/dev/null",
    `echo ${quote(denial(template("guard/script-missing.txt").trim()))}`,
  ].join("; ");
  const matcher = `bash|powershell|${REMOTE_WRITER_MATCHER}`;
  return { type: "command", matcher, bash, powershell: powerShellHook() };
}

/** What `init --guard` adds to a repo, as text by path. The script comes first, since the hook needs it. */
export function guardFiles(ghAllow: readonly string[]): [path: string, text: string][] {
  const hooks = { version: 1, hooks: { preToolUse: [guardHook()] } };
  return [
    [HOOK_SCRIPT, hookScript(ghAllow)],
    [HOOK_FILE, `${JSON.stringify(hooks, null, 2)}\n`],
  ];
}

// The hooks in our agents' own files. They hold wherever such an agent runs, and touch no other use of Copilot.

export const LEAD_SCRIPT = `${HOME}/lead.sh`;

/** Long enough for a slow test suite on two trees. */
export const HOOK_TIMEOUT_SEC = 3600;

type Hooks = Record<string, object[]>;

export function roleHooks(): Hooks {
  return { preToolUse: [guardHook()] };
}

/** Under a launch of ours they do nothing, since its plugin has the same hooks. */
export function leadHooks(pattern: string): Hooks {
  const hook = (event: string, matcher?: string): object => ({
    type: "command",
    ...(matcher && { matcher }),
    bash: `[ -z "$${GUARD_VARIABLE}" ] || exec cat >/dev/null; sh ${LEAD_SCRIPT} ${quote(pattern)} ${event} $PPID`,
    timeoutSec: HOOK_TIMEOUT_SEC,
  });
  return {
    sessionStart: [hook("start")],
    preToolUse: [guardHook(), hook("call", "task|write_agent")],
    agentStop: [hook("stop")],
    sessionEnd: [hook("end")],
  };
}

/** A lead may call only `safe` agents. `judges` are told when there is no evidence. */
export function leadScript(language: Language, safe: readonly string[], judges: readonly string[]): string {
  const anyOf = (agents: readonly string[]): string =>
    agents.map((agent) => `*${quote(`"agent_type":"${agent}"`)}*`).join(" | \\\n    ") || "''";
  const say = (name: string, view = {}): string => fill(`${language}/${name}.md`, view).trim();
  const noEvidence = JSON.stringify(`${say("facts", { none: { notInstalled: true } })}\n\n`).slice(1, -1);
  const forSed = noEvidence.replace(/[\\&|]/g, "\\$&");
  return fill("guard/lead.sh", {
    hookFile: HOOK_FILE,
    refusal: quote(denial(say("unguarded-agent"))),
    safe: anyOf(safe),
    judges: anyOf(judges),
    addNote: quote(`s/"toolArgs":[{]/"modifiedArgs":{/; s|[{,]"prompt":"|&${forSed}|`),
  });
}

/** An agent's frontmatter without our hooks, which need no trust and which a launch has no use for. */
export function withoutOwnHooks({ hooks, ...rest }: Record<string, unknown>): Record<string, unknown> {
  const isOurs = [roleHooks(), leadHooks(String(rest.name))].some((ours) => isDeepStrictEqual(hooks, ours));
  return hooks === undefined || isOurs ? rest : { ...rest, hooks };
}

// PowerShell cannot start a script named git, and no other stand-in passes every argument on: a git.cmd loses a
// ^ or a line break, and a git.ps1 or a function loses a `--`. So it keeps the real git, which obeys our settings.

const MAY_PUSH = /push|send-pack|dcommit|submit/i;

/** The hook of a launch. A command that may push gets our git too, which stops what the settings miss. */
export function guardPowerShell(payload: unknown): object | undefined {
  const [{ toolArgs }, folder] = [Object(payload), process.env[GUARD_VARIABLE]];
  if (!folder || typeof toolArgs?.command !== "string" || !MAY_PUSH.test(toolArgs.command)) return undefined;
  const ours = [scriptShell(process.env), withSlashes(join(folder, "git"))].map(quoteForPowerShell).join(" ");
  return { modifiedArgs: { ...toolArgs, command: `function git { & ${ours} @args }; ${toolArgs.command}` } };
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
