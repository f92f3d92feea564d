import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pause, sleep } from "./async.ts";
import { UserError } from "./errors.ts";
import { makePrivateFolder, namesIn, removeTree } from "./files.ts";
import { processStartTime } from "./process-table.ts";

// A lock is a folder. A contender puts a ticket there, named for its process, and holds the lock if it
// then sees no other live ticket. A dead holder is known at once, and nobody ever has to break a lock,
// which is where lock files race. The libraries judge staleness by age, and so wait after a SIGKILL.

export type Release = () => void;

const PASSED = "passed";

let ticketsMade = 0;
let ownStart: string | undefined;

/** Takes the lock, or gives up after `timeoutMs`. Blocks the thread while it waits. */
export function takeLock(folder: string, timeoutMs: number): Release | undefined {
  ownStart ??= processStartTime(process.pid);
  const [own = "", passed] = [ticketsMade++, PASSED].map((label) => `${process.pid}-${ownStart}-${label}`);
  const release = (): void => removeTree(join(folder, own));
  const deadline = Date.now() + timeoutMs;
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

/** As `takeLock`. `busy` gives the error for a lock that another process holds. */
export function requireLock(folder: string, timeoutMs: number, busy: (pid?: number) => UserError): Release {
  const release = takeLock(folder, timeoutMs);
  if (release) return release;
  throw busy(lockHolder(folder));
}

/** For work that takes moments. */
export function withLock<Value>(folder: string, timeoutMs: number, work: () => Value): Value {
  const busy = (pid?: number): UserError =>
    new UserError("busy", `${folder} is held by process ${pid}.`, "Let it finish, or end it.");
  const release = requireLock(folder, timeoutMs, busy);
  try {
    return work();
  } finally {
    release();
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
  writeFileSync(join(folder, lockTicket(pid, PASSED)), "");
}

/** A file name that says whether its process is still alive. */
function lockTicket(pid: number, label: string): string {
  return `${pid}-${processStartTime(pid)}-${label}`;
}

/** The id of the live process that holds the lock. */
export function lockHolder(folder: string): number | undefined {
  const ticket = namesIn(folder).find(isLive);
  return ticket === undefined ? undefined : Number.parseInt(ticket, 10);
}

export function isLive(ticket: string): boolean {
  const [pid, birth] = ticket.split("-");
  return birth !== undefined && processStartTime(Number(pid)) === birth;
}

// A queue of processes for a limited number of slots. Each has a ticket in a folder, named as a lock's is, so
// one that dies frees its place at once and no process has to watch over the others.

const LOOK_EVERY_MS = 250;
const WORKING = "-working";

/** Puts a process in line. A lower `rank` goes first. */
export function joinQueue(folder: string, rank: number, pid = process.pid): string {
  const ticket = lockTicket(pid, String(rank));
  writeFileSync(join(makePrivateFolder(join(folder, "tickets")), ticket), "");
  return ticket;
}

type QueuePlace = { rank: number; places: number; lookEveryMs?: number };

/** Waits until fewer than `places` processes work or wait ahead of this one. */
export async function acquireSlot(folder: string, place: QueuePlace, signal: AbortSignal): Promise<Release> {
  const { rank, places, lookEveryMs = LOOK_EVERY_MS } = place;
  const own = joinQueue(folder, rank);
  const pathOf = (ticket: string): string => join(folder, "tickets", ticket);
  const isOurTurn = (): boolean => {
    let ahead = 0;
    for (const ticket of namesIn(pathOf("")).filter((each) => isAhead(each, own))) {
      if (!isLive(ticket)) removeTree(pathOf(ticket));
      else if (++ahead >= places) return false;
    }
    return true;
  };
  const take = (): boolean =>
    withLock(join(folder, "lock"), 30_000, () => {
      if (!isOurTurn()) return false;
      renameSync(pathOf(own), pathOf(own + WORKING));
      return true;
    });

  try {
    // The first look takes no lock, so that a long line does not queue for that too.
    while (!(isOurTurn() && take())) await sleep(lookEveryMs, signal);
    return () => removeTree(pathOf(own + WORKING));
  } finally {
    removeTree(pathOf(own));
  }
}

function isAhead(ticket: string, own: string): boolean {
  const rankOf = (name: string): number => Number(name.split("-")[2]);
  const lead = rankOf(own) - rankOf(ticket);
  return ticket.endsWith(WORKING) || lead > 0 || (lead === 0 && ticket < own);
}
