import type { ChildProcess, SpawnOptions, StdioOptions } from "node:child_process";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { tmpdir } from "node:os";
import { setTimeout } from "node:timers/promises";
import { idsWithVariables, listProcesses, residentBytes, signal } from "./process-table.ts";
import { isWindows } from "./system.ts";

// Finding and ending all that a launch or a check has started. No one way finds it all. Copilot gives each
// shell command a session of its own, a program may clear its environment, and an orphan has no parent.

/** The start of a variable in a process's environment (`NAME=value`), or several that must all be there. */
type Marker = string | readonly string[];

/** Our own children, by id. One stays after its exit for as long as its process group has members. */
const children = new Map<number, { variables: string[]; hasExited: boolean }>();

/** Options for a child that the terminal's Ctrl-C must not reach. On Windows `detached` would open a console. */
export function detachedOptions(): { detached: boolean; windowsHide: true } {
  return { detached: !isWindows(), windowsHide: true };
}

/** Lets `child` and what it starts be found by the markers in `env`, even where no environment can be read. */
export function trackChild(child: Pick<ChildProcess, "pid" | "once">, env: NodeJS.ProcessEnv): void {
  const { pid } = child;
  if (pid === undefined) return;
  const variables = Object.entries(env).flatMap(([name, value]) => (value ? [`${name}=${value}`] : []));
  children.set(pid, { variables, hasExited: false });
  child.once("exit", () => {
    if (!isWindows() && signal(-pid, 0)) children.set(pid, { variables, hasExited: true });
    else children.delete(pid);
  });
}

/** Signals the marked processes and all that they have started, and says how many there were. */
export function signalMarked(marker: Marker, name: NodeJS.Signals | 0): number {
  const send = (pid: number): boolean =>
    isWindows() ? signal(pid, 0) && (name === 0 || killTree(pid)) : signal(pid, name);
  return findMarked(marker).filter(send).length;
}

/** In bytes, of the marked processes and all that they have started. On Windows it is not known, and is 0. */
export function memoryOfMarked(marker: Marker): number {
  return isWindows() ? 0 : residentBytes(findMarked(marker));
}

function findMarked(marker: Marker): number[] {
  const markers = [marker].flat();
  const own = [...children]
    .filter(([, { variables }]) => markers.every((each) => variables.some((one) => one.startsWith(each))))
    .map(([pid]) => pid);
  return isWindows() ? own : family(idsWithVariables(markers), own);
}

/** Gives the marked processes `graceMs` to end by themselves, then kills them. */
export async function killMarked(marker: Marker, graceMs = 0): Promise<void> {
  const deadline = Date.now() + graceMs;
  // A process may fork between the look and the kill, so look until none is left.
  while (signalMarked(marker, Date.now() < deadline ? 0 : "SIGKILL") > 0) await setTimeout(10);
}

/** Asks a child of ours and all that it has started to end. Once the child is gone, they are harder to trace. */
export function terminateTree(pid: number): void {
  if (isWindows()) killTree(pid);
  else for (const member of family([], [pid])) signal(member, "SIGTERM");
}

/** The `marked`, our `own` children with their process groups, and the descendants of them all. */
function family(marked: number[], own: number[]): number[] {
  if (marked.length + own.length === 0) return [];
  const table = listProcesses().filter(({ pid }) => pid !== process.pid);
  // Once a group has emptied, its number can go to a stranger.
  const leaders = own.filter((id) => !children.get(id)?.hasExited || !table.some(({ pid }) => pid === id));
  const isRoot = ({ pid, group }: (typeof table)[number]): boolean =>
    marked.includes(pid) || leaders.includes(pid) || leaders.includes(group);
  const found = new Set(table.filter(isRoot).map(({ pid }) => pid));
  for (const member of found) for (const { pid, parent } of table) if (parent === member) found.add(pid);
  return [...found];
}

function killTree(pid: number): boolean {
  return spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"], { windowsHide: true }).status === 0;
}

/** Starts a program that outlives this process and its terminal. Its output is added to `log`. Gives its id. */
export async function startInBackground(argv: string[], log: string, options: SpawnOptions): Promise<number> {
  const [file = "", ...args] = argv;
  const output = openSync(log, "a", 0o600);
  try {
    const stdio: StdioOptions = ["ignore", output, output];
    const child = spawn(file, args, { ...options, stdio, detached: true, windowsHide: true });
    if (child.pid === undefined) throw (await once(child, "error"))[0];
    child.unref();
    return child.pid;
  } finally {
    closeSync(output);
  }
}

/**
 * Has `command` run the moment that this process dies, however it dies. It is a shell waiting on a pipe, which
 * costs nothing. Returns the function that cancels it.
 */
export function runAfterDeath(command: string[]): () => void {
  // There a later process could not find ours. Node has Windows end its direct children when it dies.
  if (isWindows()) return () => {};
  const args = ["-c", 'read -r _; exec "$@"', "sh", ...command];
  const watchdog = spawn("/bin/sh", args, { cwd: "/", detached: true, stdio: ["pipe", "ignore", "ignore"] });
  return () => void watchdog.kill("SIGKILL");
}

/** Starts a program that may outlive us. It has none of the variables by which a launch ends its processes. */
export function runUnattended([program = "", ...args]: string[]): void {
  const apart = { detached: true, windowsHide: true, stdio: "ignore" } as const;
  spawn(program, args, { ...apart, cwd: tmpdir(), env: {} }).unref();
}
