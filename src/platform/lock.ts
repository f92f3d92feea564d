import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { makePrivateFolder, namesIn } from "./files.ts";
import { removeTree } from "./folders.ts";
import { birthOf } from "./processes.ts";
import { pause } from "./waiting.ts";

// A lock is a folder. A contender puts a ticket there, named for its process, and holds the lock if it
// then sees no other live ticket. A dead holder is known at once, and nobody ever has to break a lock,
// which is where lock files race. The libraries judge staleness by age, and so wait after a SIGKILL.

export type Release = () => void;

const PASSED = "passed";

let ticketsMade = 0;
let ownBirth: string | undefined;

/** Takes the lock, or gives up after `patienceMs`. Blocks the thread while it waits. */
export function takeLock(folder: string, patienceMs: number): Release | undefined {
  ownBirth ??= birthOf(process.pid);
  const own = `${process.pid}-${ownBirth}-${ticketsMade++}`;
  const passed = `${process.pid}-${ownBirth}-${PASSED}`;
  const release = (): void => removeTree(join(folder, own));
  const deadline = Date.now() + patienceMs;
  makePrivateFolder(folder);

  for (;;) {
    writeFileSync(join(folder, own), "");
    const others = namesIn(folder).filter((ticket) => ticket !== own);
    if (!others.some((ticket) => ticket !== passed && isLive(ticket))) {
      for (const dead of others) removeTree(join(folder, dead));
      return release;
    }
    release();
    if (Date.now() >= deadline) return undefined;
    // Two contenders can see each other and both step back, so they return at different times.
    pause(1 + Math.random() * 20);
  }
}

/** Waits for the lock without blocking the thread, so that Ctrl-C is heard. */
export async function waitForLock(folder: string, signal?: AbortSignal): Promise<Release> {
  for (;;) {
    signal?.throwIfAborted();
    const release = takeLock(folder, 0);
    if (release) return release;
    await setTimeout(20 + Math.random() * 40);
  }
}

/** For the holder: keeps the lock for another process, so that it is not free between our release and that one's take. */
export function passLock(folder: string, pid: number): void {
  writeFileSync(join(folder, ticketOf(pid, PASSED)), "");
}

/** A file name that says whether its process is still alive. */
export function ticketOf(pid: number, label: string): string {
  return `${pid}-${birthOf(pid)}-${label}`;
}

/** The id of the live process that holds the lock. */
export function holderOf(folder: string): number | undefined {
  const ticket = namesIn(folder).find(isLive);
  return ticket === undefined ? undefined : Number.parseInt(ticket, 10);
}

export function isLive(ticket: string): boolean {
  const [pid, birth] = ticket.split("-");
  return birth !== undefined && birthOf(Number(pid)) === birth;
}
