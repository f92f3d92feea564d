import { existsSync } from "node:fs";
import { join } from "node:path";
import { type AgentFile, agentPath, agentsIn, idOf, parseAgent } from "../../agents/agent-file.ts";
import { grantsChange } from "../../agents/tools.ts";
import type { Project } from "../../config/project.ts";
import {
  type Catalog,
  canAct,
  type Pattern,
  patternsUnder,
  RUNNER,
  rolesUnder,
} from "../../patterns/pattern.ts";
import { UserError } from "../../platform/errors.ts";
import { readText } from "../../platform/files.ts";
import { AGENTS_FOLDER } from "../../platform/places.ts";
import { copilotHome } from "./executable.ts";

// Given an agent that it cannot load, Copilot's UI carries on as the default agent with every tool.

interface Member {
  agent: string;
  mayChange: boolean;
}

/** The agents of the pattern's leads and roles. */
export function membersOf(catalog: Catalog, pattern: Pattern): Member[] {
  const leads = patternsUnder(catalog, pattern).map(({ name }) => ({ agent: name, mayChange: false }));
  const roles = rolesUnder(catalog, pattern).map((role) => ({ agent: role.agent, mayChange: canAct(role) }));
  return [...leads, ...roles];
}

/** The files of the pattern's leads and roles. Refuses unless each will load, with the powers it should have. */
export function loadTeamFiles({ repo, catalog }: Project, pattern: Pattern): AgentFile[] {
  // Only a lead calls the runner, so a run with a request does without its file.
  const hasRunner = existsSync(join(repo.root, agentPath(RUNNER.agent)));
  const runner = hasRunner ? [{ agent: RUNNER.agent, mayChange: true }] : [];
  return [...membersOf(catalog, pattern), ...runner].map((member) => loadAgentFile(repo.root, member));
}

export function loadAgentFile(root: string, { agent, mayChange }: Member): AgentFile {
  const file = agentPath(agent);
  const refuse = (fault: string, hint: string): UserError =>
    new UserError({ code: "invalid-agent", message: `${file} ${fault}.`, hint });
  const text = readText(join(root, file), file);
  if (text === undefined) throw refuse("is missing", `Run \`agent-patterns sync --take ${file}\`.`);

  const parsed = parseAgent(file, text);
  if (parsed.name !== agent) throw refuse(`names its agent "${parsed.name}"`, `Write name: ${agent}`);
  if (!mayChange && grantsChange(parsed.tools)) {
    throw refuse(
      "can edit or run commands, which its pattern does not allow",
      "Restore its `tools`, or run `agent-patterns sync` if the pattern has changed. To give a role more, copy the pattern with `agent-patterns new <name> --from <pattern>`.",
    );
  }
  return parsed;
}

/** Other files that Copilot could load in place of the team's. */
export function rivalsOf(root: string, team: readonly AgentFile[]): AgentFile[] {
  const names = new Set(team.map(({ name }) => name));
  const personal = join(copilotHome(), "agents");
  return [
    ...agentsIn(personal, personal),
    ...agentsIn(join(root, AGENTS_FOLDER), AGENTS_FOLDER, (file) =>
      team.some((agent) => agent.file === file),
    ),
  ].filter(({ name, file }) => names.has(name) || names.has(idOf(file)));
}

export function refuseRivals(root: string, team: readonly AgentFile[]): void {
  const [rival] = rivalsOf(root, team);
  if (!rival) return;
  throw new UserError({
    code: "shadowed-agent",
    message: `${rival.file} would shadow the team's agent of the same name.`,
    hint: "Rename that file, and the `name` in it.",
  });
}
