import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { relocated } from "../../support/runs.ts";
import { sandbox } from "../../support/sandbox.ts";

test.each([
  ["whose checksum holds comes from a newer version", (text) => relocated(text, "", ""), "newer-version"],
  ["whose checksum fails is damage", (text) => text, "damaged"],
])("an unknown event %s", async (_, save, code) => {
  const box = sandbox();
  const stored = readFileSync("test/fixtures/journal-v1.jsonl", "utf8");
  const { id } = JSON.parse(stored.split("\n")[1]);
  const journal = `.git/agent-patterns/runs/${id}/journal.jsonl`;
  const text = save(`${stored}{"type":"not-invented-yet","at":1,"crc":0}\n`);
  box.write(journal, text);

  expect(await box.json(["resume", id])).toMatchObject({ exitCode: 1, error: { code } });
  expect(box.read(journal)).toBe(text);
});
