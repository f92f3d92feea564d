// A fake travel provider. Like a real one, it books again on every call unless it has seen the call's key.
import { randomUUID } from "node:crypto";
import { appendFileSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

// A real provider's books are not in the team's private copy. These are in the folder that started the run.
const HOME =
  process.env.AGENT_PATTERNS_RUN?.replace(/[\\/]\.git[\\/].*/, "") ?? dirname(fileURLToPath(import.meta.url));
const LEDGER = join(HOME, "bookings.jsonl");
const [action, kind, details = ""] = process.argv.slice(2);

const ledger = () =>
  readFileSync(LEDGER, { encoding: "utf8", flag: "a+" })
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

const describe = (booking) => `${booking.kind} ${booking.reference} ${booking.details}`.trim();

/** PROVIDER_STALL=hotel:after holds the call at that point, to give you time for a kill. */
async function stallAt(point) {
  if (process.env.PROVIDER_STALL !== point) return;
  appendFileSync(join(HOME, "stalled"), "");
  await setTimeout(600_000);
}

async function commit(order) {
  const key = process.env.AGENT_PATTERNS_IDEMPOTENCY_KEY;
  await stallAt(`${order.kind}:before`);
  const known = key && ledger().find((booking) => booking.key === key);
  const booking = known || { ...order, key, reference: randomUUID().slice(0, 6).toUpperCase() };
  if (!known) appendFileSync(LEDGER, `${JSON.stringify(booking)}\n`, { flush: true });
  await stallAt(`${order.kind}:after`);
  console.log(describe(booking));
}

if (action === "list") {
  for (const booking of ledger()) console.log(describe(booking));
} else if (action === "book" && ["flight", "hotel", "car"].includes(kind)) {
  await commit({ kind, details });
} else if (action === "confirm") {
  await commit({ kind: "confirmation", details: "" });
} else {
  console.error("Usage: node provider.mjs list | book flight|hotel|car <details> | confirm");
  process.exitCode = 2;
}
