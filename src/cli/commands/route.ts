import { leftOutWarning } from "../../patterns/broken.ts";
import { onlyAsks, route } from "../../patterns/route.ts";
import { oneLine } from "../../platform/text.ts";
import type { Context } from "../arguments.ts";
import { browse } from "../browse.ts";
import { color, print, printJson, warn } from "../output.ts";

export function routeCommand({ dir, json }: Context, words: string[]): void {
  const request = words.join(" ");
  const { catalog, broken } = browse(dir).teams;
  for (const name of broken.keys()) warn(leftOutWarning(name));
  const result = route(request, [...catalog.values()]);
  if (json) return printJson(result);

  const { pattern, matches } = result;
  const noMatch = onlyAsks(request)
    ? "the request only asks, and no read-only team's trigger matches"
    : "no trigger matches";
  const doubt = matches.length > 0 ? "more than one pattern fits equally well" : noMatch;
  print(pattern ? color.bold(pattern) : `Unsure: ${doubt}.`);
  for (const match of matches)
    print(`  "${oneLine(match.text)}" matches "${oneLine(match.trigger)}" of ${match.pattern}`);
  if (pattern && matches.length === 0)
    print("  It is the default for a change, and no trigger matches another pattern.");
  if (!pattern)
    print("Pick one from `agent-patterns list`, or let `agent-patterns run orchestrator` decide.");
}
