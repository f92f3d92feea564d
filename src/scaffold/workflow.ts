import type { Config } from "../config/schema.ts";
import { OUTCOME_MARK } from "../platform/places.ts";
import { fill } from "../platform/templates.ts";

/** What `init --actions` adds to a repo, as text by path. */
export function workflowFiles({ package: spec }: Config): [path: string, text: string][] {
  const view = { package: spec && JSON.stringify(spec), mark: OUTCOME_MARK };
  return [
    [".github/workflows/agent-patterns.yml", fill("actions/workflow.yml", { ...view, shared: true })],
    [".github/workflows/agent-patterns-check.yml", fill("actions/check.yml", view)],
  ];
}
