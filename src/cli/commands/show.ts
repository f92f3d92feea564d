import { renderAgents } from "../../agents/render.ts";
import { inLanguage } from "../../agents/views.ts";
import { modelOf, toolsOf } from "../../config/project.ts";
import { diagram } from "../../patterns/diagram.ts";
import { plain } from "../../platform/text.ts";
import type { Context } from "../arguments.ts";
import { browse } from "../browse.ts";
import { flowText } from "../flow-text.ts";
import { color, print, printJson } from "../output.ts";
import { table, wrap } from "../table.ts";

export function show({ dir, json, mermaid }: Context & { mermaid?: boolean }, [name = ""]: string[]): void {
  const { pattern, teams } = browse(dir).pattern(name);
  const { config } = teams;
  const { triggers = [], steps } = pattern.spec;
  const description = inLanguage(pattern.spec.description, config.language);
  const roles = renderAgents(teams, pattern).flatMap(({ role, data }) =>
    role && (pattern.roles.includes(role) || role === pattern.finally)
      ? [
          {
            ...role,
            description: String(data.description),
            tools: toolsOf(config, role),
            model: modelOf(config, role),
          },
        ]
      : [],
  );
  if (json) return printJson({ name, description, triggers, roles, steps, mermaid: diagram(pattern) });
  if (mermaid) return print(diagram(pattern));

  print(wrap(`${color.bold(name)}: ${description}`));
  print(`\n${flowText(pattern)}\n`);
  print(
    table(
      roles.map((role) => [
        role.name,
        color.dim(plain(role.tools.join(", ") + (role.model ? ` on ${role.model}` : ""))),
        role.description,
      ]),
    ),
  );
  if (triggers.length > 0) print(wrap(`\nTriggers: ${plain(triggers.join(", "))}`));
}
