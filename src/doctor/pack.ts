import { resolve } from "node:path";
import type { AgentFile } from "../agents/agent-file.ts";
import type { Project } from "../config/project.ts";
import { knownServerNames } from "../hosts/copilot/bare.ts";
import { BROKEN_HOOK_FIX, brokenHooks, refuseBrokenHooks } from "../hosts/copilot/broken-hooks.ts";
import { loadTeamFiles, rivalsOf } from "../hosts/copilot/preflight.ts";
import { requireHooks } from "../hosts/copilot/settings.ts";
import { needsVsCodeInput, readMcpServers } from "../mcp/config.ts";
import { UserError } from "../platform/errors.ts";
import { CONFIG_FILE, MCP_FILE } from "../platform/places.ts";
import { findProgram } from "../platform/programs.ts";
import { quote } from "../platform/shell.ts";
import { count } from "../platform/text.ts";
import { type Plan, planSync } from "../scaffold/plan.ts";
import { error, ok, type Verdict, warning } from "./check.ts";

/** Every installed agent, once each. Refuses as `run` would. */
export function agentsOf(project: Project): AgentFile[] {
  const all = [...project.catalog.values()].flatMap((pattern) => loadTeamFiles(project, pattern));
  return [...new Map(all.map((agent) => [agent.name, agent])).values()];
}

export function checkPack(project: Project): Verdict {
  const { catalog, repo } = project;
  if (catalog.size === 0)
    return error(`${CONFIG_FILE} installs no pattern.`, "Run `agent-patterns init --all`.");
  const agents = agentsOf(project);
  let plan: Plan;
  try {
    plan = planSync(repo.root);
  } catch (cause) {
    // The teams still run.
    if (cause instanceof UserError) return warning(`sync would refuse: ${cause.message}`, cause.hint);
    throw cause;
  }
  const notice = plan.notices.find(({ kind }) => kind === "conflict" || kind === "deleted");
  if (notice?.kind === "conflict")
    return warning(
      `Your edit of ${notice.path} conflicts with the update.`,
      "Run `agent-patterns sync` to see both.",
    );
  if (notice)
    return warning(
      `The generated part of ${notice.path} was deleted.`,
      `Run \`agent-patterns sync --take ${quote(notice.path)}\`.`,
    );
  if (plan.changes.length > 0)
    return warning(`Out of date in ${count(plan.changes.length, "file")}.`, "Run `agent-patterns sync`.");
  return ok(`${count(catalog.size, "pattern")} and ${count(agents.length, "agent")}, up to date`);
}

/** Looks at the servers, and starts none. Copilot says nothing of one that is missing. */
export function checkMcp({ repo, config }: Project): Verdict {
  const servers = readMcpServers(repo.root);
  const known = [...Object.keys(servers), ...knownServerNames(repo.root), "github-mcp-server"];
  const isInstalled = (command: string): boolean =>
    command.includes("$") ||
    findProgram(/[\\/]/.test(command) ? resolve(repo.root, command) : command) !== undefined;

  const faults = [
    ...Object.entries(servers).flatMap(([name, server]): [string, string][] => {
      if (needsVsCodeInput(server))
        return [
          [
            `"${name}" is left out of runs: only VS Code fills in \${input:…}.`,
            `Use \${VARIABLE} in ${MCP_FILE}.`,
          ],
        ];
      if (server.command === undefined || isInstalled(server.command)) return [];
      return [[`"${name}" needs ${server.command}, which was not found.`, `Install it, or fix ${MCP_FILE}.`]];
    }),
    ...Object.keys(config.mcp)
      .filter((name) => !known.includes(name))
      .map((name) => [
        `The config gives roles "${name}", but there is no such server.`,
        `Add it to ${MCP_FILE}.`,
      ]),
  ];
  if (faults.length === 0) return ok(`${count(Object.keys(servers).length, "server")}, none started`);
  return warning(
    faults.map(([fault]) => fault).join("\n"),
    [...new Set(faults.map(([, fix]) => fix))].join(" "),
  );
}

export function checkShadows(project: Project): Verdict {
  const rivals = rivalsOf(project.repo.root, agentsOf(project));
  if (rivals.length === 0) return ok("no other agent has one of the teams' names");
  return error(
    rivals.map(({ file }) => `${file} would shadow the team's agent of the same name.`).join("\n"),
    "Rename the file, and the `name` in it.",
  );
}

export function checkHooks({ repo }: Project): Verdict {
  requireHooks(repo.root);
  refuseBrokenHooks(repo.root, process.env);
  const broken = brokenHooks(repo.root, process.env).map(({ message }) => message);
  if (broken.length > 0) return warning(broken.join("\n"), BROKEN_HOOK_FIX);
  return ok("disableAllHooks is not set, and no hook's program is missing");
}
