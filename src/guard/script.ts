import { HOME } from "../platform/paths.ts";
import { quote } from "../platform/shell.ts";
import { fill, template } from "../platform/templates.ts";
import * as gh from "./gh-commands.ts";
import { GUARD_VARIABLE, RELAY_VARIABLE } from "./variables.ts";

// The guard's shell script: the layers alone for a launch, and with the hook and gh's rules for a repo to commit.

/** The name of our remote helper's transport. */
export const SCHEME = "agent-patterns-guard";
export const HOOK_FILE = ".github/hooks/agent-patterns.json";
export const HOOK_SCRIPT = `${HOME}/guard.sh`;
// biome-ignore lint/suspicious/noTemplateCurlyInString: the shell expands it
export const HOOK_CACHE = "${XDG_CACHE_HOME:-$HOME/.cache}/agent-patterns/guard";

export function layersScript(): string {
  return fill("guard/layers.sh", layersView());
}

/** A launch's gh, which hands what is allowed to the real one. It finds our CLI in `folder`. */
export function ghScript(ghAllow: readonly string[], folder: string, gh: string): string {
  const paths = `_root=${quote(folder)} _gh=${quote(gh)} PATH=${quote(`${folder}/bin`)}:$PATH`;
  const relayed = `[ -z "$${RELAY_VARIABLE}" ] || _gh=$_root/relayed-gh`;
  return `${paths}\n${relayed}\n. "$_root/guard.sh"\n${fill("guard/gh.sh", ghView(ghAllow))}\nguard_gh "$@"\n`;
}

export function hookScript(ghAllow: readonly string[]): string {
  const writers = `\\%"toolName":"([^"]*[-_/.])?(${REMOTE_WRITERS.join("|")})"%`;
  const refusal = denial(template("guard/mcp-refusal.txt").trim());
  return fill("guard/hook.sh", {
    ...layersView(),
    ...ghView(ghAllow),
    hookFile: HOOK_FILE,
    cache: HOOK_CACHE,
    variable: GUARD_VARIABLE,
    exports: quote(`${fill("guard/exports.sh", layersView()).trimEnd()} `),
    denyWriters: quote(`${writers}s|.*|${refusal}|p`),
    setupFailure: quote(denial(template("guard/setup-failure.txt").trim())),
  });
}

/** A preToolUse hook's reply that refuses the call. */
export function denial(permissionDecisionReason: string): string {
  return JSON.stringify({ permissionDecision: "deny", permissionDecisionReason });
}

function layersView(): object {
  return { scheme: SCHEME, advice: quote(template("guard/advice.txt")) };
}

/** gh's rules as patterns for `case`, which are matched against a command's words, each with a space after it. */
function ghView(allow: readonly string[]): object {
  const exactly = (command: string): string => quote(`${command} `);
  const anyOf = (commands: string[]): string => commands.map((command) => `${exactly(command)}*`).join(" | ");
  const specsOf = (flags: string[]): string =>
    quote(flags.map((spec) => (spec.includes(",") ? spec : spec.replace(/=?$/, ",$&"))).join(" "));
  return {
    groups: gh.GROUPS.join(" | "),
    // No command's words lack the last space, so this matches none.
    configured: anyOf(allow.map((entry) => gh.allowedWords(entry).join(" "))) || "none",
    synonyms: [
      ...Object.entries(gh.GROUP_SYNONYMS).map(([word, meant]) => ({ word, meant })),
      ...Object.entries(gh.VERB_SYNONYMS).map(([word, meant]) => ({ word: `verb:${word}`, meant })),
    ],
    reads: Object.entries(gh.READS).map(([group, verbs]) =>
      anyOf(verbs.length === 0 ? [group] : verbs.map((verb) => `${group} ${verb}`)),
    ),
    conditional: Object.entries(gh.FLAG_RULES).map(([command, { flags, needs = "", never = [] }]) => ({
      pattern: anyOf([command]),
      specs: specsOf(flags),
      needs: quote(needs),
      never: quote(never.join(" ")),
    })),
    apiSpecs: specsOf(gh.API_FLAGS),
    mutation: quote(gh.MUTATION),
    ghRefusal: quote(fill("review/refused.txt", { command: "%s" })),
    noQueue: quote(template("guard/no-queue.txt")),
  };
}

export const REMOTE_WRITERS = [
  ...["push_files", "create_or_update_file", "delete_file", "create_branch", "merge_pull_request"],
  ...["create_pull_request", "create_pull_request_with_copilot", "update_pull_request"],
  ...["update_pull_request_branch", "pull_request_review_write"],
];

/** A hook matcher for the MCP tools that write code to a remote. Copilot names them `<server>-<tool>`. */
export const REMOTE_WRITER_MATCHER = `(.*[-_/.])?(${REMOTE_WRITERS.join("|")})`;
