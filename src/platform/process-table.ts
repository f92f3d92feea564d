// The system's list of processes: /proc on Linux, and ps on macOS and the BSDs.

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { orUndefined } from "./errors.ts";
import { isWindows } from "./system.ts";

export type ProcessEntry = { pid: number; parent: number; group: number };

const PF_EXITING = 0x4;

const hasProc = (): boolean => process.platform === "linux";
const procIds = (): number[] => readdirSync("/proc").map(Number).filter(Boolean);
const isAlive = (state: string | undefined): boolean => Boolean(state) && !state?.startsWith("Z");

/** Every live process. It asks ps only for what POSIX and all the BSDs have. */
export function listProcesses(): ProcessEntry[] {
  const rows = hasProc()
    ? procIds().map((pid) => [String(pid), ...readStat(pid)])
    : ps(["-A", "-o", "pid=", "-o", "state=", "-o", "ppid=", "-o", "pgid="]).map((line) => line.split(/\s+/));
  return rows
    .filter(([, state]) => isAlive(state))
    .map(([pid, , parent, group]) => ({ pid: Number(pid), parent: Number(parent), group: Number(group) }));
}

/** Those that have a variable starting with each of `markers`. macOS hides the environment of some programs. */
export function idsWithVariables(markers: readonly string[]): number[] {
  const hasAll = (text: string, separator: string): boolean =>
    markers.every((marker) => text.includes(separator + marker));
  if (hasProc()) return procIds().filter((pid) => hasAll(`\0${readProc(pid, "environ")}`, "\0"));
  return ps(["-A", "-E", "-ww", "-o", "pid=", "-o", "command="])
    .filter((line) => hasAll(line, " "))
    .map((line) => Number.parseInt(line, 10));
}

/** When the process began, which tells it from a later one with the same id. Undefined once it is dead. */
export function processStartTime(pid: number): string | undefined {
  if (isWindows()) return signal(pid, 0) ? "0" : undefined;
  if (hasProc()) {
    const fields = readStat(pid);
    return isAlive(fields[0]) ? fields[19] : undefined;
  }
  const [state, ...started] = ps(["-o", "state=", "-o", "lstart=", "-p", String(pid)])[0]?.split(/\s+/) ?? [];
  return isAlive(state) ? started.join("").replaceAll(":", "") : undefined;
}

/** On Linux without mapped files, which every worker of a test runner would count again. */
export function residentBytes(pids: readonly number[]): number {
  const ofProc = (status: string): string | undefined =>
    (/^RssAnon:\s*(\d+)/m.exec(status) ?? /^VmRSS:\s*(\d+)/m.exec(status))?.[1];
  const kilobytes =
    hasProc() || pids.length === 0
      ? pids.map((pid) => ofProc(readProc(pid, "status")))
      : ps(["-o", "rss=", "-p", pids.join(",")]);
  return kilobytes.reduce((sum, each) => sum + 1024 * (Number(each) || 0), 0);
}

/** From the state on. The name before it may hold spaces and brackets. */
function readStat(pid: number): string[] {
  const stat = readProc(pid, "stat");
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  // One that is exiting has already lost its environment, so it counts as gone in every way.
  return Number(fields[6]) & PF_EXITING ? [] : fields;
}

function readProc(pid: number, file: string): string {
  // It may have ended, or be another user's.
  return orUndefined(() => readFileSync(`/proc/${pid}/${file}`, "utf8")) ?? "";
}

/** No lines if there is no ps, or it does not know a flag. */
function ps(args: string[]): string[] {
  const env = { PATH: `${process.env.PATH}:/bin:/usr/bin`, LC_ALL: "C", TZ: "UTC" };
  const { stdout } = spawnSync("ps", args, { env, encoding: "utf8", maxBuffer: Infinity });
  return stdout?.match(/\S.*/g) ?? [];
}

/** False if there is no such process, or it is another user's. */
export function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  return orUndefined(() => process.kill(pid, name)) ?? false;
}
