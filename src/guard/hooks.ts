// The hooks that guard a plain `copilot`: in the repo's hook file, and in our agents' own files.

import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { HOME, withSlashes } from "../platform/paths.ts";
import { quote, quoteForPowerShell, scriptShell } from "../platform/shell.ts";
import { fill, type Language, template } from "../platform/templates.ts";
import { ghView } from "./gh-commands.ts";
import { layersView, SCHEME } from "./guard.ts";
import { GUARD_VARIABLE } from "./variables.ts";

export const HOOK_FILE = ".github/hooks/agent-patterns.json";
export const HOOK_SCRIPT = `${HOME}/guard.sh`;
// biome-ignore lint/suspicious/noTemplateCurlyInString: the shell expands it
const HOOK_CACHE = "${XDG_CACHE_HOME:-$HOME/.cache}/agent-patterns/guard";
export const POWERSHELL_SCRIPT = `${HOME}/guard.ps1`;
const UNLESS_LAUNCHED = `[ -z "$${GUARD_VARIABLE}" ] || exec cat >/dev/null`;

const REMOTE_WRITERS = [
  ...["push_files", "create_or_update_file", "delete_file", "create_branch", "merge_pull_request"],
  ...["create_pull_request", "create_pull_request_with_copilot", "update_pull_request"],
  ...["update_pull_request_branch", "pull_request_review_write"],
];

/** A hook matcher for the MCP tools that write code to a remote. Copilot names them `<server>-<tool>`. */
export const REMOTE_WRITER_MATCHER = `(.*[-_/.])?(${REMOTE_WRITERS.join("|")})`;

export const mcpRefusal = (): string => denial(template("guard/mcp-refusal.txt").trim());

/**
 * The hook that guards a plain `copilot`. Under a launch of ours it reads no file of the repo's, so it needs no trust.
 * Without its script it fails, and Copilot then refuses the call.
 */
export function guardHook(hasMcp = true): Readonly<Record<string, string>> {
  const script = `f=./${HOOK_SCRIPT}; [ -f $f ] || f="${HOOK_CACHE}/repos$PWD/guard.sh"`;
  return {
    type: "command",
    matcher: hasMcp ? `bash|powershell|${REMOTE_WRITER_MATCHER}` : "bash|powershell",
    bash: `${UNLESS_LAUNCHED}; ${script}; . "$f" && guard_hook "$f"`,
    // As text, since the default policy of Windows runs no script file.
    powershell: `if (-not $env:${GUARD_VARIABLE}) { iex (gc -Raw -ea Stop ${POWERSHELL_SCRIPT}) }`,
  };
}

/** What `init --guard` adds to a repo, as text by path. The scripts come first, since the hook needs them. */
export function guardFiles(ghAllow: readonly string[]): [path: string, text: string][] {
  const hooks = { version: 1, hooks: { preToolUse: [guardHook()] } };
  return [
    [HOOK_SCRIPT, hookScript(ghAllow)],
    [POWERSHELL_SCRIPT, powerShellScript()],
    [HOOK_FILE, `${JSON.stringify(hooks, null, 2)}\n`],
  ];
}

export function hookScript(ghAllow: readonly string[]): string {
  const writers = `\\%"toolName":"([^"]*[-_/.])?(${REMOTE_WRITERS.join("|")})"%`;
  return fill("guard/hook.sh", {
    ...layersView(),
    ...ghView(ghAllow),
    hookFile: HOOK_FILE,
    cache: HOOK_CACHE,
    variable: GUARD_VARIABLE,
    exports: quote(`${fill("guard/exports.sh", layersView()).trimEnd()} `),
    denyWriters: quote(`${writers}s|.*|${mcpRefusal()}|p`),
    setupFailure: quote(denial(template("guard/setup-failure.txt").trim())),
  });
}

/** A preToolUse hook's reply that refuses the call. */
export function denial(permissionDecisionReason: string): string {
  return JSON.stringify({ permissionDecision: "deny", permissionDecisionReason });
}

// The hooks in our agents' own files. They hold wherever such an agent runs, and touch no other use of Copilot.

export const LEAD_SCRIPT = `${HOME}/lead.sh`;

/** Long enough for a slow test suite on two trees. */
export const HOOK_TIMEOUT_SEC = 3600;

const REACHES = ["shell", "mcp", false] as const;
type Reach = (typeof REACHES)[number];

/** `lead` is its pattern, and `reach` what it could push with. Under a launch of ours they do nothing, since its plugin has the same. */
export function agentHooks(lead: string | undefined, reach: Reach): Record<string, object[]> | undefined {
  const guard = reach ? [guardHook(reach === "mcp")] : [];
  if (lead === undefined) return reach ? { preToolUse: guard } : undefined;
  // One for every event, so that YAML writes it once. Only tools have a name to match.
  const bash = `${UNLESS_LAUNCHED}; sh ${LEAD_SCRIPT} ${quote(lead)} $PPID`;
  const hook = { type: "command", matcher: "task|write_agent", bash, timeoutSec: HOOK_TIMEOUT_SEC };
  return { sessionStart: [hook], preToolUse: [...guard, hook], agentStop: [hook], sessionEnd: [hook] };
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
  const areOurs = (reach: Reach): boolean =>
    [undefined, String(rest.name)].some((lead) => isDeepStrictEqual(hooks, agentHooks(lead, reach)));
  return REACHES.some(areOurs) ? rest : { ...rest, hooks };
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

/** It reaches the committed script through git's aliases, which git runs in sh. */
function powerShellScript(): string {
  const alias = (name: string, call: string): string =>
    `alias.${name}=!. "$AGENT_PATTERNS_SCRIPT" && ${call}`;
  const settings = [
    `url.${SCHEME}::.pushInsteadOf=`,
    alias(`remote-${SCHEME}`, "guard_refuse"),
    alias("guarded-gh", "guard_gh_from_alias"),
  ];
  // Not GIT_CONFIG_VALUE_n, since a variable cannot be empty on Windows.
  const parameters = quoteForPowerShell(settings.map((setting) => `'${setting}'`).join(" "));
  const prefix = `$env:GIT_CONFIG_PARAMETERS = ${parameters}; function gh { git guarded-gh @args }; `;
  const quoted = { prefix: quoteForPowerShell(prefix), refusal: quoteForPowerShell(mcpRefusal()) };
  return fill("guard/hook.ps1", { script: HOOK_SCRIPT, ...quoted });
}
