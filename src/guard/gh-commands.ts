// What gh may do under the guard. templates/guard/gh.sh is filled in from these tables.
import { valueFor } from "../platform/spelling.ts";

/** Commands that change nothing on GitHub, whatever their flags. An empty list of verbs means every use. */
export const READS: Record<string, string[]> = {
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
export const API_FLAGS = [
  ...["method,X=", "field,F=", "raw-field,f=", "input=", "header,H="],
  ...["jq,q=", "template,t=", "preview,p=", "hostname=", "cache="],
];
const BODY_FLAGS = ["body,b=", "body-file,F="];

export interface FlagRule {
  /** Those that the rule reads, and those whose values could be mistaken for them. */
  flags: string[];
  /** The flag without which the command is refused. */
  needs?: string;
  /** The flags with which it is refused. */
  never?: string[];
}

const NEW_COMMENT = { flags: [...BODY_FLAGS, "attach="], never: ["edit-last", "delete-last"] };

/** Commands that are allowed in some forms. `pr create --draft` is queued, and never reaches gh. */
export const FLAG_RULES: Record<string, FlagRule> = {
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

export const GROUP_SYNONYMS: Record<string, string> = {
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
export const VERB_SYNONYMS = { co: "checkout", ls: "list", new: "create", show: "preview" };

/** The start of a GraphQL mutation, in a query whose line breaks have become spaces. Also valid for `grep -E`. */
export const MUTATION = "(^|[^A-Za-z0-9_$])mutation[ \t,]*([A-Za-z0-9_]+[ \t,]*)?[({@]";

/** An entry of `gh.allow`, as the words that a command must start with. */
export function allowedWords(entry: string): string[] {
  const words = entry.replace(/^gh\s+/, "").split(/\s+/);
  return words.map((word, at) => valueFor(at === 0 ? GROUP_SYNONYMS : VERB_SYNONYMS, word) ?? word);
}
