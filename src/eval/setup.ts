import { createHash } from "node:crypto";
import { parseConfig, readConfigText } from "../config/project.ts";
import type { Config } from "../config/schema.ts";
import { detectChecks } from "../evidence/detect/detect.ts";
import { DEFAULT_TESTS } from "../evidence/globs.ts";
import type { Repo } from "../git/repo.ts";
import type { Settings } from "../journal/events.ts";
import { UserError } from "../platform/errors.ts";
import { CONFIG_FILE } from "../platform/places.ts";
import { listOf } from "../platform/shape.ts";
import type { Runtime } from "../runs/runtime.ts";
import { DETECTED, type RepoCommand } from "../runs/trust.ts";
import { EvalLog } from "./log.ts";

/** What every task of a repo is set up and judged with. It is all as the repo has it today. */
export interface EvalSetup extends Runtime {
  repo: Repo;
  config: Config;
  checks: Record<"setup" | "verify" | "copy" | "tests", string[]>;
  settings: Settings;
  log: EvalLog;
}

// Shells and npm note here where a command was given, which would lead a team back to the repo.
const WHEREABOUTS = /^(PWD|OLDPWD|INIT_CWD|GITHUB_WORKSPACE|npm_config_local_prefix|npm_package_json)$/;

export function openEvalSetup(repo: Repo, settings: Settings, runtime: Runtime): EvalSetup {
  const config = parseConfig(readConfigText(repo.root) ?? "{}").value;
  const declared = config.verify === undefined ? detectChecks(repo.root) : undefined;
  const checks = {
    setup: listOf(config.setup ?? declared?.setup),
    verify: listOf(config.verify ?? declared?.verify),
    copy: listOf(config.copy),
    tests: listOf(config.tests ?? DEFAULT_TESTS),
  };
  for (const text of declared?.notes ?? []) runtime.ui.note(text);
  if (checks.verify.length === 0)
    throw new UserError({
      code: "no-checks",
      message: "Tasks are judged by the repository's tests, and no command that runs them was found.",
      hint: `Put \`verify: [<your test command>]\` in ${CONFIG_FILE}.`,
    });
  const env = Object.fromEntries(Object.entries(runtime.env).filter(([name]) => !WHEREABOUTS.test(name)));
  return { ...runtime, env, repo, config, checks, settings, log: new EvalLog(repo) };
}

export function commandsOfSetup({ config, checks }: EvalSetup): RepoCommand[] {
  return (["setup", "verify"] as const).flatMap((key) =>
    checks[key].map((text) => ({ from: `${config[key] ? CONFIG_FILE : DETECTED} (${key})`, text })),
  );
}

/** A name for all that a stored result depends on. */
export function keyOf(...facts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(facts)).digest("hex").slice(0, 32);
}
