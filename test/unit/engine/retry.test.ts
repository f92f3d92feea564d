import { expect, test } from "vitest";
import { nextWait } from "../../../src/engine/turns/retry.ts";

test("the waits grow to two minutes, and together fill the time that there is", () => {
  const waits = [];
  for (let left = 3_600_000, ms = nextWait(0, 0, left); ms; ms = nextWait(waits.length, 0, left)) {
    waits.push(ms);
    left -= ms;
  }
  expect(waits.slice(0, 9)).toEqual([1, 2, 4, 8, 16, 32, 64, 120, 120].map((seconds) => seconds * 1000));
  expect(waits.reduce((sum, ms) => sum + ms)).toBe(3_600_000);
});

test("Retry-After is the least wait, and one that does not fit is not begun", () => {
  expect(nextWait(0, 600_000, 3_600_000)).toBe(600_000);
  expect(nextWait(3, 500, 3_600_000)).toBe(8000);
  expect(nextWait(0, 600_000, 599_000)).toBeUndefined();
});
