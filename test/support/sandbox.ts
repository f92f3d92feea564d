import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inject, onTestFinished } from "vitest";
import { copyPack, createBox } from "./box.ts";

/** A box that lasts as long as the test. */
export function sandbox(options) {
  const box = createBox(inject("packed"), options);
  onTestFinished(box.dispose);
  return box;
}

export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "ap-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A box with the default pack committed. */
export async function installed(options) {
  const box = sandbox(options);
  await copyPack(box, inject("packed"));
  return box;
}
