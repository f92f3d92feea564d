// What gh may do under the guard. templates/guard/gh.sh is filled in from these tables.
import { quote } from "../platform/shell.ts";
import { valueFor } from "../platform/spelling.ts";
import { fill, template } from "../platform/templates.ts";
import { RELAY_VARIABLE } from "./variables.ts";

/** Commands that change nothing on GitHub, whatever their flags. An empty list of verbs means every use. */
const READS: Record<string, string[]> = {
  "agent-task": ["list", "view"],
  alias: ["list"],
  attestation: ["download", "trusted-root", "verify"],
  // Git calls git-credential to fetch from a private repo.
  auth: ["git-credential", "status", "token"],
  browse: [],
  cache: ["list"],
  codespace: ["list", "logs", "view"],
  completion: [],
  config: ["get", "list"],
  discussion: ["list", "view"],
  extension: ["list", "search"],
  gist: ["clone", "list", "view"],
  "gpg-key": ["list"],
  help: [],
  issue: ["list", "status", "view"],
  label: ["list"],
  licenses: [],
  org: ["list"],
  pr: ["checkout", "checks", "diff", "list", "status", "view"],
  project: ["field-list", "item-list", "list", "view"],
  release: ["download", "list", "verify", "verify-asset", "view"],
  repo: [
    ...["autolink list", "autolink view", "clone", "deploy-key list", "gitignore", "license"],
    ...["list", "read-dir", "read-file", "view"],
  ],
  ruleset: ["check", "list", "view"],
  run: ["download", "list", "view", "watch"],
  search: [],
  secret: ["list"],
  skill: ["list", "preview", "search"],
  "ssh-key": ["list"],
  status: [],
  variable: ["get", "list"],
  version: [],
  workflow: ["list", "view"],
};

/** gh's own first words. Any other is an alias or an extension, which may ignore `--help`. */
export const GROUPS = [...Object.keys(READS), "api"];

/** Each spec is `name` or `name,n`, and ends in `=` if the flag takes a value. */
export const CREATE_FLAGS = [
  ...["draft,d", "fill,f", "fill-first", "fill-verbose", "dry-run", "no-maintainer-edit"],
  ...["title,t=", "body,b=", "body-file,F=", "base,B=", "head,H="],
  ...["label,l=", "assignee,a=", "reviewer,r=", "milestone,m=", "project,p="],
];
const API_FLAGS = [
  ...["method,X=", "field,F=", "raw-field,f=", "input=", "header,H="],
  ...["jq,q=", "template,t=", "preview,p=", "hostname=", "cache="],
];
const BODY_FLAGS = ["body,b=", "body-file,F="];

interface FlagRule {
  /** Those that the rule reads, and those whose values could be mistaken for them. */
  flags: string[];
  /** The flag without which the command is refused. */
  needs?: string;
  /** The flags with which it is refused. */
  never?: string[];
}

const NEW_COMMENT = { flags: [...BODY_FLAGS, "attach="], never: ["edit-last", "delete-last"] };

/** Commands that are allowed in some forms. `pr create --draft` is queued, and never reaches gh. */
const FLAG_RULES: Record<string, FlagRule> = {
  "discussion comment": { flags: BODY_FLAGS, never: ["edit", "delete"] },
  "issue comment": NEW_COMMENT,
  "issue create": { flags: [] },
  "issue develop": { flags: ["list,l", "name,n=", "base,b=", "branch-repo=", "worktree="], needs: "list" },
  "pr comment": NEW_COMMENT,
  "pr create": { flags: CREATE_FLAGS, needs: "draft" },
  "pr review": {
    flags: [...BODY_FLAGS, "comment,c", "approve,a", "request-changes,r"],
    never: ["approve", "request-changes"],
  },
  "repo set-default": { flags: ["view,v"], needs: "view" },
  "skill publish": { flags: ["dry-run", "tag="], needs: "dry-run" },
};

const GROUP_SYNONYMS: Record<string, string> = {
  agent: "agent-task",
  agents: "agent-task",
  "agent-tasks": "agent-task",
  at: "attestation",
  cs: "codespace",
  ext: "extension",
  extensions: "extension",
  rs: "ruleset",
  skills: "skill",
};
const VERB_SYNONYMS = { co: "checkout", ls: "list", new: "create", show: "preview" };

/** The start of a GraphQL mutation, in a query whose line breaks have become spaces. Also valid for `grep -E`. */
const MUTATION = "(^|[^A-Za-z0-9_$])mutation[ \t,]*([A-Za-z0-9_]+[ \t,]*)?[({@]";

/** An entry of `gh.allow`, as the words that a command must start with. */
function allowedCommand(entry: string): string {
  const words = entry.replace(/^gh\s+/, "").split(/\s+/);
  return words.map((word, at) => valueFor(at === 0 ? GROUP_SYNONYMS : VERB_SYNONYMS, word) ?? word).join(" ");
}

/** A launch's gh, which hands what is allowed to the real one. It finds our CLI in `folder`. */
export function ghScript(ghAllow: readonly string[], folder: string, gh: string): string {
  const paths = `_root=${quote(folder)} _gh=${quote(gh)} PATH=${quote(`${folder}/bin`)}:$PATH`;
  const relayed = `[ -z "$${RELAY_VARIABLE}" ] || _gh=$_root/relayed-gh`;
  return `${paths}\n${relayed}\n. "$_root/guard.sh"\n${fill("guard/gh.sh", ghView(ghAllow))}\nguard_gh "$@"\n`;
}

/** gh's rules as patterns for `case`, which are matched against a command's words, each with a space after it. */
export function ghView(allow: readonly string[]): object {
  const exactly = (command: string): string => quote(`${command} `);
  const anyOf = (commands: string[]): string => commands.map((command) => `${exactly(command)}*`).join(" | ");
  const specsOf = (flags: string[]): string =>
    quote(flags.map((spec) => (spec.includes(",") ? spec : spec.replace(/=?$/, ",$&"))).join(" "));
  return {
    groups: GROUPS.join(" | "),
    // No command's words lack the last space, so this matches none.
    configured: anyOf(allow.map(allowedCommand)) || "none",
    synonyms: [
      ...Object.entries(GROUP_SYNONYMS).map(([word, meant]) => ({ word, meant })),
      ...Object.entries(VERB_SYNONYMS).map(([word, meant]) => ({ word: `verb:${word}`, meant })),
    ],
    reads: Object.entries(READS).map(([group, verbs]) =>
      anyOf(verbs.length === 0 ? [group] : verbs.map((verb) => `${group} ${verb}`)),
    ),
    conditional: Object.entries(FLAG_RULES).map(([command, { flags, needs = "", never = [] }]) => ({
      pattern: anyOf([command]),
      specs: specsOf(flags),
      needs: quote(needs),
      never: quote(never.join(" ")),
    })),
    apiSpecs: specsOf(API_FLAGS),
    mutation: quote(MUTATION),
    ghRefusal: quote(fill("review/refused.txt", { command: "%s" })),
    noQueue: quote(template("guard/no-queue.txt")),
  };
}
