import { inLanguage } from "../../agents/views.ts";
import type { Context } from "../arguments.ts";
import { browse } from "../browse.ts";
import { color, print, printJson } from "../output.ts";
import { table } from "../table.ts";

export function list({ dir, json }: Context): void {
  const browser = browse(dir);
  const { sources, config } = browser.including(...browser.names);
  const patterns = [...sources].map(([name, { spec, own }]) => ({
    name,
    description: inLanguage(spec.description, config.language),
    installed: browser.hasPack && browser.teams.catalog.has(name),
    own,
  }));
  if (json) return printJson({ patterns });

  print(
    table(
      patterns.map(({ name, description, installed }) => [
        `${installed ? color.green("●") : "○"} ${name}`,
        description,
      ]),
    ),
  );
  print(color.dim("\n● installed. See one with `agent-patterns show <pattern>`."));
}
