import { resolveChecks } from "../checks/resolve.ts";
import { patternsUnder, readsDiff } from "../patterns/pattern.ts";
import { UserError } from "../platform/errors.ts";
import { type Team, usesChecks } from "../runs/team.ts";
import { commandsOfTeam, requireTrust } from "../runs/trust.ts";

/**
 * Asks once for all that the session would start. Says whether the checks may run: without them a session is
 * still of use, unlike without its MCP servers.
 */
export async function trustSession(
  team: Team,
  granted: boolean,
  runtime: Parameters<typeof requireTrust>[3],
): Promise<boolean> {
  const { repo } = team.project;
  const needed = commandsOfTeam(team);
  const runsChecks = usesChecks(team) || patternsUnder(team.project.catalog, team.pattern).some(readsDiff);
  try {
    await requireTrust(
      repo,
      [...needed, ...(runsChecks ? resolveChecks(repo, {}, runtime.env).supplied : [])],
      granted,
      runtime,
    );
    return true;
  } catch (error) {
    if (!(error instanceof UserError) || error.code !== "untrusted") throw error;
    await requireTrust(repo, needed, false, {
      ...runtime,
      ui: { signal: runtime.ui.signal, note: () => {} },
    });
    return false;
  }
}
