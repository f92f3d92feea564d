// The commands that only read patterns and agent files. They need neither a pack nor a repository.

import { resolve } from "node:path";
import { findRepo } from "../../git/git.ts";
import { realPath } from "../../platform/paths.ts";
import { count, joinParts, oneLine, stripControls } from "../../platform/text.ts";
import { lint } from "../../setup/lint/lint.ts";
import { renderAgents } from "../../teams/agents/render.ts";
import * as known from "../../teams/agents/tools.ts";
import { diagram, inLanguage } from "../../teams/agents/views.ts";
import { roleModel, roleTools } from "../../teams/overrides.ts";
import { leftOutWarning, patternFolders } from "../../teams/patterns/load.ts";
import { patternNamed } from "../../teams/patterns/pattern.ts";
import { onlyAsks, route } from "../../teams/patterns/route.ts";
import { firstConfig, loadTeams, readConfigText, type Teams } from "../../teams/project.ts";
import { command } from "../command.ts";
import { color, EXIT, table, warn, wrap } from "../output.ts";
import { flowText } from "../views/flow.ts";

export function patternNames(dir: string): string[] {
  return [...patternFolders(findRepo(dir)?.root).keys()];
}

/** What is installed, or what `init` would install, and `also` these patterns. */
export function teamsIn(dir: string, ...also: string[]): Teams & { hasPack: boolean } {
  const root = findRepo(dir)?.root;
  const config = root && readConfigText(root);
  return { ...loadTeams(root, config ?? firstConfig(), also, also), hasPack: config !== undefined };
}

export const list = command({
  name: "list",
  summary: "list the patterns",
  examples: ["list"],
  run({ dir }) {
    const { broken, catalog, hasPack } = teamsIn(dir);
    for (const name of broken.keys()) warn(leftOutWarning(name));
    const { sources, config } = teamsIn(dir, ...patternNames(dir).filter((name) => !broken.has(name)));
    const patterns = [...sources].map(([name, { spec, own }]) => {
      const description = inLanguage(spec.description, config.language);
      return { name, description, installed: hasPack && catalog.has(name), own };
    });
    const mark = (installed: boolean): string => (installed ? color.green("●") : "○");
    const rows = patterns.map((each) => [`${mark(each.installed)} ${each.name}`, each.description]);
    const legend =
      "\n● installed. With a request, `run` takes any of them. See one with `agent-patterns show <pattern>`.";
    return { json: { patterns }, text: [table(rows), color.dim(legend)] };
  },
});

export const show = command({
  name: "show <pattern>",
  summary: "draw a pattern's flow and list its roles",
  flags: { "--mermaid": "print the flow as Mermaid" },
  examples: ["show debate_critic"],
  run(options, [name = ""]) {
    const teams = teamsIn(options.dir, name);
    const pattern = patternNamed(teams.catalog, name);
    const { config } = teams;
    const { triggers = [], steps } = pattern.spec;
    const description = inLanguage(pattern.spec.description, config.language);
    const roles = renderAgents(teams, pattern).flatMap(({ role, data }) => {
      if (!role || !(pattern.roles.includes(role) || role === pattern.finally)) return [];
      const description = String(data.description);
      return { ...role, description, tools: roleTools(config, role), model: roleModel(config, role) };
    });
    const rows = roles.map(({ name, tools, model, description }) => [
      name,
      color.dim(stripControls(joinParts([tools.join(", "), model], " on "))),
      description,
    ]);
    const json = { name, description, triggers, roles, steps, mermaid: diagram(pattern) };
    const text = [wrap(`${color.bold(name)}: ${description}`), `\n${flowText(pattern)}\n`, table(rows)];
    if (triggers.length > 0) text.push(wrap(`\nTriggers: ${stripControls(triggers.join(", "))}`));
    return { json, text: options.mermaid ? json.mermaid : text };
  },
});

