import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { appears, eventsOf } from "../support/runs.ts";
import { sandbox } from "../support/sandbox.ts";
import { bookingsOf, expectWholeTrip, forgetful, JOURNAL_LINES, TRIP, tripBox } from "../support/trip.ts";

async function killAt(box, point) {
  const running = box.cli(TRIP, { env: { PROVIDER_STALL: point } });
  await appears(box, "stalled");
  running.kill("SIGKILL");
  await running;
}

test("unbroken, the trip has as many journal boundaries as are tried with a kill", async () => {
  const { box } = await tripBox();
  expectWholeTrip(box, await box.json(TRIP));
  expect(eventsOf(box)).toHaveLength(JOURNAL_LINES);
});

test.each(["flight", "hotel", "car", "confirmation"].flatMap((kind) => [`${kind}:before`, `${kind}:after`]))(
  "SIGKILL inside the provider, at %s",
  async (point) => {
    const { box } = await tripBox();
    await killAt(box, point);
    expectWholeTrip(box, await box.json(["resume"]));
  },
);

test("outside once, the same kill books a second room", async () => {
  const { box } = await tripBox(forgetful((command) => command.split(" -- ")[1]));
  await killAt(box, "hotel:after");
  await box.cli(["resume"]);
  expect(bookingsOf(box).filter((kind) => kind === "hotel")).toHaveLength(2);
});

test("the README's commands show the kill and the resume", async () => {
  const box = sandbox();
  const cwd = join(box.folder, "trip");
  cpSync("examples/trip-booking", cwd, { recursive: true });
  await box.model(forgetful());
  const [, commands] = /```sh\n(.*?)```/s.exec(readFileSync(join(cwd, "README.md"), "utf8"));
  const { stdout, exitCode, all } = await box.spawn("bash", ["-ec", commands], { cwd });

  expect(exitCode, all).toBe(0);
  expect(stdout).toMatch(/interrupted +trip_booking/);
  expect(stdout.match(/^(flight|hotel|car|confirmation)(?= )/gm).sort()).toEqual([
    "car",
    "confirmation",
    "flight",
    "hotel",
  ]);
});
