// The programs that get a shim on PATH, since no variable brings a hook into them.

import { runCargoTest } from "./cargo.ts";
import type { Channel } from "./channel.ts";
import { runGoTest } from "./go.ts";
import { runBunTest, runCTest, runNextest } from "./reports.ts";

interface Shim {
  /** A pattern of `case`, for the arguments that run tests. They end in a space. */
  when: string;
  run(channel: Channel, program: string, args: string[]): Promise<number>;
}

export const SHIMS: Record<string, Shim> = {
  go: { when: '"test "* | "-C "*" test "*', run: runGoTest },
  cargo: {
    when: '"test "* | "t "* | [+-]*" test "* | *"nextest run "*',
    run: (channel, cargo, args) =>
      (args.includes("nextest") ? runNextest : runCargoTest)(channel, cargo, args),
  },
  bun: { when: '"test "*', run: runBunTest },
  ctest: { when: "*", run: runCTest },
};
