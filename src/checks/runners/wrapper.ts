// Built as dist/test-wrapper.js, which the shims on PATH start with the real program and its arguments.
import { isOutermost, openChannel, silenceNestedRunners } from "./channel.ts";
import { SHIMS } from "./shims.ts";
import { runWrapped } from "./wrapped.ts";

const [name = "", program = "", ...args] = process.argv.slice(2);
const [channel, shim] = [openChannel(), SHIMS[name]];

if (channel && shim && isOutermost(channel)) {
  silenceNestedRunners();
  process.exitCode = await shim.run(channel, program, args);
} else process.exitCode = await runWrapped([program, ...args]);
