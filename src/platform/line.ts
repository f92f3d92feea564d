// A line of processes for a limited number of places. Each has a ticket in a folder, named as a lock's is, so
// one that dies frees its place at once and no process has to watch over the others.

import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder, namesIn } from "./files.ts";
import { removeTree } from "./folders.ts";
import { isLive, type Release, ticketOf, waitForLock } from "./lock.ts";
import { sleep } from "./waiting.ts";

const LOOK_EVERY_MS = 250;
const WORKING = "-working";

/** Puts a process in line. A lower `rank` goes first. */
export function joinLine(folder: string, rank: number, pid = process.pid): string {
  const ticket = ticketOf(pid, String(rank));
  writeFileSync(join(makePrivateFolder(join(folder, "tickets")), ticket), "");
  return ticket;
}

/** Waits until fewer than `places` processes work or wait ahead of this one. */
export async function takePlace(
  folder: string,
  { rank, places, lookEveryMs = LOOK_EVERY_MS }: { rank: number; places: number; lookEveryMs?: number },
  signal: AbortSignal,
): Promise<Release> {
  const own = joinLine(folder, rank);
  const pathOf = (ticket: string): string => join(folder, "tickets", ticket);
  const isOurTurn = (): boolean => {
    let ahead = 0;
    for (const ticket of namesIn(pathOf("")).filter((each) => isAhead(each, own))) {
      if (!isLive(ticket)) removeTree(pathOf(ticket));
      else if (++ahead >= places) return false;
    }
    return true;
  };
  const take = async (): Promise<boolean> => {
    const release = await waitForLock(join(folder, "lock"), signal);
    try {
      if (!isOurTurn()) return false;
      renameSync(pathOf(own), pathOf(own + WORKING));
      return true;
    } finally {
      release();
    }
  };

  try {
    // The first look takes no lock, so that a long line does not queue for that too.
    while (!(isOurTurn() && (await take()))) await sleep(lookEveryMs, signal);
    return () => removeTree(pathOf(own + WORKING));
  } finally {
    removeTree(pathOf(own));
  }
}

function isAhead(ticket: string, own: string): boolean {
  const rankOf = (name: string): number => Number(name.split("-")[2]);
  return (
    ticket.endsWith(WORKING) ||
    rankOf(ticket) < rankOf(own) ||
    (rankOf(ticket) === rankOf(own) && ticket < own)
  );
}
