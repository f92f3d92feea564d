import { once } from "node:events";
import { join } from "node:path";
import { execa } from "execa";
import { parseAgent } from "../../agents/agent-file.ts";
import { grantsChange } from "../../agents/tools.ts";
import type { Agent, AgentRequest } from "../../engine/agent.ts";
import type { Guard } from "../../guard/guard.ts";
import { messageOf, UserError } from "../../platform/errors.ts";
import { makePrivateFolder } from "../../platform/files.ts";
import { apartFromTerminal, trackChild } from "../../platform/processes.ts";
import { hasFlag } from "../../platform/shell.ts";
import { delay, untilAborted } from "../../platform/waiting.ts";
import { type Connection, connect } from "../acp/connection.ts";
import { converse } from "../acp/conversation.ts";
import type { AcpLink } from "../acp/link.ts";
import type { AgentHost, HostOptions, HostSession, HostSetup } from "../host.ts";
import { withBackgroundRule } from "./background.ts";
import { bareFlags, bareFolder } from "./bare.ts";
import { checkCopilotLaunch, copilotCommand } from "./command.ts";
import { copilotHome, findCopilot } from "./executable.ts";
import { launchHome } from "./home.ts";
import { CONVERSATION_VARIABLE, stopLeftovers } from "./leftovers.ts";
import { PLUGIN_NAME } from "./plugin.ts";
import { watchRetryAfter } from "./retry-after.ts";
import { asksForYolo, grantsSingleTools, refuseSandbox, yoloForbidden, yoloPolicyFile } from "./safety.ts";
import { stopLog } from "./stop-log.ts";
import { unusedToolFlags } from "./unused-tools.ts";
import { requireCopilot } from "./version.ts";

const EXIT_GRACE_MS = 2000;

export function copilotHost(env: NodeJS.ProcessEnv): AgentHost {
  return {
    check: (cwd, setup) => (setup?.toolless ? void findCopilot(env) : checkCopilotLaunch(cwd, env)),
    checkOptions: ({ passed }) => refuseSandbox(passed, env),
    grantsTools: (options) => grantsTools(options, env),
    policyRefusal() {
      const file = yoloPolicyFile(env);
      return file === undefined ? undefined : yoloForbidden(file);
    },
    start: startCopilot,
  };
}

function grantsTools(options: HostOptions, env: NodeJS.ProcessEnv): boolean {
  const grantsAll =
    asksForYolo(options) ||
    options.passed.includes("--allow-all-tools") ||
    /^\s*(true|1|yes|on|y)\s*$/i.test(env.COPILOT_ALLOW_ALL ?? "");
  return grantsSingleTools(options.passed) || (grantsAll && !yoloPolicyFile(env));
}

/** Whether the role would be refused every edit and command, were --yolo turned off. */
function needsYolo({ agent, permit }: AgentRequest, setup: HostSetup): boolean {
  if (permit || !asksForYolo(setup) || grantsSingleTools(setup.passed)) return false;
  const file = setup.agents[agent];
  return file === undefined || grantsChange(parseAgent(agent, file).tools);
}

/** One `copilot --acp` serves every conversation of a run. */
function startCopilot(guard: Guard, setup: HostSetup): HostSession {
  const { language, readable, toolless } = setup;
  if (!toolless) refuseSandbox(setup.passed, guard.env);
  const cwd = toolless ? bareFolder(setup.cwd, guard.folder) : setup.cwd;
  const home = launchHome(copilotHome(guard.env), guard.folder, setup.stateFolder);
  const agents = withBackgroundRule(setup.agents, language);
  const stops = stopLog(join(guard.folder, "stops"));
  const logs = makePrivateFolder(join(setup.stateFolder ?? guard.folder, "logs"));
  const flags = [
    "--acp",
    ...(hasFlag(setup.passed, "--log-dir") ? [] : ["--log-dir", logs]),
    ...(readable ? ["--add-dir", readable] : []),
    ...(toolless ? bareFlags(cwd) : unusedToolFlags(setup.agents)),
  ];
  const { file, args } = copilotCommand(guard, flags, { ...setup, agents, hooks: stops.hooks });
  // Started from another Copilot's shell, this one would pass for a leftover of that conversation.
  const env = { ...guard.env, ...stops.env, ...home.env, [CONVERSATION_VARIABLE]: undefined };
  const child = execa(file, args, {
    cwd,
    env,
    extendEnv: false,
    // So that Ctrl-C reaches only us, and we can cancel its turns in order.
    ...apartFromTerminal(),
    buffer: { stdout: false },
    reject: false,
  });
  trackChild(child, env);
  const connected = connect(child);
  connected.catch(() => {}); // Reported by the first turn, if there is one.

  const explain = async (cause: unknown): Promise<UserError> => {
    const ended = await Promise.race([child, delay(EXIT_GRACE_MS / 4)]);
    const fate = child.pid === undefined ? `could not be started from ${file}` : "ended unexpectedly";
    const said = ended
      ? `Copilot ${fate}. ${ended.stderr?.slice(-1000) ?? ""}`
      : `Copilot refused: ${messageOf(cause)}`;
    const hint = "Check that `copilot` starts and is signed in; `agent-patterns doctor` checks the rest.";
    return new UserError({ code: "copilot-failed", message: said.trim(), hint, cause });
  };

  const mayAdviseYolo = !asksForYolo(setup) && !yoloPolicyFile(guard.env);
  const hasOwnModel = hasFlag(setup.passed, "--model");
  const usualModel = setup.model ?? (hasOwnModel ? undefined : guard.env.COPILOT_MODEL);
  let closing: Connection["closing"] | undefined;
  const agent: Agent = async (request, signal) => {
    if (request.continuing) home.adopt(request.continuing.conversation);
    try {
      const connection = await untilAborted(connected, signal);
      closing = connection.closing;
      requireCopilot(connection.peerVersion);
      const link: AcpLink = {
        ...connection,
        cwd,
        readable,
        language,
        agentPrefix: `${PLUGIN_NAME}:`,
        mayAdviseYolo,
        checkSession({ configOptions }) {
          const isOff = configOptions?.some(
            ({ id, currentValue }) => id === "allow_all" && currentValue === "off",
          );
          if (isOff && needsYolo(request, setup)) throw yoloForbidden(yoloPolicyFile(guard.env));
        },
        watch: (conversation: string) => ({
          ...stops.watch(conversation),
          retryAfterMs: watchRetryAfter(logs),
        }),
      };
      // A conversation that is loaded keeps its model, although a wrong name may be why the run stopped.
      const model = request.model ?? (request.continuing && usualModel);
      return await converse(link, { ...request, model }, signal);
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
