// Built as dist/test-wrapper.js, which the shims on PATH start with the real program and its arguments.

import { runCargoTest } from "./cargo.ts";
import { isOutermost, openChannel, silenceNestedRunners } from "./channel.ts";
import { runGoTest } from "./go.ts";
import { runBunTest, runCTest, runNextest } from "./reports.ts";
import { runWrapped } from "./wrapped.ts";

const RUNNERS: Record<string, typeof runGoTest> = { go: runGoTest, bun: runBunTest, ctest: runCTest };

const [name, program = "", ...args] = process.argv.slice(2);
const channel = openChannel();

if (channel && isOutermost(channel)) {
  silenceNestedRunners();
  process.exitCode = await (RUNNERS[name ?? ""] ?? (args.includes("nextest") ? runNextest : runCargoTest))(
    channel,
    program,
    args,
  );
} else
  process.exitCode = await runWrapped([program, ...args], false, (line) => process.stdout.write(`${line}\n`));
