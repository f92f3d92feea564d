import { expect, test } from "vitest";
import { choose } from "../../support/script.ts";
import { bookingsOf, forgetful, TRIP, tripBox } from "../../support/trip.ts";

test("a rejected trip is not confirmed", async () => {
  const { box } = await tripBox((call) =>
    call.agent.endsWith("reviewer") ? choose("reject") : forgetful()(call),
  );
  expect((await box.cli(TRIP)).exitCode).toBe(3);
  expect(bookingsOf(box)).toEqual(["car", "flight", "hotel"]);
});
