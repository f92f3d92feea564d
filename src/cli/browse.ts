import { firstConfig, loadTeams, readConfigText, type Teams } from "../config/project.ts";
import { findRepo } from "../git/repo.ts";
import { unknownPattern } from "../patterns/load.ts";
import type { Pattern } from "../patterns/pattern.ts";
import { patternFolders } from "../patterns/source.ts";

/** The patterns as seen from a folder, which need not be a repo or have a pack. */
export interface PatternBrowser {
  /** What is installed, or what `init` would install. */
  teams: Teams;
  hasPack: boolean;
  names: string[];
  /** The teams, with patterns that are not installed added. */
  including(...names: string[]): Teams;
  pattern(name: string): { pattern: Pattern; teams: Teams };
}

export function browse(dir: string): PatternBrowser {
  const root = findRepo(dir)?.root;
  const config = root === undefined ? undefined : readConfigText(root);
  const names = [...patternFolders(root).keys()];
  const including = (...also: string[]): Teams => loadTeams(root, config ?? firstConfig(), also);
  return {
    teams: including(),
    hasPack: config !== undefined,
    names,
    including,
    pattern(name) {
      const teams = including(name);
      const pattern = teams.catalog.get(name);
      if (!pattern) throw unknownPattern(name, names);
      return { pattern, teams };
    },
  };
}
