// The preToolUse hook for Copilot's shell on Windows.
import { json } from "node:stream/consumers";
import * as z from "zod";
import { GUARD_VARIABLE } from "../../guard/marker.ts";
import { withGuardedGit } from "../../guard/powershell.ts";

const call = z.object({ toolArgs: z.looseObject({ command: z.string() }) });

const toolArgs = call.safeParse(await json(process.stdin)).data?.toolArgs;
const folder = process.env[GUARD_VARIABLE];
const command = toolArgs && folder && withGuardedGit(toolArgs.command, folder, process.env);
if (command) process.stdout.write(JSON.stringify({ modifiedArgs: { ...toolArgs, command } }));
