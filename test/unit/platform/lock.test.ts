import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lockHolder, takeLock } from "../../../src/platform/lock.ts";
import { scratchFolder } from "../../support/sandbox.ts";

test("a lock has one holder at a time", () => {
  const folder = scratchFolder();
  const release = takeLock(folder, 0);
  expect([takeLock(folder, 0), lockHolder(folder)]).toEqual([undefined, process.pid]);
  release();
  expect([lockHolder(folder), typeof takeLock(folder, 0)]).toEqual([undefined, "function"]);
});

test("a dead holder's id in a new process holds nothing", () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, `${process.pid}-1-0`), "");
  expect(lockHolder(folder)).toBeUndefined();
  takeLock(folder, 0)();
  expect(readdirSync(folder)).toEqual([]);
});
