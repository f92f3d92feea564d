import { join } from "node:path";
import { agentPath } from "../agents/agent-file.ts";
import { renderAgents } from "../agents/render.ts";
import type { Project } from "../config/project.ts";
import { type Pattern, patternsUnder, rolesUnder } from "../patterns/pattern.ts";
import { UserError } from "../platform/errors.ts";
import { readText } from "../platform/files.ts";
import { LOCK_FILE } from "../platform/places.ts";
import { agentText } from "./agent-text.ts";
import { parseLock } from "./lock.ts";

/** The team's agents that were generated from another pattern, prompt or config than today's. */
export function staleAgents(project: Project, pattern: Pattern): string[] {
  try {
    const { pieces } = parseLock(readText(join(project.repo.root, LOCK_FILE)) ?? "");
    const names = new Set([
      ...patternsUnder(project.catalog, pattern).map(({ name }) => name),
      ...rolesUnder(project.catalog, pattern).map(({ agent }) => agent),
    ]);
    return renderAgents(project, pattern)
      .filter(({ name }) => names.has(name))
      .filter((agent) => pieces[agentPath(agent.name)] !== agentText(agent))
      .map(({ name }) => name);
  } catch (error) {
    // What `sync` would refuse is for `sync` and `doctor` to report. The agent files still run.
    if (error instanceof UserError) return [];
    throw error;
  }
}
