import { inLanguage } from "../../agents/views.ts";
import { leftOutWarning } from "../../patterns/broken.ts";
import type { Context } from "../arguments.ts";
import { browse } from "../browse.ts";
import { color, print, printJson, warn } from "../output.ts";
import { table } from "../table.ts";

export function list({ dir, json }: Context): void {
  const browser = browse(dir);
  const { broken } = browser.teams;
  for (const name of broken.keys()) warn(leftOutWarning(name));
  const { sources, config } = browser.including(...browser.names.filter((name) => !broken.has(name)));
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
  print(
    color.dim(
      "\n● installed. With a request, `run` takes any of them. See one with `agent-patterns show <pattern>`.",
    ),
  );
}
