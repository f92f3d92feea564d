import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

/** The start of a variable in a process's environment, or several that must all be there. */
type Marker = string | readonly string[];

/** When the process began, which tells it from a later one with the same id. Undefined once it is dead. */
export function birthOf(pid: number): string | undefined {
  if (process.platform === "linux") {
    const stat = readProc(pid, "stat");
    // The name before these fields may hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" ? undefined : fields[19];
  }
  if (process.platform === "win32") return signal(pid, 0) ? "0" : undefined;
  const [state, ...started] = ps(["-o", "state=,lstart=", "-p", String(pid)]).split(/\s+/);
  return state && !state.startsWith("Z") ? started.join("").replaceAll(":", "") : undefined;
}

/**
 * Signals every process that inherited a variable starting with `marker` (`NAME=value`), and says how
 * many there were. A process group would not do: Copilot gives each shell command a session of its own.
 */
export function signalMarked(marker: Marker, name: NodeJS.Signals | 0): number {
  return marked(marker).filter((pid) => signal(pid, name)).length;
}

/** Gives the marked processes `graceMs` to end by themselves, then kills them. */
export async function killMarked(marker: Marker, graceMs = 0): Promise<void> {
  const deadline = Date.now() + graceMs;
  // A process may fork between the look and the kill, so look until none is left.
  while (signalMarked(marker, Date.now() < deadline ? 0 : "SIGKILL") > 0) await setTimeout(10);
}

function marked(marker: Marker): number[] {
  const hasAll = (text: string, separator: string): boolean =>
    [marker].flat().every((each) => text.includes(separator + each));
  if (process.platform === "win32") return [];
  const pids =
    process.platform === "linux"
      ? readdirSync("/proc")
          .map(Number)
          .filter((pid) => pid > 0 && hasAll(`\0${readProc(pid, "environ")}`, "\0"))
      : ps(["-axEww", "-o", "pid=,command="])
          .split("\n")
          .filter((line) => hasAll(line, " "))
          .map((line) => Number.parseInt(line, 10));
  return pids.filter((pid) => pid !== process.pid);
}

function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return ""; // It has ended, or is another user's.
  }
}

function ps(args: string[]): string {
  const env = { PATH: process.env.PATH, LC_ALL: "C", TZ: "UTC" };
  return spawnSync("ps", args, { env, encoding: "utf8", maxBuffer: Number.POSITIVE_INFINITY }).stdout.trim();
}

function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}
