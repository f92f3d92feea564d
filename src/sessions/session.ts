// A session is the work of a team in Copilot's own interface. It is a run that works in the person's own files.

import { existsSync } from "node:fs";
import { basename, join, posix } from "node:path";
import * as z from "zod";
import { resolveChecks } from "../checks/resolve.ts";
import { firstLineTitle } from "../engine/title.ts";
import { openRepo } from "../git/repo.ts";
import { ignoredPaths } from "../git/status.ts";
import { isRecord } from "../journal/folders.ts";
import { type Journal, openJournal } from "../journal/journal.ts";
import { startSchema } from "../journal/start.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { UserError } from "../platform/errors.ts";
import { readText, writeText } from "../platform/files.ts";
import { waitForLock } from "../platform/lock.ts";
import { slug } from "../platform/text.ts";
import { FROM_SESSION } from "../queue/drafts/holds.ts";
import { prepareStart } from "../runs/prepare.ts";
import { DEFAULT_SETTINGS } from "../runs/request.ts";
import type { Team } from "../runs/team.ts";
import { knownSecrets } from "../workspace/secrets.ts";
import { snapshotWorkTree } from "../workspace/snapshot.ts";
import { openStore, type Store } from "../workspace/store.ts";

const sessionFile = z.object({
  start: startSchema,
  /** The person has trusted the commands that run the checks. */
  isTrusted: z.boolean(),
});

/** What is frozen when a session begins. It becomes a run only once the team has done something. */
export interface Session extends z.infer<typeof sessionFile> {
  journal: Journal;
  store: Store;
}

const FILE = "session.json";

/** Takes the snapshot that the team's work is compared with. */
export function beginSession(team: Team, folder: string, isTrusted: boolean, env: NodeJS.ProcessEnv): void {
  const request = { team, text: "", source: {}, settings: DEFAULT_SETTINGS, verify: [], protect: [] };
  const flags = { prove: false, plan: false, worktree: false, trust: isTrusted };
  // A team that only reviews is given the checks too.
  const checks = resolveChecks(team.project.repo, {}, env).config;
  const plan = { ...request, ...flags, checks, supplied: [], notices: [] };
  const { start } = prepareStart(plan, basename(folder), openJournal(folder, env), team.project.repo.root);
  writeText(
    join(folder, FILE),
    JSON.stringify({ start: { ...start, isSession: true, needsPerson: FROM_SESSION }, isTrusted }),
  );
}

export function hasBegun(folder: string): boolean {
  return existsSync(join(folder, FILE));
}

/** Gives `work` the session to itself, since hooks of parallel calls run at the same time. */
export function withSession<Value>(
  folder: string,
  env: NodeJS.ProcessEnv,
  work: (session: Session) => Promise<Value>,
  signal?: AbortSignal,
): Promise<Value> {
  return withCleanup(async (defer) => {
    const text = readText(join(folder, FILE));
    if (!text)
      throw new UserError({
        code: "no-session",
        message: "The files were not recorded when the session began.",
        hint: "",
      });
    defer(await waitForLock(join(folder, "hook"), signal));
    const frozen = sessionFile.parse(JSON.parse(text));
    const journal = openJournal(folder, env);
    const start = journal.state.start ?? frozen.start;
    // Before anything is recorded or shown: the request itself may hold one.
    journal.addSecrets(knownSecrets(start.origin, ignoredPaths(start.origin), env).map(({ value }) => value));
    return work({ ...frozen, start, journal, store: openStore(openRepo(start.origin), folder) });
  });
}

/** Makes the session a run, or takes up one that has stopped. `request` is the first thing that the person asked. */
export function journalSession(session: Session, request: string): void {
  const { journal } = session;
  if (!journal.state.start) {
    const { id, pattern, record } = session.start;
    const topic = slug(journal.redact(firstLineTitle(request))) || pattern;
    session.start = {
      ...session.start,
      request,
      record: posix.join(posix.dirname(record), `${id}-${topic}.md`),
    };
    journal.record({ type: "started", ...session.start });
  }
  if (!journal.state.settings || journal.state.stop) journal.record({ type: "driven", ...DEFAULT_SETTINGS });
}

/** The person's files as they are. */
export function treeOfSession({ start, store, journal }: Session): string {
  const skips = (path: string): boolean =>
    isRecord(path, start.record) || journal.state.files.byproducts.has(path);
  return snapshotWorkTree(store, skips).tree;
}
