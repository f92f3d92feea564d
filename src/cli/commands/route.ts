import { route } from "../../patterns/route.ts";
import { oneLine } from "../../platform/text.ts";
import type { Context } from "../arguments.ts";
import { browse } from "../browse.ts";
import { color, print, printJson } from "../output.ts";

export function routeCommand({ dir, json }: Context, words: string[]): void {
  const result = route(words.join(" "), [...browse(dir).teams.catalog.values()]);
  if (json) return printJson(result);

  const { pattern, matches } = result;
  const doubt = matches.length > 0 ? "more than one pattern fits equally well" : "no trigger matches";
  print(pattern ? color.bold(pattern) : `Unsure: ${doubt}.`);
  for (const match of matches)
    print(`  "${oneLine(match.text)}" matches "${oneLine(match.trigger)}" of ${match.pattern}`);
  if (!pattern)
    print("Pick one from `agent-patterns list`, or let `agent-patterns run orchestrator` decide.");
}
