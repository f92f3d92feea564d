import { join } from "node:path";
import * as z from "zod";
import { DEFAULT_TESTS } from "../checks/change/test-files.ts";
import { type ResolvedChecks, resolveChecks } from "../checks/resolve.ts";
import type { Settings } from "../engine/journal/events.ts";
import { DEFAULT_SETTINGS } from "../engine/run.ts";
import type { Repo } from "../git/git.ts";
import { AppendLog } from "../platform/append-log.ts";
import { UserError } from "../platform/errors.ts";
import { CONFIG_FILE } from "../platform/paths.ts";
import { hash } from "../platform/text.ts";
import type { Runtime } from "../runs/runtime.ts";
import { WHEREABOUTS } from "../workspace/relocate.ts";

/** What every task of a repo is set up and judged with. It is all as the repo has it today. */
export interface EvalSetup extends Runtime {
  repo: Repo;
  /** Stored scores are keyed by exactly these. */
  checks: Record<"setup" | "verify" | "copy" | "tests", string[]>;
  resolved: ResolvedChecks;
  settings: Settings;
  /** How far each run of a repo's evaluations has come, so that none is paid for twice. */
  log: AppendLog<Entry>;
  /** The log's last entry for each key. */
  latest: ReadonlyMap<string, Entry>;
}

export function openEvalSetup(repo: Repo, runtime: Runtime, given: Partial<Settings> = {}): EvalSetup {
  const settings = { ...DEFAULT_SETTINGS, ...given };
  const resolved = resolveChecks(repo, {});
  const { setup = [], verify, copy = [], tests = DEFAULT_TESTS } = resolved.config;
  const checks = { setup, verify, copy, tests };
  for (const text of resolved.notes) runtime.ui.note(text);
  const fault = "Tasks are judged by the repository's tests, and no command that runs them was found.";
  const hint = `Put \`verify: [<your test command>]\` in ${CONFIG_FILE}.`;
  if (checks.verify.length === 0) throw new UserError("no-checks", fault, hint);
  const leadsBack = (name: string): boolean => WHEREABOUTS.test(name) || name === "GITHUB_WORKSPACE";
  const env = Object.fromEntries(Object.entries(runtime.env).filter(([name]) => !leadsBack(name)));
  const latest = new Map<string, Entry>();
  const log = new AppendLog(join(repo.stateDir, "eval/log.jsonl"), LOG, (it) => latest.set(it.key, it));
  return { ...runtime, env, repo, resolved, checks, settings, log, latest };
}

/** A name for all that a stored result depends on. */
export function resultKey(...facts: unknown[]): string {
  return hash(facts).slice(0, 32);
}

const score = z.object({
  status: z.string(),
  resolved: z.boolean(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedTokens: z.number(),
  elapsedMs: z.number(),
});

const key = z.string();
const entry = z.discriminatedUnion("type", [
  // Of a task: its tests fail at its base and pass on its commit.
  z.object({ type: z.literal("fair"), key }),
  // Of a run: its team has a checkout in `folder`, has ended its work there, or has been scored.
  z.object({ type: z.literal("placed"), key, folder: z.string() }),
  z.object({ type: z.literal("ended"), key, folder: z.string() }),
  z.object({ type: z.literal("scored"), key, score }),
  z.object({ type: z.literal("dropped"), key }),
]);
const LOG = { name: "evaluation log", version: 1, entry };

/** How one run did. */
export type Score = z.infer<typeof score>;
type Entry = z.infer<typeof entry>;
