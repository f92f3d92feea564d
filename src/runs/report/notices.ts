import { touchedIgnored } from "../../engine/evidence/left-out.ts";
import { setupCommands } from "../../engine/evidence/setup.ts";
import type { Run } from "../../engine/run.ts";
import { verifyHint } from "../../evidence/detect/detect.ts";
import { allSucceed } from "../../journal/checks-state.ts";
import type { Stop } from "../../journal/events.ts";
import { someOf } from "../../platform/text.ts";
import { recoveryNotices } from "../backups.ts";

/** What the person should know about the files as the run leaves them. */
export function noticesOf(
  run: Pick<Run, "journal" | "start" | "settings" | "checkout" | "changes">,
  stop: Stop & { tree: string },
): string[] {
  const { journal, start, checkout, changes } = run;
  const { files, checks, notices } = journal.state;
  const { evidence, work, tree } = stop;
  const named = (text: string, paths: string[]): string | false =>
    paths.length > 0 && `${text}: ${someOf(paths)}`;
  const now = checkout.snapshot();
  const hasFailed = [...checks.byKey.values()].some((results) => !allSucceed(results));
  const isUnverified =
    evidence?.checks.length === 0 && evidence.concerns.some(({ code }) => code === "unverified");
  const notCommitted =
    work && now
      ? [
          named(
            "Not committed, because they are yours",
            [...files.theirs].filter((path) => !changes.isTeams(path)),
          ),
          named("Not committed, because the checks or the set-up wrote them", [...files.byproducts.keys()]),
          named("Not committed, because git ignores them or they link elsewhere", touchedIgnored(run, now)),
        ]
      : [];
  return [
    ...notices,
    ...recoveryNotices(start, journal, tree),
    ...notCommitted,
    hasFailed &&
      start.subfolder &&
      `The checks ran at the root of the repo, and not in ${start.subfolder}. To run one there, start it with cd.`,
    isUnverified && verifyHint(start.origin),
    evidence?.untried &&
      setupCommands(run).length === 0 &&
      "The changed tests could not be tried in a fresh checkout. Add the command that installs the project as `setup` to the config.",
  ].filter((notice) => typeof notice === "string");
}
