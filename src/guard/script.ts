import { quote } from "../platform/shell.ts";
import { fill, template } from "../platform/templates.ts";
import * as gh from "./gh-commands.ts";
import { RELAY_VARIABLE } from "./variables.ts";

// The guard's shell script: its layers, and gh's rules. `hooks.ts` joins them for a repo to commit.

/** The name of our remote helper's transport. */
export const SCHEME = "agent-patterns-guard";

export function layersScript(): string {
  return fill("guard/layers.sh", layersView());
}

/** A launch's gh, which hands what is allowed to the real one. It finds our CLI in `folder`. */
export function ghScript(ghAllow: readonly string[], folder: string, gh: string): string {
  const paths = `_root=${quote(folder)} _gh=${quote(gh)} PATH=${quote(`${folder}/bin`)}:$PATH`;
  const relayed = `[ -z "$${RELAY_VARIABLE}" ] || _gh=$_root/relayed-gh`;
  return `${paths}\n${relayed}\n. "$_root/guard.sh"\n${fill("guard/gh.sh", ghView(ghAllow))}\nguard_gh "$@"\n`;
}

export function layersView(): object {
  return { scheme: SCHEME, advice: quote(template("guard/advice.txt")) };
}

/** gh's rules as patterns for `case`, which are matched against a command's words, each with a space after it. */
export function ghView(allow: readonly string[]): object {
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
