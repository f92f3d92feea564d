import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { makePrivateFolder } from "../../platform/files.ts";
import { askGit, git } from "../git.ts";
import { openRepo } from "../repo.ts";

// A role shares the repo with the person, who may use git at the same time. Git itself tells them apart:
// it logs each command of a role to a file, and signs a role's reflog entries with another name.

export interface RoleCommand {
  name: string;
  /** The work tree that it ran in. */
  root: string;
  args: string[];
}

const traceEvent = z.object({
  event: z.string(),
  sid: z.string(),
  name: z.string().optional(),
  worktree: z.string().optional(),
  argv: z.array(z.string()).optional(),
});

const READS = new Set(
  `status diff log show rev-parse rev-list ls-files ls-tree ls-remote cat-file grep blame config remote describe shortlog
   merge-base for-each-ref show-ref check-ignore check-attr diff-tree diff-index diff-files name-rev var version push fetch`.split(
    /\s+/,
  ),
);
const LISTS = /^(list|show|--list|--show-current|--short|--all|-[arv]+|--quiet|-q|HEAD|--no-pager)$/;

export const ROLE_MARK = "(agent-patterns ";

export function signatureOf(id: string): string {
  return `${ROLE_MARK}${id.slice(-6)})`;
}

/** `env` with what makes git report on a role. */
export function tracedEnv(
  root: string,
  folder: string,
  id: string,
  env: NodeJS.ProcessEnv,
): NodeJS.ProcessEnv {
  const config = join(makePrivateFolder(folder), "gitconfig");
  const name = `${env.GIT_COMMITTER_NAME ?? askGit(root, ["config", "user.name"]) ?? "A role"} ${signatureOf(id)}`;
  writeFileSync(config, "[core]\nlogAllRefUpdates = true\n");
  git(root, ["config", "--file", config, "committer.name", name]);
  // Only in this repo: a project's own tests make others, and may look at who committed there.
  const common = dirname(openRepo(root).stateDir).replace(/[*?[\\]/g, "\\$&");
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  const includes = [common, `${common}/`].flatMap((pattern, index) => [
    [`GIT_CONFIG_KEY_${first + index}`, `includeIf.gitdir:${pattern}.path`],
    [`GIT_CONFIG_VALUE_${first + index}`, config],
  ]);
  return {
    ...env,
    ...Object.fromEntries(includes),
    ...(env.GIT_COMMITTER_NAME ? { GIT_COMMITTER_NAME: name } : {}),
    GIT_CONFIG_COUNT: String(first + 2),
    GIT_TRACE2_EVENT: tracePath(folder),
    GIT_TRACE2_EVENT_BRIEF: "1",
    GIT_TRACE2_EVENT_NESTING: "1",
  };
}

export function clearTrace(folder: string): void {
  writeFileSync(tracePath(makePrivateFolder(folder)), "");
}

/** The commands that may have changed something in one of these work trees, since the trace was cleared. */
export function tracedWrites(folder: string, roots: readonly string[]): RoleCommand[] {
  const text = existsSync(tracePath(folder)) ? readFileSync(tracePath(folder), "utf8") : "";
  const commands = new Map<string, RoleCommand>();
  for (const [line] of text.matchAll(/^\{"event":"(?:start|def_repo|cmd_name)".*\}$/gm)) {
    const event = parseEvent(line);
    if (!event) continue;
    const { name = "", root = "", args = [] } = commands.get(event.sid) ?? {};
    commands.set(event.sid, {
      name: event.name ?? name,
      root: root || (event.worktree ?? ""),
      args: event.argv ?? args,
    });
  }
  return [...commands.values()].filter((command) => roots.includes(command.root) && !onlyReads(command));
}

function onlyReads({ name, args }: RoleCommand): boolean {
  const own = args.slice(args.indexOf(name) + 1);
  if (name === "stash" || name === "worktree") return LISTS.test(own[0] ?? "") && !own[0]?.startsWith("-");
  if (["branch", "symbolic-ref", "tag", "reflog"].includes(name))
    return own.every((word) => LISTS.test(word));
  return READS.has(name);
}

function parseEvent(line: string): z.infer<typeof traceEvent> | undefined {
  try {
    return traceEvent.parse(JSON.parse(line));
  } catch {
    return undefined; // Two processes wrote at once.
  }
}

function tracePath(folder: string): string {
  return join(folder, "trace.jsonl");
}
