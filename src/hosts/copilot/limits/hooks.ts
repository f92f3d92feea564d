import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Teams } from "../../../config/project.ts";
import type { Guard } from "../../../guard/guard.ts";
import type { Pattern } from "../../../patterns/pattern.ts";
import { makePrivateFolder } from "../../../platform/files.ts";
import { copilotHome } from "../executable.ts";
import { type Hooks, programHook, programHookIf } from "../plugin.ts";
import { rulesOf } from "./rules.ts";
import { type Setup, talliesFolder } from "./tally.ts";

/**
 * The hooks that hold a lead in Copilot's own UI to its pattern. Each costs a start of Node, so there are
 * only two. What more hooks could report is read from the transcript, when it is needed.
 */
export function limitHooks(guard: Guard, teams: Teams, pattern: Pattern): Hooks {
  const folder = makePrivateFolder(join(guard.folder, "limits"));
  const setup: Setup = { folder, sessions: join(copilotHome(), "session-state"), ...rulesOf(teams, pattern) };
  const file = join(folder, "setup.json");
  writeFileSync(file, JSON.stringify(setup));
  return {
    preToolUse: [programHook("keep-limits", [file], "task|write_agent")],
    agentStop: [programHookIf(talliesFolder(setup), "keep-limits", [file])],
  };
}
