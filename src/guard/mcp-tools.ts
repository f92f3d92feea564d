export const REMOTE_WRITERS = [
  "push_files",
  "create_or_update_file",
  "delete_file",
  "create_branch",
  "merge_pull_request",
  "create_pull_request",
  "create_pull_request_with_copilot",
  "update_pull_request",
  "update_pull_request_branch",
  "pull_request_review_write",
];

/** A hook matcher for the MCP tools that write code to a remote. Copilot names them `<server>-<tool>`. */
export const REMOTE_WRITER_MATCHER = `(.*[-_/.])?(${REMOTE_WRITERS.join("|")})`;
