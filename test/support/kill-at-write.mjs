// Preloaded into the CLI: a real SIGKILL just before its Nth write to the journal or to a file of the person's.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

const { KILL_AT_WRITE, KILL_WRITING } = process.env;
// The processes that the run starts are spared.
delete process.env.KILL_AT_WRITE;

let left = Number(KILL_AT_WRITE);
for (const name of ["appendFileSync", "renameSync", "unlinkSync"]) {
  const write = fs[name];
  fs[name] = (...args) => {
    const path = String(name === "renameSync" ? args[1] : args[0]);
    if (new RegExp(KILL_WRITING).test(path) && --left === 0) process.kill(process.pid, "SIGKILL");
    return write(...args);
  };
}
syncBuiltinESMExports();
