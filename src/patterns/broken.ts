import { FileError } from "../platform/errors.ts";
import type { Language } from "../platform/templates.ts";
import { specRoutes } from "./compile.ts";
import { catalogOf, readPatterns } from "./load.ts";
import { type PatternFolder, patternFolders, readPrompt } from "./source.ts";

/** The user's own patterns that cannot be loaded, or that use one which cannot, each with the reason. */
export function brokenPatterns(
  folders: Map<string, PatternFolder>,
  language: Language,
): Map<string, FileError> {
  const broken = new Map<string, FileError>();
  for (const [name, { own }] of folders) {
    if (!own) continue;
    try {
      const sources = readPatterns(folders, [name]);
      for (const source of sources.values())
        for (const role of Object.keys(source.spec.roles ?? {})) readPrompt(source, role, language);
      // A router needs a team to choose.
      const routes = [...sources.values()].some(({ spec }) => specRoutes(spec));
      catalogOf(new Map([...(routes ? readPatterns(patternFolders(), ["solo"]) : []), ...sources]));
    } catch (error) {
      if (!(error instanceof FileError)) throw error;
      broken.set(name, error);
    }
  }
  return broken;
}

export function leftOutWarning(name: string): string {
  return `The pattern "${name}" has a mistake and is left out. \`agent-patterns show ${name}\` says where.`;
}
