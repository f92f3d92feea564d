import { UserError } from "../platform/errors.ts";
import { suggest } from "../platform/text.ts";
import { checkFlow } from "./check-flow.ts";
import { compile, stepSpecsOf } from "./compile.ts";
import { type Catalog, patternNamed } from "./pattern.ts";
import { type PatternFolder, type PatternSource, readPattern } from "./source.ts";

/** Reads the named patterns, and every pattern that they use. */
export function readPatterns(
  folders: Map<string, PatternFolder>,
  names: readonly string[],
): Map<string, PatternSource> {
  const sources = new Map<string, PatternSource>();
  const wanted = new Set(names);
  for (const name of wanted) {
    const folder = folders.get(name);
    if (!folder) throw unknownPattern(name, [...folders.keys()]);
    const source = readPattern(name, folder);
    sources.set(name, source);
    for (const { spec, path } of stepSpecsOf(source.spec.steps)) {
      if (spec.use === undefined) continue;
      if (!folders.has(spec.use)) {
        const fix = suggest(spec.use, [...folders.keys()]);
        throw source.refuse([{ path: [...path, "use"], message: `Unknown pattern "${spec.use}".`, fix }]);
      }
      wanted.add(spec.use);
    }
  }
  return sources;
}

/** Compiles the patterns together, and refuses any whose flow is wrong. */
export function catalogOf(sources: ReadonlyMap<string, PatternSource>): Catalog {
  const catalog = compile([...sources.values()].map((source) => source.spec));
  for (const [name, source] of sources) {
    const errors = checkFlow(patternNamed(catalog, name), catalog);
    if (errors.length > 0) throw source.refuse(errors);
  }
  return catalog;
}

export function unknownPattern(name: string, known: string[]): UserError {
  return new UserError({
    code: "usage",
    message: `There is no pattern "${name}".`,
    hint: suggest(name, known),
  });
}
