import { once } from "node:events";
import { join } from "node:path";
import { execa } from "execa";
import type { Agent } from "../../engine/agent.ts";
import type { Guard } from "../../guard/guard.ts";
import { messageOf, misuse, UserError } from "../../platform/errors.ts";
import { delay, untilAborted } from "../../platform/waiting.ts";
import { type Connection, connect } from "../acp/connection.ts";
import { converse } from "../acp/conversation.ts";
import type { AgentHost, HostOptions, HostSession, HostSetup } from "../host.ts";
import { withBackgroundRule } from "./background.ts";
import { bareFlags, bareFolder } from "./bare.ts";
import { checkCopilotLaunch, copilotCommand } from "./command.ts";
import { copilotHome, findCopilot } from "./executable.ts";
import { launchHome } from "./home.ts";
import { CONVERSATION_VARIABLE, stopLeftovers } from "./leftovers.ts";
import { PLUGIN_NAME } from "./plugin.ts";
import { stopLog } from "./stop-log.ts";
import { unusedToolFlags } from "./unused-tools.ts";
import { requireCopilot } from "./version.ts";

const EXIT_GRACE_MS = 2000;

export function copilotHost(env: NodeJS.ProcessEnv): AgentHost {
  return {
    check: (cwd, setup) => (setup?.toolless ? void findCopilot(env) : checkCopilotLaunch(cwd, env)),
    checkOptions,
    grantsTools: (options) => grantsTools(options, env),
    start: startCopilot,
  };
}

function checkOptions({ passed }: HostOptions): void {
  if (!passed.some((word) => /^--sandbox(=|$)/.test(word))) return;
  throw misuse(
    "--sandbox cannot be used with a request: Copilot ignores it in the mode that the engine uses (--acp), so the roles would run without a sandbox.",
    "Leave it out and run in a container, or leave out the request to work with the team in Copilot itself.",
  );
}

function grantsTools({ yolo, passed }: HostOptions, env: NodeJS.ProcessEnv): boolean {
  const byFlag = passed.some((word) => /^--(yolo|allow-all|allow-all-tools|allow-tool)(=|$)/.test(word));
  return yolo || byFlag || /^\s*(true|1|yes|on|y)\s*$/i.test(env.COPILOT_ALLOW_ALL ?? "");
}

/** One `copilot --acp` serves every conversation of a run. */
function startCopilot(guard: Guard, setup: HostSetup): HostSession {
  checkOptions(setup);
  const { language, readable, toolless } = setup;
  const cwd = toolless ? bareFolder(setup.cwd, guard.folder) : setup.cwd;
  const home = launchHome(copilotHome(guard.env), guard.folder, setup.stateFolder);
  const agents = withBackgroundRule(setup.agents, language);
  const stops = stopLog(join(guard.folder, "stops"));
  const flags = [
    "--acp",
    ...(readable ? ["--add-dir", readable] : []),
    ...(toolless ? bareFlags(cwd) : unusedToolFlags(setup.agents)),
  ];
  const { file, args } = copilotCommand(guard, flags, { ...setup, agents, hooks: stops.hooks });
  const child = execa(file, args, {
    cwd,
    // Started from another Copilot's shell, this one would pass for a leftover of that conversation.
    env: { ...guard.env, ...stops.env, ...home.env, [CONVERSATION_VARIABLE]: undefined },
    extendEnv: false,
    // So that Ctrl-C reaches only us, and we can cancel its turns in order.
    detached: true,
    buffer: { stdout: false },
    reject: false,
  });
  const connected = connect(child);
  connected.catch(() => {}); // Reported by the first turn, if there is one.

  const explain = async (cause: unknown): Promise<UserError> => {
    const ended = await Promise.race([child, delay(EXIT_GRACE_MS / 4)]);
    const said = ended
      ? `Copilot ended unexpectedly. ${ended.stderr.slice(-1000)}`
      : `Copilot refused: ${messageOf(cause)}`;
    const hint = "Check that `copilot` starts and is signed in; `agent-patterns doctor` checks the rest.";
    return new UserError({ code: "copilot-failed", message: said.trim(), hint, cause });
  };

  let closing: Connection["closing"] | undefined;
  const agent: Agent = async (request, signal) => {
    if (request.continuing) home.adopt(request.continuing.conversation);
    try {
      const connection = await untilAborted(connected, signal);
      closing = connection.closing;
      requireCopilot(connection.peerVersion);
      const link = {
        ...connection,
        cwd,
        readable,
        language,
        agentPrefix: `${PLUGIN_NAME}:`,
        watch: stops.watch,
      };
      return await converse(link, request, signal);
    } catch (error) {
      signal.throwIfAborted();
      throw error instanceof UserError ? error : await explain(error);
    }
  };

  return {
    agent: stopLeftovers(agent, stops.marker),
    async close() {
      await Promise.all(closing?.values() ?? []);
      child.stdin.end();
      // Copilot exits when its input closes, and stores its conversations as it does.
      await Promise.race([once(child, "exit"), child, delay(EXIT_GRACE_MS)]);
    },
  };
}
