import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as z from "zod";
import { AppendLog } from "../../../src/platform/append-log.ts";
import { scratchFolder } from "../../support/sandbox.ts";

const format = { name: "log", version: 1, entry: z.object({ word: z.string() }) };

function open(path, version = 1) {
  const words = [];
  return { words, log: new AppendLog(path, { ...format, version }, ({ word }) => words.push(word)) };
}

function written(version) {
  const path = join(scratchFolder(), "log.jsonl");
  open(path, version).log.append({ word: "one" }, { word: "둘\n" }, { word: "three" });
  return path;
}

test("cut at any byte, it gives its whole lines and takes more", () => {
  const path = written();
  const bytes = readFileSync(path);
  for (let size = 0; size <= bytes.length; size++) {
    writeFileSync(path, bytes.subarray(0, size));
    const whole = bytes.subarray(0, size).filter((byte) => byte === 10).length;
    open(path).log.append({ word: "more" });
    expect(open(path).words).toEqual([...["one", "둘\n", "three"].slice(0, Math.max(0, whole - 1)), "more"]);
  }
});

test.each([
  ["a changed word", (text) => text.replace("one", "won"), "damaged at line 2"],
  ["a missing line", (text) => text.replace(/.*one.*\n/, ""), "damaged at line 2"],
  ["a changed last line", (text) => text.replace("three", "there"), "damaged at line 4"],
  ["another file", () => "{}\n{}\n", "damaged at line 1"],
])("refuses %s, and changes nothing", (_, damage, message) => {
  const path = written();
  const text = damage(readFileSync(path, "utf8"));
  writeFileSync(path, text);
  expect(() => open(path)).toThrow(message);
  expect(readFileSync(path, "utf8")).toBe(text);
});

test("refuses a newer version", () => {
  expect(() => open(written(2))).toThrow("format version 2, from a newer agent-patterns");
});

test("a writer takes in what another has appended before it decides", () => {
  const path = written();
  const [first, second] = [open(path), open(path)];
  first.log.append({ word: "four" });
  second.log.transact(() => [{ word: `after ${second.words.at(-1)}` }]);
  expect(open(path).words.slice(-2)).toEqual(["four", "after four"]);
});
