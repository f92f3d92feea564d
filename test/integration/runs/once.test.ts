import { expect, test } from "vitest";
import { sandbox } from "../../support/sandbox.ts";
import { bash } from "../../support/script.ts";
import { linesOf, RUN, shop } from "../../support/shop.ts";

const PAY = "sh -c 'echo $AGENT_PATTERNS_IDEMPOTENCY_KEY >> paid; echo receipt'";
test("asked again it replays, even side by side; another run has another key", async () => {
  const pay = `agent-patterns once pay -- ${PAY}`;
  const other = "agent-patterns once pay -- touch other; echo exit=$?";
  const { box, calls } = await shop([[bash(`${pay} & ${pay} & ${pay}; wait`), bash(other), "Paid."]]);
  const { record } = await box.json(RUN);
  const [first, second] = calls.at(-1).results;
  expect(first.match(/receipt/g)).toHaveLength(3);
  expect(second).toMatch(/is already the name of another command.*exit=1/s);
  expect([linesOf(box, "paid").length, box.exists("other")]).toEqual([1, false]);
  expect(box.read(record)).toMatch(/\| pay \|.*\| exit code 0 \|/);
  expect(calls[0].system).toContain("agent-patterns once <name>");

  await box.cli(RUN);
  expect(new Set(linesOf(box, "paid")).size).toBe(2);
});

test("a failure is remembered, unless the command is idempotent", async () => {
  const twice = (flags) =>
    `for _ in 1 2; do agent-patterns once ${flags} -- sh -c 'echo >> "$0"; exit 7' ${flags}; echo exit=$?; done`;
  const { box, calls } = await shop([[bash(`${twice("plain")}; ${twice("safe --idempotent")}`), "Failed."]]);
  await box.cli(RUN);
  expect(calls.at(-1).results[0].match(/exit=7/g)).toHaveLength(4);
  expect([box.read("plain"), box.read("safe")]).toEqual(["\n", "\n\n"]);
});

test("of a long output it replays the two ends", async () => {
  const long = "agent-patterns once long -- seq 500000";
  const { box } = await shop([[bash(`${long} > /dev/null; ${long} > ~/replayed`), "Done."]]);
  await box.cli(RUN);
  const replayed = box.read("../home/replayed");
  expect([replayed.length, replayed.split("…").length]).toEqual([1_000_003, 2]);
  expect([replayed.slice(0, 4), replayed.slice(-14)]).toEqual(["1\n2\n", "499999\n500000\n"]);
});

test("outside a run it runs nothing", async () => {
  const box = sandbox();
  expect((await box.cli(["once", "pay", "--", "touch", "paid"])).exitCode).toBe(1);
  expect(box.exists("paid")).toBe(false);
});

test("a run: step that fails stops the run, and runs again only on a person's word", async () => {
  const { box } = await shop(["Sent."], { send: { run: "echo >> ~/tries; test -e mended" }, clerk: {} });
  expect(await box.json(RUN)).toMatchObject({
    exitCode: 1,
    hint: expect.stringContaining("--not-happened 'send#1'"),
  });
  box.write("mended", "");
  expect([(await box.cli(["resume"])).exitCode, box.read("../home/tries")]).toEqual([1, "\n"]);
  expect([
    (await box.cli(["resume", "--not-happened", "send#1"])).exitCode,
    box.read("../home/tries"),
  ]).toEqual([0, "\n\n"]);
});

test("piped input reaches a plain command, and an idempotent one is refused before it starts", async () => {
  const pipe = (flags) => `echo body | agent-patterns once ${flags} -- tee -a sent; echo exit=$?`;
  const { box, calls } = await shop([[bash(pipe("send --idempotent")), bash(pipe("send")), "Sent."]]);
  await box.cli(RUN);
  expect(calls.at(-1).results[0]).toMatch(/Nothing was run.*exit=2/s);
  expect(box.read("sent")).toBe("body\n");
});
