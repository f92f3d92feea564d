import { renderAgents } from "../agents/render.ts";
import type { RunUi } from "../engine/ui.ts";
import type { Language } from "../platform/templates.ts";
import { normalize, someOf } from "../platform/text.ts";
import type { Team } from "./team.ts";

/** The team of a pack, for one run in another language. An agent that the person has edited keeps their words. */
export function translated(team: Team, language: Language, warn: RunUi["warn"]): Team {
  const { pattern } = team;
  if (language === team.project.config.language) return team;
  const project = { ...team.project, config: { ...team.project.config, language } };
  const bodiesIn = (teams: Team["project"]): Map<string, string> =>
    new Map(renderAgents(teams, pattern).map(({ name, body }) => [name, body]));
  const [before, after] = [bodiesIn(team.project), bodiesIn(project)];

  const edited = team.agents.filter(({ name, body }) => normalize(body).trim() !== before.get(name)?.trim());
  if (edited.length > 0)
    warn(
      `These agents are edited or out of date, so --lang leaves them as they are: ${someOf(edited.map(({ name }) => name))}`,
    );
  const agents = team.agents.map((agent) =>
    edited.includes(agent) ? agent : { ...agent, body: after.get(agent.name) ?? agent.body },
  );
  return { ...team, project, agents };
}
