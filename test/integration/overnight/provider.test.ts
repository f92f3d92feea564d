import { expect, test } from "vitest";
import { BUILD, does, FIX, PASS, project } from "../../support/project.ts";
import { eventsOf } from "../../support/runs.ts";
import { bash, promptsOf, team } from "../../support/script.ts";

const TOO_LONG = { status: 400, text: "This model's maximum context length is 8192 tokens." };
const UNREACHABLE = { status: 400, text: "error sending request for url" };
const delaysOf = (box) => eventsOf(box).filter(({ type }) => type === "delayed");

test.each([
  ["a rate limit", { status: 429 }, "rate limit was reached. Waiting 1s"],
  ["a server error", { status: 503 }, "provider failed. Waiting 1s"],
  ["a lost connection", UNREACHABLE, "cannot be reached. Waiting 1s"],
])("%s is waited out, with a word, and the prompt is not sent twice", async (_, failure, said) => {
  const box = await project();
  const calls = await box.model(team({ developer: [does(FIX)], reviewer: [failure, PASS] }));
  expect(await box.json(BUILD)).toMatchObject({ status: "passed", stderr: expect.stringContaining(said) });
  expect(promptsOf(calls, "reviewer")[1]).toMatch(/^The provider failed during your turn/);
});

test("a provider that has never been reached, and a spent quota, fail at once", async () => {
  const box = await project();
  for (const failure of [UNREACHABLE, { status: 429, text: "insufficient_quota" }]) {
    const calls = await box.model(() => failure);
    expect([(await box.json(BUILD)).status, calls.length]).toEqual(["failed", 1]);
  }
});

test("Retry-After is honoured until --timeout, and one of over an hour is not waited for without it", async () => {
  const box = await project({ config: "" });
  const calls = await box.model(() => ({ status: 429, headers: { "retry-after": "7200" } }));
  const failed = await box.json(["run", "debate_critic", "Which?"]);
  expect(failed).toMatchObject({ status: "failed", reason: expect.stringContaining("a wait of 2h") });

  calls.length = 0;
  const timeout = `${failed.elapsedMs + 3000}ms`;
  expect(await box.json(["resume", "--timeout", timeout])).toMatchObject({ status: "budget" });
  const [{ at, until }] = delaysOf(box);
  expect([Math.round((until - at) / 60_000), calls.length]).toEqual([120, 1]);
});

test("Ctrl-C ends the wait, and `runs` says what the run is waiting for", async () => {
  const box = await project({ config: "" });
  await box.model(() => ({ status: 429, headers: { "retry-after": "600" } }));
  const running = box.cli(["run", "debate_critic", "Which?"]);
  await expect
    .poll(async () => (await box.cli(["runs"])).stdout)
    .toMatch(/rate limit was reached. Waiting \d+m/);
  running.kill("SIGINT");
  expect((await running).exitCode).toBe(130);
});

test("a resumed conversation that is over the context limit goes on in a new one, from the journal", async () => {
  const box = await project();
  const stopped = { status: 401 };
  await box.model((call) => {
    if (!call.agent.endsWith("developer")) return call.agent.endsWith("reviewer") ? PASS : "Fine.";
    const earlier = call.messages.filter(({ role }) => role === "user").length - 1;
    if (earlier > 0) return TOO_LONG;
    if (call.prompt.includes(`This finished:\n<material from="your earlier attempt">\n$ ${FIX}`))
      return "Done.";
    return call.results.length === 0 ? bash(FIX) : stopped;
  });
  expect((await box.json(BUILD)).status).toBe("failed");
  expect(await box.json(["resume"])).toMatchObject({ status: "passed", files: [{ path: "add.sh" }] });
});

test("a prompt that fits no conversation fails the turn", async () => {
  const box = await project();
  const calls = await box.model(() => TOO_LONG);
  expect(await box.json(BUILD)).toMatchObject({ reason: expect.stringContaining("context window") });
  expect(calls).toHaveLength(2);
});

test("a reply that was cut off is asked for again, once", async () => {
  const box = await project();
  const cut = { text: PASS, isCutOff: true };
  await box.model(team({ developer: [does(FIX)], reviewer: [cut] }));
  expect(await box.json(BUILD)).toMatchObject({
    status: "failed",
    reason: expect.stringContaining("cut off"),
  });

  const calls = await box.model(team({ reviewer: [cut, PASS] }));
  expect((await box.json(["resume"])).status).toBe("passed");
  expect(promptsOf(calls, "reviewer")[1]).toMatch(/^Your reply was cut off/);
});
