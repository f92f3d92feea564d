// One `copilot --acp` serves every conversation of a run.

import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import type { ClientContext, NewSessionResponse } from "@agentclientprotocol/sdk";
import { execa, type ResultPromise } from "execa";
import type { AgentEvent, AgentRequest, Turn } from "../engine/agent.ts";
import type { Guard } from "../guard/guard.ts";
import { version } from "../package.ts";
import { delay, untilAborted } from "../platform/async.ts";
import { compact, mapValues, toArray } from "../platform/collections.ts";
import { errorMessage, UserError } from "../platform/errors.ts";
import { makePrivateFolder } from "../platform/files.ts";
import { detachedOptions, trackChild } from "../platform/processes.ts";
import { hasFlag } from "../platform/shell.ts";
import { fill, template } from "../platform/templates.ts";
import { parseAgent } from "../teams/agents/agent-file.ts";
import { grants, grantsChange } from "../teams/agents/tools.ts";
import * as launch from "./command.ts";
import * as confine from "./confinement.ts";
import { type AgentHost, CONVERSATION_VARIABLE, type HostSetup, PLAIN_AGENT, stopLeftovers } from "./host.ts";
import * as settings from "./settings.ts";
import { ModelCalls, SESSION_EVENT, SUBSCRIPTION, sessionEventSchema } from "./stream.ts";
import { CANCEL_GRACE_MS, Exchange } from "./turn.ts";

const EXIT_GRACE_MS = 2000;
const MAX_REFUSALS = 5;

export function copilotHost(env: NodeJS.ProcessEnv): AgentHost {
  return {
    check: (cwd, setup) =>
      setup?.toolless ? void launch.findCopilot(env) : launch.checkCopilotLaunch(cwd, env),
    refuseUnconfined: ({ passed }) => settings.refuseSandbox(passed, env),
    grantsTools: (options) => settings.grantsTools(options, env),
    policyRefusal: () => toArray(settings.yoloPolicyFile(env)).map(settings.yoloForbidden)[0],
    start(guard, setup) {
      const session = new CopilotSession(guard, setup);
      const agent = stopLeftovers(session.takeTurn.bind(session), `${STOPS_VARIABLE}=${session.stops}`);
      return { agent, close: () => session.close() };
    },
  };
}

// A shell's append, because starting Node for every turn would cost as much as the turn.
const STOPS_VARIABLE = "AGENT_PATTERNS_STOPS";
const NOTE_STOP = {
  type: "command",
  bash: `cat >> "$${STOPS_VARIABLE}"`,
  powershell: `$input | Add-Content -LiteralPath $env:${STOPS_VARIABLE}`,
};

class CopilotSession {
  readonly stops: string;
  readonly #logs: string;
  readonly #cwd: string;
  readonly #child: ResultPromise<{ buffer: { stdout: false }; reject: false }>;
  readonly #connected: Promise<ClientContext>;
  /** By conversation. One with no exchange is not heard, which keeps a loaded history out of the new answer. */
  readonly #exchanges = new Map<string, Exchange>();
  /** Conversations that are still being closed, and so cannot be loaded yet. */
  readonly #closing = new Map<string, Promise<unknown>>();

