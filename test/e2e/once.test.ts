import { describe, expect, test } from "vitest";
import { appears } from "../support/runs.ts";
import { bash, promptsOf } from "../support/script.ts";
import { linesOf, RUN, shop } from "../support/shop.ts";
import { terminal } from "../support/terminal.ts";

describe("a command in doubt", () => {
  const STALLING =
    "echo $AGENT_PATTERNS_IDEMPOTENCY_KEY >> paid; [ -e ~/stalled ] || { touch ~/stalled; sleep 600; }";

  async function inDoubt(...script) {
    const clerk = [[bash(`agent-patterns once pay -- sh -c '${STALLING}'`), "Paid."]];
    const { box, calls } = await shop(...(script.length > 0 ? script : [clerk]));
    const running = box.cli(RUN);
    await appears(box, "../home/stalled");
    running.kill("SIGKILL");
    await running;
    calls.length = 0;
    return { box, calls };
  }

  test("stops the run until a person says that it happened", async () => {
    const { box, calls } = await inDoubt();
    expect(await box.json(["resume"])).toMatchObject({
      exitCode: 5,
      inDoubt: ["pay"],
      hint: expect.stringContaining("--happened pay"),
    });
    expect((await box.cli(["resume", "--happened", "pai"])).stderr).toContain('Did you mean "pay"?');
    expect(calls).toEqual([]);

    expect((await box.cli(["resume", "--happened", "pay"])).exitCode).toBe(0);
    expect(promptsOf(calls, "clerk")[0]).toContain("as the person has confirmed");
    expect(linesOf(box, "paid")).toHaveLength(1);
  });

  test("runs again under the same key when the person at the terminal says that it did not", async () => {
    const { box } = await inDoubt();
    const screen = terminal(box, ["resume"]);
    await screen.waitFor(/Did it take effect/);
    screen.press("Down", "Down", "Enter");
    await screen.waitFor(/\[exit 0\]/);
    const [first, ...rest] = linesOf(box, "paid");
    expect(rest).toEqual([first]);
  });

  test("is the same for a run: step", async () => {
    const { box } = await inDoubt(["Paid."], { pay: { run: STALLING }, clerk: {} });
    expect(await box.json(["resume"])).toMatchObject({ exitCode: 5, inDoubt: ["pay#1"] });
    expect((await box.cli(["resume", "--happened", "pay#1"])).exitCode).toBe(0);
    expect(linesOf(box, "paid")).toHaveLength(1);
  });
});

test("a resume runs an idempotent command again with the role's variables, under the new guard", async () => {
  const book = 'PATH="$PWD/bin:$PATH" TARGET=staging agent-patterns once book --idempotent -- book';
  const { box } = await shop([[bash(book), "Booked."], "Booked."]);
  const script =
    'echo "$TARGET $(command -v gh)" >> log; [ -e ~/stalled ] || { touch ~/stalled; sleep 600; }';
  box.write("bin/book", `#!/bin/sh\n${script}\n`, 0o755);
  const running = box.cli(RUN);
  await appears(box, "../home/stalled");
  running.kill("SIGKILL");
  await running;

  expect((await box.json(["resume"])).status).toBe("passed");
  const guarded = expect.stringMatching(/^staging .*agent-patterns-\w+\/bin\/gh$/);
  expect([...new Set(linesOf(box, "log"))]).toEqual([guarded, guarded]);
});
