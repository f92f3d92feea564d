// Cargo would compile every dependency again in each checkout. So what it has compiled goes from one checkout to
// the next. That cannot make old code pass: Cargo rebuilds a crate whose files are newer than its build, and
// all files of a checkout are. Finished programs stay behind, since nothing would remove a stale one.
import { existsSync, mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";

const PARTS = ["debug/deps", "debug/build", "debug/incremental", "debug/.fingerprint"];

/** From one folder of builds to another. */
export function moveCargoBuilds(from: string, to: string): void {
  if (!existsSync(join(from, "debug/.fingerprint")) || existsSync(join(to, "debug"))) return;
  for (const part of PARTS.filter((each) => existsSync(join(from, each)))) {
    mkdirSync(dirname(join(to, part)), { recursive: true });
    renameSync(join(from, part), join(to, part));
  }
}
