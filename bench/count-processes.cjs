// Preloaded into the CLI: writes a line for each program that it starts.
const childProcess = require("node:child_process");
const { appendFileSync } = require("node:fs");

const file = process.env.STARTED_FILE;
delete process.env.STARTED_FILE;
for (const name of file ? ["spawn", "spawnSync"] : []) {
  const start = childProcess[name];
  childProcess[name] = (program, args, ...rest) => {
    appendFileSync(file, `${[program, ...args].join(" ").replaceAll("\n", " ")}\n`);
    return start(program, args, ...rest);
  };
}
require("node:module").syncBuiltinESMExports();
