// One of several processes that race for places. It logs `+` on getting one, and `-` before it lets go or dies.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { acquireSlot } from "../../src/platform/lock.ts";

const [folder, places, plan] = process.argv.slice(2);
const log = (sign) => appendFileSync(join(folder, "log"), sign);
process.stdout.write("ready");
await new Promise((resolve) => process.stdin.once("data", resolve));

const { rounds, dies } = JSON.parse(plan);
for (const [index, { rank, holdMs }] of rounds.entries()) {
  const release = await acquireSlot(
    folder,
    { rank, places: Number(places), lookEveryMs: 1 },
    new AbortController().signal,
  );
  log("+");
  await setTimeout(holdMs);
  log("-");
  if (dies && index === rounds.length - 1) process.kill(process.pid, "SIGKILL");
  release();
}