  constructor(
    private guard: Guard,
    private setup: HostSetup,
  ) {
    const { passed, readable, reach, confinement, toolless, stateFolder = guard.folder } = setup;

    this.#cwd = toolless ? settings.bareFolder(setup.cwd, guard.folder) : setup.cwd;
    this.#logs = makePrivateFolder(join(stateFolder, "logs"));
    this.stops = join(guard.folder, "stops");
    writeFileSync(this.stops, "");
    const flags = ["--acp", ...(toolless ? settings.bareFlags(this.#cwd) : unusedToolFlags(setup.agents))];
    if (!hasFlag(passed, "--log-dir")) flags.push("--log-dir", this.#logs);
    if (readable) flags.push("--add-dir", readable);
    if (confinement) flags.push(...confine.grantsAfterFirstLine(passed));
    if (reach) confine.writeReach(guard.folder, reach);
    const fileHook = launch.programHook(["files", guard.folder], confine.FILE_TOOLS);
    const limits = [reach && { ...fileHook, ...confine.NEVER_LATE }, confinement && confine.CONFINING_HOOK];
    const hooks = { agentStop: [NOTE_STOP], preToolUse: compact(limits) };
    const plugin = { agents: withBackgroundRule(setup), hooks };
    const outer = confinement ? confine.outerEnvironment(guard, confinement, this.#cwd) : guard.env;
    const [file, args] = launch.copilotCommand({ ...guard, env: outer }, flags, { ...setup, ...plugin });
    const COPILOT_HOME = launch.launchHome(settings.copilotHome(guard.env), guard.folder, stateFolder);
    // Started from another Copilot's shell, this one would pass for a leftover of that conversation.
    const own = { COPILOT_HOME, [STOPS_VARIABLE]: this.stops, [CONVERSATION_VARIABLE]: undefined };
    const env = { ...outer, ...own, COPILOT_SKILLS_DIRS: settings.skillFolders(guard.env) };
    // Apart, so that Ctrl-C reaches only us, and we can cancel its turns in order.
    const options = { cwd: this.#cwd, env, extendEnv: false, ...detachedOptions() };
    this.#child = execa(file, args, { ...options, buffer: { stdout: false }, reject: false });
    trackChild(this.#child, env);
    this.#connected = this.#connect();
    this.#connected.catch(() => {}); // Reported by the first turn, if there is one.
  }

  async takeTurn(request: AgentRequest, signal: AbortSignal): Promise<Turn> {
    try {
      return await this.#speak(await untilAborted(this.#connected, signal), request, signal);
    } catch (cause) {
      signal.throwIfAborted();
      if (cause instanceof UserError) throw cause;
      const ended = await Promise.race([this.#child, delay(EXIT_GRACE_MS / 4)]);
      const from = launch.findCopilot(this.guard.env);
      const fate = this.#child.pid ? "ended unexpectedly" : `could not be started from ${from}`;
      const said = `Copilot ${ended ? `${fate}. ${ended.stderr?.slice(-1000) ?? ""}` : `refused: ${errorMessage(cause)}`}`;
      const hint = "Check that `copilot` starts and is signed in; `agent-patterns doctor` checks the rest.";
      throw new UserError("copilot-failed", said.trim(), hint, { cause });
    }
  }

  /** Copilot exits when its input closes, and stores its conversations as it does. */
  async close(): Promise<void> {
    await Promise.all(this.#closing.values());
    this.#child.stdin.end();
    await Promise.race([once(this.#child, "exit"), this.#child, delay(EXIT_GRACE_MS)]);
  }

  async #connect(): Promise<ClientContext> {
    const [input, output] = [Writable.toWeb(this.#child.stdin), Readable.toWeb(this.#child.stdout)];
    const exchangeOf = ({ sessionId }: { sessionId: string }): Exchange | undefined =>
      this.#exchanges.get(sessionId);
    // Loaded here, while the child is starting.
    const { client, ndJsonStream, PROTOCOL_VERSION } = await import("./sdk.ts");
    const { agent: peer } = client({ name: "agent-patterns" })
      .onNotification("session/update", ({ params }) => exchangeOf(params)?.take(params.update))
      .onNotification(SESSION_EVENT, sessionEventSchema, ({ params }) => exchangeOf(params)?.take(params))
      .onRequest("session/request_permission", async ({ params }) => {
        const optionId = await exchangeOf(params)?.permit(params);
        return { outcome: optionId ? { outcome: "selected", optionId } : { outcome: "cancelled" } };
      })
      .connect(ndJsonStream(input, output as ReadableStream<Uint8Array>));
    const { agentInfo } = await peer.request("initialize", {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities: { _meta: SUBSCRIPTION },
      clientInfo: { name: "agent-patterns", version },
    });
    launch.requireCopilot(agentInfo?.version);
    return peer;
  }

  /** Loads the conversation that the request continues, or else opens a new one. Gives its id, and what to say there. */
  async #open(peer: ClientContext, request: AgentRequest): Promise<[string, string]> {
    const { agent, continuing, cwd = this.#cwd } = request;
    const { setup, guard } = this;
    const place = { cwd, mcpServers: [] };
    const earlier = continuing && { sessionId: continuing.conversation };
    await this.#closing.get(earlier?.sessionId ?? "");
    const loaded =
      earlier && (await peer.request("session/load", { ...place, ...earlier }).catch(() => undefined));
    const { sessionId, configOptions }: NewSessionResponse = loaded
      ? { ...loaded, ...earlier }
      : await peer.request("session/new", place);
    const isYoloOff = configOptions?.find(({ id }) => id === "allow_all")?.currentValue === "off";
    if (isYoloOff && needsYolo(request, setup))
      throw settings.yoloForbidden(settings.yoloPolicyFile(guard.env));
    const set = (configId: string, value: string): Promise<unknown> =>
      peer.request("session/set_config_option", { sessionId, configId, value });
    if (agent !== PLAIN_AGENT) await set("agent", `${launch.PLUGIN_NAME}:${agent}`);
    // With a custom provider an agent file's own `model` is ignored. And a conversation that is loaded keeps its
    // model, although a wrong name may be why the run stopped.
    const usual = setup.model ?? (hasFlag(setup.passed, "--model") ? undefined : guard.env.COPILOT_MODEL);
    const model = request.model ?? (continuing && usual);
    if (model) await set("model", model);
    return [sessionId, (loaded && continuing?.prompt) || request.prompt];
  }

  /** The conversation is closed afterwards, so that memory stays flat. */
  async #speak(peer: ClientContext, request: AgentRequest, signal: AbortSignal): Promise<Turn> {
    const [sessionId, prompt] = await untilAborted(this.#open(peer, request), signal);
    const { setup, stops } = this;
    const link = { peer, sessionId, stops, setup: { ...setup, cwd: this.#cwd }, logs: this.#logs };
    const calls = new ModelCalls();
    let hasActed = false;
    const observe = (event: AgentEvent): void => {
      hasActed ||= event.type === "tool-started" && event.action !== undefined;
      request.observe(event);
    };

    try {
      observe({ type: "opened", conversation: sessionId });
      // A refused permission ends Copilot's turn, but need not end the role's.
      let refused: string | undefined;
      for (let refusals = 0, said = prompt; refusals <= MAX_REFUSALS; ) {
        const exchange = new Exchange(link, { ...request, observe }, calls);
        this.#exchanges.set(sessionId, exchange);
        const text = await exchange.send(said, signal);
        const words = exchange.words.join("\n\n");
        if (text !== undefined && !words) return { text, conversation: sessionId };
        // A person who answers in words is steering the role, and may do so for as long as they like.
        if (!words) refusals++;
        [refused, said] = [exchange.refused, fill(`${setup.language}/denied.md`, { words })];
      }
      const yolo =
        settings.asksForYolo(setup) || settings.yoloPolicyFile(this.guard.env) ? "" : "with --yolo, ";
      const hint = `Resume at a terminal, ${yolo}or with a grant such as: -- --allow-tool='shell(npm:*)'`;
      const message = `${request.agent} keeps asking for a permission that it is not given: ${refused}`;
      throw new UserError("no-permission", message, hint);
    } finally {
      this.#exchanges.delete(sessionId);
      if (calls.usage)
        observe({ type: "spent", usage: { ...calls.usage, credits: calls.credits || undefined } });
      const closed = peer.request("session/close", { sessionId }).catch(() => {});
      this.#closing.set(sessionId, Promise.race([closed, delay(CANCEL_GRACE_MS)]));
      // A turn that only read has left nothing running, so the next one need not wait.
      if (hasActed) await this.#closing.get(sessionId);
    }
  }
}

/** Whether the role would be refused every edit and command, were --yolo turned off. */
function needsYolo({ agent, permit }: AgentRequest, setup: HostSetup): boolean {
  if (permit || !settings.asksForYolo(setup) || hasFlag(setup.passed, "--allow-tool")) return false;
  const file = setup.agents[agent];
  return file === undefined || grantsChange(parseAgent(agent, file).tools);
}

/** Copilot gives every agent `sql`. It adds 5,000 characters to each request, and lets a judge search the authors' conversations. */
function unusedToolFlags(agents: HostSetup["agents"]): string[] {
  const tools = Object.entries(agents).flatMap(([name, text]) => parseAgent(name, text).tools ?? "*");
  return tools.some((tool) => /^(sql|\*)$/i.test(tool)) ? [] : ["--excluded-tools=sql"];
}

/** Copilot's own prompt tells a model to stop and await a notification, which here would end its turn. */
function withBackgroundRule({ agents, language }: HostSetup): HostSetup["agents"] {
  const rule = `\n${template(`${language}/background.md`)}`;
  const runs = (file: string, name: string): boolean => grants(parseAgent(name, file).tools, "execute");
  return mapValues(agents, (file, name) => (runs(file, name) ? file + rule : file));
}
