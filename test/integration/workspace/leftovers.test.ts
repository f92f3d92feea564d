// A finished run leaves little on disk.

import { randomBytes } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { BUILD, developer, FIX, PASS, project, SOLO } from "../../support/project.ts";
import { bash, team, tool } from "../../support/script.ts";

const LARGE = 3_000_000;

/** How many large files the runs' folders hold, with hard links counted once. */
function storedLargeFiles(box) {
  const folder = box.path(".git/agent-patterns");
  const files = readdirSync(folder, { recursive: true }).map((name) => statSync(join(folder, name)));
  return new Set(files.filter(({ size }) => size >= LARGE).map(({ ino }) => ino)).size;
}

test("a finished copy drops its packages, and a stopped one keeps them", async () => {
  const box = await project({ config: "" });
  box.write("node_modules/big/index.js", randomBytes(3 * LARGE));
  await developer(box, FIX);
  const stopped = await box.json([...SOLO, "--max-turns", "1"]);
  const hasPackages = () => box.exists(join(stopped.worktree.path, "node_modules"));
  expect(hasPackages()).toBe(true);
  expect((await box.json(["resume", "--max-turns", "9"])).status).toBe("passed");
  expect([hasPackages(), box.exists("node_modules/big/index.js")]).toEqual([false, true]);
});

test("a package that a role has edited stays, since that edit is nowhere else", async () => {
  const box = await project({ config: "" });
  box.write("node_modules/lib/index.js", "old\n");
  const patch = tool("create", { path: "node_modules/lib/patch.js", file_text: "new\n" });
  await box.model(team({ developer: [[patch, bash(FIX), "Done."]], reviewer: [PASS] }));
  const { worktree } = await box.json(SOLO);
  expect(box.read(join(worktree.path, "node_modules/lib/patch.js"))).toBe("new\n");
});

test("a later run frees a week-old copy, unless it holds work that is nowhere else", async () => {
  const box = await project({ config: "" });
  await developer(box, "touch a", "touch b", "touch c", "touch d");
  const [safe, edited] = [await box.json(SOLO), await box.json(SOLO)];
  box.write(join(edited.worktree.path, "mine.txt"), "mine\n");
  const stand = () => [safe, edited].map(({ worktree }) => box.exists(worktree.path));
  await box.json(SOLO);
  expect(stand()).toEqual([true, true]);

  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 8 * 86_400_000, shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
  await box.json(SOLO);
  expect(stand()).toEqual([false, true]);
  expect((await box.json(["runs", "undo", safe.id])).files).toEqual(["a"]);
});

test("a large untracked file is stored once, and `runs clean` frees it and says how much", async () => {
  const box = await project({ config: "" });
  box.write("data.bin", randomBytes(LARGE));
  await developer(box, "touch a", `head -c ${LARGE} /dev/urandom > made.bin`, "touch c");
  const first = await box.json(SOLO);
  const second = await box.json(SOLO);
  // The other two are made.bin, and its backup for `runs undo`.
  expect(storedLargeFiles(box)).toBe(3);

  const { bytes } = await box.json(["runs", "clean", "--dry-run"]);
  // Each copy has data.bin, the second has made.bin, and the runs share one data.bin.
  expect(Math.floor(bytes / LARGE)).toBe(4);
  expect((await box.cli(["runs", "clean"])).stdout).toMatch(/Freed 12(\.\d)? MB\./);
  // What a run has changed stays.
  expect(storedLargeFiles(box)).toBe(2);
  expect((await box.json(["runs", "undo", second.id])).files).toEqual(["made.bin"]);
  expect((await box.json(["runs", "apply", second.id])).files).toEqual(["made.bin"]);
  expect((await box.json(["say", first.id, "More", "--yolo"])).status).toBe("passed");
  expect([box.exists("c"), statSync(box.path("data.bin")).size]).toEqual([true, LARGE]);
});

test("only a team with a Scribe writes its record among the person's files", async () => {
  const box = await project({ config: "" });
  await developer(box, "touch a", "touch b");
  const built = await box.json(BUILD);
  const solo = await box.json(SOLO);
  expect(readdirSync(box.path("docs/agent-records")).map((name) => `docs/agent-records/${name}`)).toEqual([
    built.record,
  ]);
  expect([solo.record.startsWith(box.path(".git/")), box.exists(solo.record)]).toEqual([true, true]);
  // The other's record is no part of this run's files.
  expect(box.exists(join(solo.worktree.path, built.record))).toBe(false);
});
