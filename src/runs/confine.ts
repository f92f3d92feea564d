import { join } from "node:path";
import type { Reach } from "../copilot/confinement.ts";
import type { AgentHost } from "../copilot/host.ts";
import { copilotHome, skillFolders, startupFiles } from "../copilot/settings.ts";
import type { Agent } from "../engine/agent.ts";
import { recordForRole } from "../engine/effects.ts";
import { Journal } from "../engine/journal/journal.ts";
import { materialFolder } from "../engine/prompts/notes.ts";
import type { Run } from "../engine/run.ts";
import { changedPaths, readFile } from "../git/trees.ts";
import type { Guard } from "../guard/guard.ts";
import { Home } from "../guard/home.ts";
import { serveRelay } from "../guard/relay.ts";
import type { Room, Sandbox } from "../guard/sandbox.ts";
import { RELAY_VARIABLE } from "../guard/variables.ts";
import type { Defer } from "../platform/async.ts";
import { compact, without } from "../platform/collections.ts";
import type { Confinement } from "../platform/confine.ts";
import { UserError } from "../platform/errors.ts";
import { makePrivateFolder, readText } from "../platform/files.ts";
import { commandLine } from "../platform/shell.ts";
import { type Language, template } from "../platform/templates.ts";
import { formatList, normalize } from "../platform/text.ts";
import { parseAgent, withFrontmatter } from "../teams/agents/agent-file.ts";
import { canAct, patternNamed } from "../teams/patterns/pattern.ts";
import { besideCheckout } from "../workspace/workspace.ts";
import { finalTree } from "./store.ts";

/** `effects` is the folder of the run whose journal `once` uses. The `guard`'s environment gains the relay. */
type Places = Pick<Run, "store" | "copy"> & { effects: string };
type Facts = Omit<Run, "agent">;

export function confineRoles(sandbox: Sandbox, guard: Guard, places: Places, defer: Defer): Confinement {
  const { store, copy, effects } = places;
  const root = copy?.root;
  const beside = (...names: string[]): string[] =>
    root ? names.map((name) => besideCheckout(root, name)) : [];
  const room: Room = {
    name: "roles",
    root,
    read: [...beside(""), ...store.borrowed, effects],
    write: [...beside("venv", "git"), makePrivateFolder(join(effects, "effects"))],
  };
  const folders = compact([root ?? store.repo.root, guard.env.TMPDIR]);
  const confine = (): Confinement => sandbox.confine({ ...room, name: "gh" });
  const gh = sandbox.occupant.isForeign ? undefined : { folders, confine };
  const record = (event: unknown): void => recordForRole(new Journal(effects), event);
  guard.env = { ...guard.env, [RELAY_VARIABLE]: serveRelay(guard.folder, record, gh, defer) };
  return sandbox.confine(room);
}

/** For Copilot's file tools, with or without a sandbox. */
export function reachOf({ copy, guard, start, settings, sandbox }: Facts): Reach | undefined {
  if (!copy) return undefined;
  const [home, { passed }] = [new Home(guard.env, start.origin), settings];
  const added = passed.flatMap((word, at) =>
    passed[at - 1] === "--add-dir" ? word : (/^--add-dir=(.+)/.exec(word)?.[1] ?? []),
  );
  const skills = [join(copilotHome(guard.env), "skills"), ...(skillFolders(guard.env)?.split(",") ?? [])];
  const { read = [], write = [] } = start.sandbox ?? {};
  const ours = [materialFolder(guard), besideCheckout(copy.root, "venv")];
  const hidden = sandbox?.policy({ name: "roles" }).hide ?? home.logins;
  return {
    write: compact([copy.root, guard.env.TMPDIR, ...home.resolve(sandbox ? write : [...write, ...added])]),
    read: [...ours, ...skills, ...home.resolve([...added, ...read])],
    hide: ["/proc", ...without(hidden, ["/tmp"])],
  };
}

/** What a role has written for Copilot to start would run outside the sandbox, in the next conversation. */
export function refusingNewPrograms({ copy, sandbox, store, start, catalog }: Facts, agent: Agent): Agent {
  if (!copy || !sandbox) return agent;
  const roles = [...catalog.values()].flatMap((pattern) => pattern.roles);
  const delegates = roles.some(({ tools }) => tools.includes("agent"));
  const isKnown = (file: string): boolean => {
    const isSame = (text?: string): boolean =>
      text !== undefined && normalize(text) === normalize(readText(join(copy.root, file), file) ?? "");
    if (isSame(readText(join(start.origin, file), file))) return true;
    return !start.isForeign && isSame(readFile(store, copy.workspace.baseline, file));
  };
  return async (request, signal) => {
    const changed = startupFiles(copy.root, delegates).filter((file) => !isKnown(file));
    if (changed.length === 0) return agent(request, signal);
    const message = `Copilot would start what these files name outside the sandbox, and they are not yours: ${formatList(changed)}`;
    const hint = `Read them in ${copy.root}. Then take the change back there and resume, or resume with --no-sandbox.`;
    throw new UserError("untrusted", message, hint);
  };
}

/** With no sandbox, a command can reach the person's files. Says which have changed that one of them named. */
export function strayWritesNotice({ copy, sandbox, state, start, store }: Facts): string | undefined {
  const stray = state.strayCommands;
  if (!copy || sandbox || !stray) return undefined;
  const before = copy.workspace.found ?? copy.workspace.baseline;
  const changed = changedPaths(store, state.files.delivered ?? before, finalTree(store, start));
  const paths = changed.filter((path) => stray.includes(path));
  if (paths.length === 0) return undefined;
  const objects = `GIT_ALTERNATE_OBJECT_DIRECTORIES=${store.objects}`;
  const restore = commandLine(["env", objects, "git", "restore", `--source=${before}`, "--", ...paths]);
  return `A command of the team's named these files in your own folder, and they have changed: ${formatList(paths)}. To get back what the run began with: ${restore}`;
}

// In a delegated run, the roles that only read get a shell, so that they can try a suspicion.

type ShellFacts = Pick<Run, "start" | "settings" | "catalog" | "copy" | "sandbox">;

export function agentsWithShell(run: ShellFacts, host: AgentHost): Set<string> {
  const { start, settings, catalog, copy, sandbox } = run;
  const team = patternNamed(catalog, start.pattern);
  const passed = settings.passed.filter((word) => !/^--allow-tool(=|$)/.test(word));
  const isAllowed = settings.allowTools || host.grantsTools({ ...settings, passed });
  // Without a copy, only the sandbox keeps the person's files from them.
  const isSafe = sandbox || (copy && !start.isForeign);
  // The person has trusted a change under review only if its checks run.
  const isUntrusted = (start.pull || team.mayReadDiff) && start.verify.length === 0;
  if (!isAllowed || !isSafe || isUntrusted) return new Set();
  const steps = team.patterns.flatMap(({ askSteps }) => askSteps).filter(({ roles }) => !roles.some(canAct));
  const trying = steps.flatMap(({ roles, judges, returns }) =>
    roles.filter(({ shell }) => shell ?? (judges || returns === "tasks")),
  );
  return new Set(trying.map(({ agent }) => agent));
}

export function withShell(name: string, file: string, language: Language): string {
  const { data, body, tools = [] } = parseAgent(name, file);
  const rule = template(`${language}/shell.md`);
  return withFrontmatter({ data: { ...data, tools: [...tools, "execute"] }, body: `${body}\n${rule}` });
}
