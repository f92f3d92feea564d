import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../platform/errors.ts";
import { readText } from "../platform/files.ts";
import { AGENTS_FOLDER } from "../platform/paths.ts";
import { type AgentFile, agentId, agentPath, agentsIn, parseAgent } from "../teams/agents/agent-file.ts";
import { grantsChange } from "../teams/agents/tools.ts";
import { canAct, type Pattern, RUNNER } from "../teams/patterns/pattern.ts";
import type { Project } from "../teams/project.ts";
import { copilotHome } from "./settings.ts";

// Given an agent that it cannot load, Copilot's UI carries on as the default agent with every tool.

type Member = { agent: string; mayChange: boolean };

/** The agents of the pattern's leads and roles. */
export function teamMembers(pattern: Pattern): Member[] {
  const leads = pattern.patterns.map(({ name }) => ({ agent: name, mayChange: false }));
  const roles = pattern.allRoles.map((role) => ({ agent: role.agent, mayChange: canAct(role) }));
  return [...leads, ...roles];
}

/** The files of the pattern's leads and roles. Refuses unless each will load, with the powers it should have. */
export function loadTeamFiles({ repo }: Project, pattern: Pattern): AgentFile[] {
  // Only a lead calls the runner, so a run with a request does without its file.
  const hasRunner = existsSync(join(repo.root, agentPath(RUNNER.agent)));
  const runner = hasRunner ? [{ agent: RUNNER.agent, mayChange: true }] : [];
  return [...teamMembers(pattern), ...runner].map((member) => loadAgentFile(repo.root, member));
}

export function loadAgentFile(root: string, { agent, mayChange }: Member): AgentFile {
  const file = agentPath(agent);
  const refuse = (fault: string, hint: string): UserError =>
    new UserError("invalid-agent", `${file} ${fault}.`, hint);
  const text = readText(join(root, file), file);
  if (text === undefined) throw refuse("is missing", `Run \`agent-patterns sync --take ${file}\`.`);

  const parsed = parseAgent(file, text);
  if (parsed.name !== agent) throw refuse(`names its agent "${parsed.name}"`, `Write name: ${agent}`);
  if (!mayChange && grantsChange(parsed.tools))
    throw refuse(
      "can edit or run commands, which its pattern does not allow",
      "Restore its `tools`, or run `agent-patterns sync` if the pattern has changed. To give a role more, copy the pattern with `agent-patterns new <name> --from <pattern>`.",
    );

  return parsed;
}

/** Refuses other files that Copilot could load in place of the team's. */
export function refuseRivals(root: string, team: readonly AgentFile[]): void {
  const names = new Set(team.map(({ name }) => name));
  const personal = join(copilotHome(), "agents");
  const isOurs = (file: string): boolean => team.some((agent) => agent.file === file);
  const ofRepo = agentsIn(join(root, AGENTS_FOLDER), AGENTS_FOLDER, isOurs);
  const others = [...agentsIn(personal, personal), ...ofRepo];
  const rivals = others.filter(({ name, file }) => names.has(name) || names.has(agentId(file)));
  const faults = rivals.map(({ file }) => `${file} would shadow the team's agent of the same name.`);
  const hint = "Rename that file, and the `name` in it.";
  if (rivals.length > 0) throw new UserError("shadowed-agent", faults.join("\n"), hint);
}
