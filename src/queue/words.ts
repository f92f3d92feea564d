// Apart from the schemas, so that `--help` and a launch can use these without loading them.

export const QUEUE_FILE = "review.jsonl";

export const ISSUE_ACTIONS = ["add_label", "set_type", "add_field", "add_assignee", "close_issue"] as const;
export const ACTIONS = [...ISSUE_ACTIONS, "open_draft_pr"] as const;

/** The workflow hands an issue labelled `agent:<pattern>` to that team. */
export const TEAM_LABEL = "agent:";

/** From least to most sure. */
export const CONFIDENCES = ["low", "medium", "high"] as const;

export const STATES = [
  "pending",
  /** Carried out by policy. No person has judged it. */
  "applied",
  /** A person had it carried out, or confirmed it afterwards. */
  "approved",
  "dismissed",
  /** A later proposal for the same branch or issue took its place. */
  "replaced",
  /** Its branch or issue changed before it was carried out. */
  "invalidated",
  "undone",
  /** Somebody took it back on GitHub. */
  "reverted",
] as const;

export type IssueAction = (typeof ISSUE_ACTIONS)[number];
export type Action = (typeof ACTIONS)[number];
export type Confidence = (typeof CONFIDENCES)[number];
export type State = (typeof STATES)[number];
