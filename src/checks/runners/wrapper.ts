// Built as dist/test-wrapper.js, which the shims for `go` and `cargo` start with the real program and its arguments.
import { runCargoTest } from "./cargo.ts";
import { isOutermost, openChannel, silenceNestedRunners } from "./channel.ts";
import { runGoTest } from "./go.ts";
import { runWrapped } from "./wrapped.ts";

const [name, program = "", ...args] = process.argv.slice(2);
const channel = openChannel();

if (channel && isOutermost(channel)) {
  silenceNestedRunners();
  process.exitCode = await (name === "go" ? runGoTest : runCargoTest)(channel, program, args);
} else
  process.exitCode = await runWrapped([program, ...args], false, (line) => process.stdout.write(`${line}\n`));
