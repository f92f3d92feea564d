import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { execa } from "execa";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchFolder } from "../../support/sandbox.ts";

const [CONTENDERS, ROUNDS] = [6, 20];
// Low ranks that arrive late are what makes two processes each think that they are first.
const round = fc.record({ rank: fc.nat(3), holdMs: fc.nat(3) });
const plan = fc.record({
  rounds: fc.array(round, { minLength: ROUNDS, maxLength: ROUNDS }),
  dies: fc.boolean(),
});

test.each([1, 2])(
  "processes that race for %i places never hold more, and a dead one frees its own",
  async (places) => {
    const folder = scratchFolder();
    const program = join(folder, "contender.mjs");
    await build({
      entryPoints: ["test/support/contender.ts"],
      outfile: program,
      bundle: true,
      platform: "node",
      format: "esm",
    });
    const contenders = fc
      .sample(plan, { seed: 23 + places, numRuns: CONTENDERS })
      .map((each) =>
        execa("node", [program, folder, String(places), JSON.stringify(each)], { reject: false }),
      );
    await Promise.all(contenders.map(({ stdout }) => once(stdout, "data")));
    for (const { stdin } of contenders) stdin.end("go");
    const ends = await Promise.all(contenders);

    const log = readFileSync(join(folder, "log"), "utf8");
    let held = 0;
    const most = Math.max(...[...log].map((sign) => (sign === "+" ? ++held : --held)));
    expect([most, log.length]).toEqual([places, 2 * CONTENDERS * ROUNDS]);
    expect(ends.map(({ signal }) => signal)).toContain("SIGKILL");
  },
);
