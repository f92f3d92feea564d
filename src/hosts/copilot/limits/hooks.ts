import { join } from "node:path";
import type { Teams } from "../../../config/project.ts";
import { HOOK_TIMEOUT_SEC } from "../../../guard/agent-hooks.ts";
import { type Pattern, patternsUnder } from "../../../patterns/pattern.ts";
import { makePrivateFolder, writeText } from "../../../platform/files.ts";
import { copilotHome } from "../executable.ts";
import type { Hooks } from "../plugin.ts";
import { programHook, programHookIf } from "../plugin.ts";
import { rulesOf } from "./rules.ts";
import type { Setup } from "./tally.ts";
import { setupFile, talliesFolder } from "./tally.ts";

/** Works out all that the hooks need to know, and leaves it in `folder`. `run` is the session's own folder. */
export function writeSetup(
  folder: string,
  run: string,
  teams: Teams,
  pattern: Pattern,
  model?: string,
): Setup {
  const rules = rulesOf(teams, pattern);
  // The person can switch to another team with /agent.
  const own = patternsUnder(teams.catalog, pattern);
  const others = [...teams.catalog.values()].filter((each) => !own.includes(each));
  const roles = Object.assign({}, ...others.map((each) => rulesOf(teams, each).roles), rules.roles);
  const setup = { ...rules, roles, folder, run, model, sessions: join(copilotHome(), "session-state") };
  makePrivateFolder(folder);
  writeText(setupFile(folder), JSON.stringify(setup));
  return setup;
}

/**
 * The hooks that hold a lead in Copilot's own UI to its pattern. Each costs a start of Node, so there are
 * only two. What more hooks could report is read from the transcript, when it is needed.
 */
export function limitHooks(setup: Setup): Hooks {
  const patient = { timeoutSec: HOOK_TIMEOUT_SEC };
  return {
    preToolUse: [{ ...programHook("keep-limits", [setup.folder], "task|write_agent"), ...patient }],
    agentStop: [{ ...programHookIf(talliesFolder(setup), "keep-limits", [setup.folder]), ...patient }],
  };
}
