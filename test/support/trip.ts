import { cpSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { eventsOf } from "./runs.ts";
import { sandbox } from "./sandbox.ts";
import { bash, choose, pathOf } from "./script.ts";

export const TRIP = ["run", "trip_booking", "Lisbon from Berlin, 3 to 6 May", "--yolo"];

/** The journal of an unbroken trip: its header, `started` and `driven`, the turns, two steps, `weighed` and `stopped`. */
export const JOURNAL_LINES = 3 + 3 * 8 + 2 * 4 + 2 * 2 + 2;

/** Bookers with no memory: whenever they are asked, they book. The command is the one in their prompt. */
export const forgetful =
  (change = (command) => command) =>
  ({ agent, system, results }) => {
    if (agent.endsWith("reviewer")) return choose("pass");
    if (agent.endsWith("scribe")) return "The trip is booked.";
    return results[0] ?? bash(change(/^agent-patterns once book-.*/m.exec(system)[0]));
  };

export async function tripBox(script = forgetful()) {
  const box = sandbox();
  cpSync("examples/trip-booking", box.root, { recursive: true });
  await box.init();
  return { box, calls: await box.model(script) };
}

export const bookingsOf = (box) =>
  box
    .read("bookings.jsonl")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).kind)
    .sort();

export function expectWholeTrip(box, run) {
  expect(run, run.stderr).toMatchObject({ exitCode: 0, status: "passed", inDoubt: [] });
  expect(bookingsOf(box)).toEqual(["car", "confirmation", "flight", "hotel"]);
  expect(pathOf(run)).toEqual([
    "book#1/flight",
    "book#1/hotel",
    "book#1/car",
    "reviewer#1 pass",
    "finally/scribe",
  ]);
}

/** Declares the kills whose line has this remainder, so that files can share them out between cores. */
export function killAtEveryBoundary(remainder, divisor) {
  // The first three lines are one write.
  const lines = Array.from({ length: JOURNAL_LINES - 2 }, (_, index) => index + 3);
  test.each(lines.filter((line) => line % divisor === remainder))("SIGKILL after line %i", async (line) => {
    const { box, calls } = await tripBox();
    const env = {
      NODE_OPTIONS: `--import ${resolve("test/support/kill-at.mjs")}`,
      KILL_AT_LINE: String(line),
    };
    expect((await box.cli(TRIP, { env })).signal).toBe("SIGKILL");
    const events = eventsOf(box);
    const finished = events
      .filter(({ type }) => type === "answered")
      .map(({ key }) => /(\w+)(#1)?$/.exec(key)[1]);
    calls.length = 0;

    expectWholeTrip(box, await box.json(["resume", events[1].id]));
    expect(calls.filter(({ agent }) => finished.includes(agent.split("-").at(-1)))).toEqual([]);
  });
}