export const routeRequest = command({
  name: "route <request...>",
  summary: "say which pattern fits a request, offline",
  operands: ["in English or Korean"],
  examples: ['route "compare Redis and Memcached"'],
  run({ dir }, words) {
    const [request, { catalog, broken }] = [words.join(" "), teamsIn(dir)];
    for (const name of broken.keys()) warn(leftOutWarning(name));
    const json = route(request, [...catalog.values()]);
    const lines = json.matches.map(
      ({ text, trigger, pattern }) => `  "${oneLine(text)}" matches "${oneLine(trigger)}" of ${pattern}`,
    );
    const byDefault =
      lines.length === 0 && "  It is the default for a change, and no trigger matches another pattern.";
    if (json.pattern) return { json, text: [color.bold(json.pattern), ...lines, byDefault] };
    const noMatch = `${onlyAsks(request) ? "the request only asks, and no read-only team's" : "no"} trigger matches`;
    const doubt = lines.length > 0 ? "more than one pattern fits equally well" : noMatch;
    const advice = "Pick one from `agent-patterns list`, or let `agent-patterns run orchestrator` decide.";
    return { json, text: [`Unsure: ${doubt}.`, ...lines, advice] };
  },
});

export const lintFiles = command({
  name: "lint [paths...]",
  summary: "check agent files, patterns and MCP config; exit 1 on an error",
  operands: ["files or folders (default: this repo)"],
  flags: { "--strict": "exit 1 on a warning too", "--quiet": "report errors only" },
  examples: ["lint", "lint .github/agents/reviewer.agent.md"],
  run({ dir, strict, quiet, passed }, operands) {
    const root = findRepo(dir)?.root ?? realPath(dir);
    const paths = [...operands, ...passed].map((path) => resolve(realPath(dir), path));
    const { checked, findings: all } = lint(root, paths);
    const errors = all.filter(({ severity }) => severity === "error");
    const findings = quiet ? errors : all;
    // In the form that editors and terminals turn into a link.
    const lines = findings.map(({ file, line, severity, rule, message }) => {
      const level = color[severity === "error" ? "red" : "yellow"](severity);
      return `${oneLine(file)}:${line}: ${level}: ${oneLine(message)} ${color.dim(`[${rule}]`)}`;
    });
    const counts = `${count(errors.length, "error")}, ${count(all.length - errors.length, "warning")}`;
    const result = `Checked ${count(checked, "file")}: ${all.length > 0 ? counts : "no findings"}.`;
    const text = [...lines, checked > 0 ? result : "There is no agent file, pattern or MCP config here."];
    return { json: { checked, findings }, text, exitCode: (strict ? all : errors).length && EXIT.error };
  },
});

export const tools = command({
  name: "tools",
  summary: "list Copilot CLI's tools, their aliases and their names in Claude Code",
  examples: ["tools"],
  run() {
    const section = (title: string, lists: Record<string, readonly string[]>): string => {
      const filled = Object.entries(lists).filter(([, names]) => names.length > 0);
      const rows = filled.map(([label, names]) => [`  ${color.dim(label.padEnd(18))}`, names.join(", ")]);
      return `${title}\n${table(rows)}\n`;
    };
    const groups = known.TOOL_GROUPS.map((group) =>
      section(`${color.bold(group.name)}: ${group.purpose}${group.offline ? "" : " *"}`, {
        Tools: group.tools,
        "On some models *": group.variants,
        "On Windows *": group.windows,
        Aliases: group.aliases,
        "Not accepted": group.dropped,
        "Claude Code": group.claude,
      }),
    );
    const others = {
      "Copilot CLI only": known.OTHER_TOOLS,
      [`${known.GITHUB_SERVER}/`]: known.GITHUB_TOOLS,
      "Claude Code only": known.CLAUDE_ONLY_TOOLS,
    };
    const text = [
      ...groups,
      section(`${color.bold("In no group")} *`, others),
      wrap("Letter case and a prefix do not matter: edit/editFiles is editFiles."),
      wrap("An MCP server's tools are server/* or server/tool."),
      color.dim("* From documentation. The rest is tested against Copilot CLI."),
    ];
    const github = known.GITHUB_TOOLS.map((tool) => `${known.GITHUB_SERVER}-${tool}`);
    const { TOOL_GROUPS, OTHER_TOOLS: other, CLAUDE_ONLY_TOOLS: claudeOnly } = known;
    return { json: { groups: TOOL_GROUPS, other, github, claudeOnly }, text };
  },
});
