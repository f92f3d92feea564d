import { DEFAULT_TESTS } from "../checks/globs.ts";
import { type ResolvedChecks, resolveChecks } from "../checks/resolve.ts";
import type { Repo } from "../git/repo.ts";
import type { Settings } from "../journal/events.ts";
import { UserError } from "../platform/errors.ts";
import { hash } from "../platform/hash.ts";
import { CONFIG_FILE } from "../platform/places.ts";
import type { Runtime } from "../runs/runtime.ts";
import { EvalLog } from "./log.ts";

/** What every task of a repo is set up and judged with. It is all as the repo has it today. */
export interface EvalSetup extends Runtime {
  repo: Repo;
  /** Stored scores are keyed by exactly these. */
  checks: Record<"setup" | "verify" | "copy" | "tests", string[]>;
  resolved: ResolvedChecks;
  settings: Settings;
  log: EvalLog;
}

// Shells and npm note here where a command was given, which would lead a team back to the repo.
const WHEREABOUTS = /^(PWD|OLDPWD|INIT_CWD|GITHUB_WORKSPACE|npm_config_local_prefix|npm_package_json)$/;

export function openEvalSetup(repo: Repo, settings: Settings, runtime: Runtime): EvalSetup {
  const resolved = resolveChecks(repo, {}, runtime.env);
  const { setup = [], verify, copy = [], tests = DEFAULT_TESTS } = resolved.config;
  const checks = { setup, verify, copy, tests };
  for (const text of resolved.notes) runtime.ui.note(text);
  if (checks.verify.length === 0)
    throw new UserError({
      code: "no-checks",
      message: "Tasks are judged by the repository's tests, and no command that runs them was found.",
      hint: `Put \`verify: [<your test command>]\` in ${CONFIG_FILE}.`,
    });
  const env = Object.fromEntries(Object.entries(runtime.env).filter(([name]) => !WHEREABOUTS.test(name)));
  return { ...runtime, env, repo, resolved, checks, settings, log: new EvalLog(repo) };
}

/** A name for all that a stored result depends on. */
export function keyOf(...facts: unknown[]): string {
  return hash(facts).slice(0, 32);
}
