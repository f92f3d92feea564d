import { readFileSync } from "node:fs";
import { join } from "node:path";
import { agentHooks } from "../../guard/hooks.ts";
import { compact } from "../../platform/collections.ts";
import { orUndefined, UserError } from "../../platform/errors.ts";
import { inline } from "../../platform/markdown.ts";
import { fill, template } from "../../platform/templates.ts";
import { oneLine, shorten } from "../../platform/text.ts";
import { roleModel, roleTools } from "../overrides.ts";
import { readPrompt } from "../patterns/load.ts";
import { allSteps, canEdit, isRouter, type Pattern, type Role, RUNNER, SCRIBE } from "../patterns/pattern.ts";
import type { Teams } from "../project.ts";
import type { AgentDocument } from "./agent-file.ts";
import { agentPath, parseAgent, parseFrontmatter, withFrontmatter } from "./agent-file.ts";
import { grants, toolGroup } from "./tools.ts";
import { diagram, inLanguage, limitViews, replyView, routesView, stepViews } from "./views.ts";

// Copilot's /plan can end only through exit_plan_mode.
const LEAD_TOOLS = ["read", "search", "agent", "ask_user", "exit_plan_mode"];

export interface GeneratedAgent extends AgentDocument {
  name: string;
  /** Absent for a lead. */
  role?: Role;
}

type Member = { role: Role; prompt: string; description: string };

/** Every agent of the catalog's patterns, or only of those that a run of `root` may come to. */
export function renderAgents(teams: Teams, root?: Pattern): GeneratedAgent[] {
  const { language } = teams.config;
  const shared = (role: Role): Member => {
    const { data, body } = parseFrontmatter(`${role.name}.md`, template(`${language}/${role.name}.md`));
    return { role, prompt: body.trim(), description: String(data.description) };
  };
  const [scribe, runner] = [shared(SCRIBE), shared(RUNNER)];
  const patterns = root ? root.patterns : [...teams.catalog.values()];

  const agents = patterns.flatMap((pattern) => {
    const members = pattern.roles.map((role) => memberView(teams, pattern, role));
    const helpers = compact([pattern.hasRunStep && runner, pattern.finally === SCRIBE && scribe]);
    const lead = renderLead(teams, pattern, [...members, ...helpers]);
    return [lead, ...members.map((member) => renderRole(teams, member, pattern))];
  });
  if (patterns.some((pattern) => pattern.finally === SCRIBE)) agents.push(renderRole(teams, scribe));
  if (patterns.some((each) => each.hasRunStep)) agents.push(renderRole(teams, runner));
  // Compared without case, as macOS and Windows compare file names.
  const names = agents.map(({ name }) => name.toLowerCase());
  const twin = agents.find((_, index) => names.indexOf(names[index] ?? "") < index);
  const hint = "Rename one of the patterns or roles.";
  if (twin) throw new UserError("name-clash", `Two agents would both be named "${twin.name}".`, hint);
  return agents;
}

function memberView({ sources, config }: Teams, pattern: Pattern, role: Role): Member {
  const source = sources.get(pattern.name);
  if (!source) throw new Error(`No source for ${pattern.name}.`);
  const prompt = readPrompt(source, role.name, config.language);
  const given = pattern.spec.roles?.[role.name]?.description;
  return { role, prompt, description: given ? inLanguage(given, config.language) : firstSentence(prompt) };
}

function renderLead(teams: Teams, pattern: Pattern, members: Member[]): GeneratedAgent {
  const { config } = teams;
  const description = inLanguage(pattern.spec.description, config.language);
  // Our router knows only the table that the lead has too. One of the user's own has a prompt of its own.
  const choosesItself = ({ name }: Pattern): boolean => !teams.sources.get(name)?.own;
  const flowView = (each: Pattern): object => ({
    steps: stepViews(each.steps, choosesItself(each)),
    fullHistory: each.spec.history === "full",
  });
  const body = fill(`${config.language}/lead.md`, {
    name: pattern.name,
    description: inline(description),
    members: members
      .filter(({ role }) => !(pattern.routes && choosesItself(pattern) && pattern.roles.includes(role)))
      .map(({ role, description }) => ({
        agent: role.agent,
        description: inline(description),
        tools: inline(roleTools(config, role).join(", ")),
      })),
    routes: routesView(teams, pattern),
    usesOthers: allSteps(pattern.steps).some((step) => step.kind === "use"),
    ...flowView(pattern),
    diagram: diagram(pattern),
    others: pattern.patterns.slice(1).map((each) => ({ name: each.name, ...flowView(each) })),
    getsFacts: pattern.patterns.flatMap((each) => each.askSteps).some((step) => step.judges),
    limits: limitViews(pattern),
    finally: pattern.finally?.agent ?? false,
  });
  // Called as a sub-agent, a lead would pass its own lack of tools on to its builders.
  const data = { name: pattern.name, description, tools: LEAD_TOOLS, "disable-model-invocation": true };
  return { name: pattern.name, data, body };
}

function renderRole(teams: Teams, { role, prompt, description }: Member, pattern?: Pattern): GeneratedAgent {
  const { config } = teams;
  const steps = (pattern ? pattern.askSteps : []).filter((step) => step.roles.includes(role));
  const body = fill(`${config.language}/role.md`, {
    agent: role.agent,
    prompt,
    routes: pattern !== undefined && steps.some(isRouter) && routesView(teams, pattern),
    edits: canEdit(role),
    // Only the reply at a step is read for a question.
    mayBlock: steps.length > 0,
    // No built-in team is for work with effects outside the files. A team of the user's may be.
    mayHaveEffects: role.tools.includes("execute") && teams.sources.get(pattern?.name ?? "")?.own === true,
    severalSteps: steps.length > 1,
    replies: steps.flatMap((step) => replyView(step, role) || []),
  });
  const data = {
    name: role.agent,
    description,
    tools: roleTools(config, role),
    model: roleModel(config, role),
    "user-invocable": false,
    // Without this a sub-agent never sees AGENTS.md.
    "include-custom-instructions": true,
  };
  return { name: role.agent, role, data, body };
}

function firstSentence(prompt: string): string {
  const text = oneLine(prompt.replace(/^#.*$/gm, "").trim().split("\n\n")[0] || prompt);
  return shorten(text.replace(/(?<=[.!?])\s.*/, ""), 160);
}

/** An agent's file as `init` writes it, with the hooks that it needs. The person may have given it more tools. */
export function agentText({ name, role, data, body }: GeneratedAgent, root: string): string {
  const saved = orUndefined(() => parseAgent(name, readFileSync(join(root, agentPath(name)), "utf8")));
  const tools = [data.tools as string[], saved ? (saved.tools ?? "*") : []].flat();
  const hasMcp = tools.some((tool) => !toolGroup(tool));
  const hooks = agentHooks(role ? undefined : name, hasMcp ? "mcp" : grants(tools, "execute") && "shell");
  return withFrontmatter({ data: { ...data, hooks }, body });
}
