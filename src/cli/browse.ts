import { firstConfig, loadUsableTeams, readConfigText, type Teams } from "../config/project.ts";
import { findRepo } from "../git/repo.ts";
import { unknownPattern } from "../patterns/load.ts";
import { onlyReviews, type Pattern } from "../patterns/pattern.ts";
import { patternFolders } from "../patterns/source.ts";
import { misuse } from "../platform/errors.ts";
import { typoOf } from "../platform/typo.ts";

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
  const including = (...also: string[]): Teams => loadUsableTeams(root, config ?? firstConfig(), also);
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

/** A review has the diff to go on. Every other team has to be told what to do. */
export function needsRequest(dir: string, name: string): boolean {
  const browser = browse(dir);
  if (!browser.names.includes(name)) return true;
  const { pattern, teams } = browser.pattern(name);
  return !onlyReviews(teams.catalog, pattern);
}

/**
 * Whether a lone operand is a request, and no pattern. So that a slip starts no team, neither a word that could
 * be a name nor a near miss such as "code review" is a request.
 */
export function isRequest(dir: string, operand: string): boolean {
  const names = [...patternFolders(findRepo(dir)?.root).keys()];
  if (names.includes(operand)) return false;
  if (operand === "-" || (/[^\w-]/.test(operand) && !typoOf(operand, names))) return true;
  const { message, hint } = unknownPattern(operand, names);
  throw misuse(message, `${hint}\nIf it is a request: agent-patterns run solo ${JSON.stringify(operand)}`);
}
