import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { execa, execaSync } from "execa";
import { fakeHost } from "./fake-host.ts";
import { canRunInProcess, runInProcess } from "./in-process.ts";
import { serveScript } from "./scripted-model.ts";

const TOOLS = [resolve("node_modules/.bin"), resolve(".tools/bin")];

// As in a Codespace. Many tests have their commands leave a trace in the home folder.
const NO_SANDBOX = resolve("test/support/no-sandbox");

/** A scratch home, a repo with one commit on `main`, and its bare remote. Nothing of the machine's leaks in. */
export function createBox(packed, { name = "repo", isConfined = false } = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "ap-")));
  const [home, root, remote, tmp] = ["home", name, "remote.git", "tmp"].map((part) => join(folder, part));
  const cleanups = [];
  let host = fakeHost(() => ({ status: 401 }));
  const env = {
    PATH: [packed.bin, ...(isConfined ? [] : [NO_SANDBOX]), ...TOOLS, process.env.PATH].join(delimiter),
    HOME: home,
    TMPDIR: tmp,
    LANG: "C.UTF-8",
    TERM: "xterm-256color",
    XDG_CACHE_HOME: packed.cache,
    // Copilot would otherwise compile itself again for each new TMPDIR.
    NODE_COMPILE_CACHE: join(packed.cache, "node"),
    COPILOT_HOME: join(home, ".copilot"),
    COPILOT_OFFLINE: "true",
    COPILOT_AUTO_UPDATE: "false",
    GIT_CONFIG_NOSYSTEM: "1",
  };
  const options = (more = {}) => ({ cwd: root, extendEnv: false, ...more, env: { ...env, ...more.env } });

  const box = {
    folder,
    home,
    root,
    remote,
    env,
    path: (path) => resolve(root, path),
    exists: (path) => existsSync(box.path(path)),
    read: (path) => readFileSync(box.path(path), "utf8"),
    write(path, text, mode) {
      mkdirSync(dirname(box.path(path)), { recursive: true });
      writeFileSync(box.path(path), text, { mode });
    },
    edit: (path, change) => box.write(path, change(box.read(path))),
    git: (...args) => execaSync("git", args, options()).stdout,
    commit(message = "work") {
      box.git("add", "-A");
      box.git("commit", "-q", "--allow-empty", "-m", message);
    },
    remoteRefs: () => box.git("--git-dir", remote, "for-each-ref"),
    /** Starts a program with no terminal. A failure is a result, not an exception. */
    spawn: (file, args, more = {}) =>
      execa(
        file,
        args,
        options({ reject: false, all: true, ...("input" in more ? {} : { stdin: "ignore" }), ...more }),
      ),
    cli: (args, more) =>
      packed.inProcess && canRunInProcess()
        ? runInProcess(args, options(more), host)
        : box.spawn("agent-patterns", args, more),
    async json(args, more) {
      const end = args.includes("--") ? args.indexOf("--") : args.length;
      const result = await box.cli(args.toSpliced(end, 0, "--json"), more);
      if (!result.stdout) throw new Error(`No JSON. ${result.all}`);
      return { ...JSON.parse(result.stdout), exitCode: result.exitCode, stderr: result.stderr };
    },
    /** Runs `init` and commits the pack. */
    async init(...flags) {
      await box.cli(["init", ...flags], { reject: true });
      box.commit("pack");
    },
    /** Points Copilot, or in process the fake host, at a scripted model, and returns the growing list of calls made to it. */
    async model(script) {
      const calls = [];
      const logged = (call) => {
        calls.push(call);
        return script(call);
      };
      host = fakeHost(logged);
      const model = await serveScript(logged);
      Object.assign(env, model.env);
      cleanups.push(model.close);
      return calls;
    },
    /** Answers Copilot's own question about this folder beforehand. */
    trustFolder: () =>
      box.write(join(env.COPILOT_HOME, "config.json"), JSON.stringify({ trustedFolders: [root] })),
    onDispose: (cleanup) => cleanups.push(cleanup),
    async dispose() {
      for (const cleanup of cleanups.reverse()) await cleanup();
      // Unlike rmSync, this lists a folder again when a program that is ending has written to it.
      await rm(folder, { recursive: true, force: true, maxRetries: 10 });
    },
  };

  for (const path of [root, tmp, env.COPILOT_HOME]) mkdirSync(path, { recursive: true });
  box.write(
    join(home, ".gitconfig"),
    "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n",
  );
  copyFirstCommit(box, packed);
  return box;
}

/** Git makes the repo and its remote once. Every box gets a copy, which is several times quicker. */
function copyFirstCommit(box, { cache }) {
  const model = join(cache, "first-commit");
  if (!existsSync(model)) {
    const draft = join(cache, basename(box.folder));
    const git = (...args) => box.git("-C", join(draft, "repo"), ...args);
    box.write(join(draft, "repo/README.md"), "# A project\n");
    git("init", "-q");
    git("init", "-q", "--bare", "../remote.git");
    git("add", "-A");
    git("commit", "-q", "-m", "first");
    git("remote", "add", "origin", "../remote.git");
    git("push", "-q", "-u", "origin", "main");
    keep(draft, model);
  }
  const options = { recursive: true, filter: (path) => !path.endsWith(".sample") };
  cpSync(join(model, "repo"), box.root, options);
  cpSync(join(model, "remote.git"), box.remote, options);
  box.edit(".git/config", (text) => text.replace("../remote.git", box.remote));
  box.git("update-index", "--refresh");
}

/** As `box.init()` in a new box, though only the first one runs it. */
export async function copyPack(box, { cache }) {
  const model = join(cache, "pack");
  if (existsSync(model)) {
    cpSync(model, box.root, { recursive: true });
    return box.git("update-index", "--refresh");
  }
  await box.init();
  const draft = join(cache, basename(box.folder));
  cpSync(box.root, draft, { recursive: true, filter: (path) => path !== box.path(".git/config") });
  keep(draft, model);
}

function keep(draft, model) {
  try {
    renameSync(draft, model);
  } catch (error) {
    // Another worker may have been quicker.
    if (!existsSync(model)) throw error;
  }
}
