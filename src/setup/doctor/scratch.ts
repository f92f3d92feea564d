import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa, type Result } from "execa";
import { stringify } from "yaml";
import { git } from "../../git/git.ts";
import { BIN } from "../../package.ts";
import { withCleanup } from "../../platform/async.ts";
import { mapValues } from "../../platform/collections.ts";
import { copyTree, makeTempFolder, readText, removeTree, writeText } from "../../platform/files.ts";
import { CONFIG_FILE, INSTRUCTIONS_FILE, OWN_PATTERNS } from "../../platform/paths.ts";
import { oneLine, shorten } from "../../platform/text.ts";
import { type AgentFile, withFrontmatter } from "../../teams/agents/agent-file.ts";
import type { Project } from "../../teams/project.ts";
import { type Script, sendReply, serveModel } from "./scripted-model.ts";

// These could lead to a real model, to the person's account, or back to the real repository.
const LEFT_BEHIND =
  /^(COPILOT_(?!AUTO_UPDATE$|CLI_)|GH_|GITHUB_|AGENT_PATTERNS_GUARD$|GIT_(?!EXEC_PATH$|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)$)|OTEL_|(HTTPS?|ALL)_PROXY$)/i;
const TIMEOUT_MS = 180_000;

/** `said` is what it wrote to stderr, short enough for a message. */
type Launch = Pick<Result<object>, "failed" | "stdout" | "stderr"> & { said: string };
type Use<Value> = (scratch: Scratch) => Value;

/** Gives `work` a scratch repository whose one commit holds what `fill` has written, and removes it afterwards. */
export function withScratch<T>(signal: AbortSignal, fill: Use<void>, work: Use<Promise<T>>): Promise<T> {
  return withCleanup((defer) => {
    const scratch = new Scratch(signal);
    defer(() => removeTree(dirname(scratch.root)));
    fill(scratch);
    scratch.commit();
    return work(scratch);
  });
}

/** A throwaway repository with a bare remote, and a Copilot home with none of the person's servers or hooks. */
export class Scratch {
  readonly #folder = makeTempFolder("agent-patterns-scratch-");
  readonly root = join(this.#folder, "repo");
  readonly #remote = join(this.#folder, "remote.git");

  readonly env: NodeJS.ProcessEnv = {
    ...mapValues(process.env, (value, name) => (LEFT_BEHIND.test(`${name}`) ? undefined : value)),
    COPILOT_HOME: join(this.#folder, "copilot"),
    TMPDIR: this.#folder,
    XDG_CONFIG_HOME: join(this.#folder, "config"),
    XDG_STATE_HOME: join(this.#folder, "state"),
    NO_COLOR: "1",
  };
  constructor(private signal: AbortSignal) {
    mkdirSync(this.root);
  }

  /** Copies the teams, and nothing that would start a server or a command. */
  copy({ repo, config }: Project, agents: readonly AgentFile[]): void {
    const textOf = (path: string): string => readText(join(repo.root, path), path) ?? "";
    const { language, patterns, limits, records } = config;
    writeText(join(this.root, CONFIG_FILE), stringify({ language, patterns, limits, records }));
    writeText(join(this.root, INSTRUCTIONS_FILE), textOf(INSTRUCTIONS_FILE));
    // Only the engine runs a pattern's `run:` steps, and it is never given one of these.
    if (existsSync(join(repo.root, OWN_PATTERNS)))
      copyTree(join(repo.root, OWN_PATTERNS), join(this.root, OWN_PATTERNS), { followLinks: true });
    for (const { file, data, body } of agents) {
      const { hooks, "mcp-servers": servers, ...rest } = data;
      const text = hooks || servers ? withFrontmatter({ data: rest, body }) : textOf(file);
      writeText(join(this.root, file), text);
    }
  }

  /** Makes what has been written a repository with one commit. */
  commit(): void {
    this.#git("init", "--quiet", "--template=", "--initial-branch=main", "--bare", this.#remote);
    this.#git("init", "--quiet", "--template=", "--initial-branch=main");
    const settings = {
      "user.name": "agent-patterns",
      "user.email": "scratch@example.invalid",
      "commit.gpgSign": "false",
      "push.gpgSign": "false",
      "core.hooksPath": join(this.#folder, "no-hooks"),
      "remote.origin.url": this.#remote,
      "remote.origin.fetch": "+refs/heads/*:refs/remotes/origin/*",
    };
    for (const [key, value] of Object.entries(settings)) this.#git("config", key, value);
    this.#git("add", "--all");
    this.#git("commit", "--quiet", "--allow-empty", "--message", "First commit");
  }

  push(): void {
    this.#git("push", "--quiet", "--set-upstream", "origin", "main");
  }

  /** Without this, `copilot -p` skips the repo's hooks. */
  trustFolder(): void {
    writeText(join(this.#folder, "copilot", "config.json"), JSON.stringify({ trustedFolders: [this.root] }));
  }

  remoteRefs(): string {
    return this.#git("--git-dir", this.#remote, "for-each-ref");
  }

  /** Runs this CLI, just as the person would. */
  cli(args: string[], script: Script): Promise<Launch> {
    return this.launch(process.execPath, [BIN, ...args], script);
  }

  async launch(program: string, args: string[], script: Script): Promise<Launch> {
    this.signal.throwIfAborted();
    const model = await serveModel((call, response) => sendReply(response, script(call)));
    const { failed, stdout, stderr, timedOut } = await execa(program, args, {
      cwd: this.root,
      env: { ...this.env, ...model.env },
      stdin: "ignore",
      reject: false,
      timeout: TIMEOUT_MS,
      cancelSignal: this.signal,
      // Its own clean-up would end us on a signal, before the scratch copy is removed.
      cleanup: false,
    }).finally(model.close);
    this.signal.throwIfAborted();
    const said = timedOut ? "It did not end within 3 minutes." : shorten(oneLine(stderr), 400);
    return { failed, stdout, stderr, said };
  }

  #git(...args: string[]): string {
    return git(this.root, args, { env: this.env });
  }
}
