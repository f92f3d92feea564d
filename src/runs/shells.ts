// In a delegated run, the roles that only read get a shell, so that they can try a suspicion.

import type { AgentHost } from "../copilot/host.ts";
import type { Run } from "../engine/run.ts";
import { type Language, template } from "../platform/templates.ts";
import { parseAgent, withFrontmatter } from "../teams/agents/agent-file.ts";
import { canAct, patternNamed } from "../teams/patterns/pattern.ts";

type Facts = Pick<Run, "start" | "settings" | "catalog" | "copy" | "sandbox">;

export function agentsWithShell(run: Facts, host: AgentHost): Set<string> {
  const { start, settings, catalog, copy, sandbox } = run;
  const team = patternNamed(catalog, start.pattern);
  const passed = settings.passed.filter((word) => !/^--allow-tool(=|$)/.test(word));
  const isAllowed = settings.allowTools || host.grantsTools({ ...settings, passed });
  // Without a copy, only the sandbox keeps the person's files from them.
  const isSafe = sandbox || (copy && !start.isForeign);
  // The person has trusted a change under review only if its checks run.
  const isUntrusted = (start.pull || team.mayReadDiff) && start.verify.length === 0;
  if (!isAllowed || !isSafe || isUntrusted) return new Set();
  const steps = team.patterns.flatMap(({ askSteps }) => askSteps).filter(({ roles }) => !roles.some(canAct));
  const trying = steps.flatMap(({ roles, judges, returns }) =>
    roles.filter(({ shell }) => shell ?? (judges || returns === "tasks")),
  );
  return new Set(trying.map(({ agent }) => agent));
}

export function withShell(name: string, file: string, language: Language): string {
  const { data, body, tools = [] } = parseAgent(name, file);
  const rule = template(`${language}/shell.md`);
  return withFrontmatter({ data: { ...data, tools: [...tools, "execute"] }, body: `${body}\n${rule}` });
}
