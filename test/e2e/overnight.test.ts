import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { lockHolder } from "../../src/platform/lock.ts";
import { itemsOf } from "../support/drafts.ts";
import { serveGitHub } from "../support/github.ts";
import { BUILD, FAILING_TEST, FIX, PASS, project } from "../support/project.ts";
import { appears, hang, survivors } from "../support/runs.ts";
import { bash, team, withBlock } from "../support/script.ts";
import { shellTerminal } from "../support/terminal.ts";

const RUNS = ".git/agent-patterns/runs";
const LONG = { timeout: 500_000, interval: 1000 };
const runsOf = async (box) => (await box.json(["runs"])).runs.reverse();
const statusesOf = async (box) => (await runsOf(box)).map(({ status }) => status);
const driverOf = (box, id) => lockHolder(box.path(`${RUNS}/${id}/driver`));
const journals = (box) =>
  readdirSync(box.path(RUNS)).map((id) =>
    box.read(`${RUNS}/${id}/journal.jsonl`).trim().split("\n").map(JSON.parse),
  );

async function overnight(config) {
  const box = await project({ files: FAILING_TEST, config: `verify: sh check.sh\n${config}` });
  box.onDispose(async () => {
    for (const { id } of await runsOf(box)) await box.cli(["runs", "stop", id]);
  });
  return box;
}

/** From the journals: a run works from each `driven` to its last event before the next `queued`. */
function mostAtOnce(box) {
  const spans = journals(box).flatMap((events) =>
    events.flatMap(({ type, at }, index) => {
      const next = events.findIndex((event, later) => later > index && event.type === "queued");
      return type === "driven" ? [{ from: at, to: events.at(next < 0 ? -1 : next - 1).at }] : [];
    }),
  );
  return Math.max(
    ...spans.map(({ from }) => spans.filter((span) => span.from <= from && from < span.to).length),
  );
}

test("five jobs outlast the terminal, a 75-second rate limit and a kill, two at a time", {
  timeout: 900_000,
}, async () => {
  const box = await overnight("jobs: 2");
  const github = await serveGitHub(box);
  for (let number = 1; number <= 5; number++) github.addIssue({ title: `Job ${number}` });
  const victim = hang();
  let letThemWork;
  const isClosed = new Promise((resolve) => {
    letThemWork = resolve;
  });
  let [limitEnds, isKilled] = [undefined, false];
  await box.model(async ({ agent, messages, results }) => {
    await isClosed;
    const isAbout = (job) => messages.some(({ content }) => content.includes(job));
    if (isAbout("Job 1")) limitEnds ??= Date.now() + 75_000;
    if (isAbout("Job 1") && Date.now() < limitEnds) return { status: 429 };
    if (agent.endsWith("reviewer")) return isAbout("Job 3") && !isKilled ? victim.reply() : PASS;
    return agent.endsWith("developer") && results.length === 0 ? bash(FIX) : "Done.";
  });

  const shell = shellTerminal(box, "agent-patterns run solo --issue 1 2 3 4 5 --pr --yolo --background");
  await shell.waitFor(/Queued.*\[exit 0\]/s);
  shell.close();
  await expect
    .poll(() => statusesOf(box), LONG)
    .toEqual(["running", "running", "queued", "queued", "queued"]);
  letThemWork();

  await victim.reached;
  const { id } = (await runsOf(box))[2];
  process.kill(driverOf(box, id), "SIGKILL");
  isKilled = true;
  await expect.poll(async () => (await statusesOf(box))[2]).toBe("interrupted");
  expect(await box.json(["resume", "--background"])).toMatchObject({ id, status: "queued" });

  const { stdout } = await box.cli(["runs", "watch", "--all"]);
  expect(stdout).toMatch(new RegExp(`${id.slice(-6)} passed.*Passed \\(`, "s"));
  expect(await runsOf(box)).toMatchObject(
    [1, 2, 3, 4, 5].map((job) => ({ title: `Job ${job}`, status: "passed", proven: true })),
  );
  expect((await box.cli(["runs", "watch", (await runsOf(box))[0].id])).stdout).toContain(
    "rate limit was reached. Waiting",
  );
  expect([mostAtOnce(box), (await itemsOf(box)).length, survivors(box)]).toEqual([2, 5, 0]);
});

test("a run with a question holds no place, and a queued one can be told, stopped and resumed", async () => {
  const box = await overnight("jobs: 1");
  const busy = hang();
  const calls = await box.model(({ agent, prompt, results }) => {
    if (agent.endsWith("reviewer")) return PASS;
    if (!agent.endsWith("developer") || results.length > 0) return "Done.";
    if (prompt.includes("Never ends")) return busy.reply();
    return prompt.includes("Ask me") && !prompt.includes("Postgres")
      ? withBlock("Stuck.", { blocked: "Which?" })
      : bash(FIX);
  });
  const queue = async (request, ...flags) =>
    (await box.cli(["run", "solo", request, "--yolo", "--background", ...flags])).stdout;
  const [asks, endless, last] = [
    await queue("Ask me", "--pr"),
    await queue("Never ends", "--pr"),
    await queue("Fix add"),
  ];
  box.write("later.txt", "The person works on.\n");
  await busy.reached;
  expect(await statusesOf(box)).toEqual(["waiting", "running", "queued"]);

  expect((await box.cli(["say", last, "Mind the zero"])).stdout).toContain("at its next turn");
  expect((await box.json(["runs", "stop"])).status).toBe("interrupted");
  await box.cli(["resume", asks, "--answer", "Postgres", "--background"]);
  const resumed = box.json(["resume", last]);
  await expect.poll(() => statusesOf(box)).toEqual(["queued", "running", "queued"]);
  await box.cli(["runs", "discard", endless], { reject: true });

  expect(await resumed).toMatchObject({ status: "passed", applied: true, files: [{ path: "add.sh" }] });
  expect(calls.some(({ prompt }) => prompt.includes("Mind the zero"))).toBe(true);
  expect([await statusesOf(box), mostAtOnce(box)]).toEqual([["passed", "discarded", "passed"], 1]);
});

test("watch follows a run, and stop ends it and its processes, resumably", async () => {
  const box = await project({ config: "" });
  await box.model(
    team({ developer: [[bash(`${FIX}; touch ~/began; sleep 600`)], "Done."], reviewer: [PASS] }),
  );
  const running = box.cli(BUILD);
  await appears(box, "../home/began");
  const watching = box.spawn("agent-patterns", ["runs", "watch"]);
  let seen = "";
  watching.stdout.on("data", (chunk) => {
    seen += chunk;
  });
  await expect.poll(() => seen).toMatch(/developer: echo .*sleep 600/);

  expect(await box.json(["runs", "stop"])).toMatchObject({ exitCode: 0, status: "interrupted" });
  expect([(await running).exitCode, (await watching).exitCode, survivors(box)]).toEqual([130, 130, 0]);
  expect(await box.json(["resume"])).toMatchObject({ status: "passed", files: [{ path: "add.sh" }] });
});
