import { equal } from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { createBox } from "../test/support/box.ts";
import { eventsOf } from "../test/support/runs.ts";
import { bash, choose, team } from "../test/support/script.ts";
import { sideBySide, time } from "./measure.ts";

const SOLO = ["run", "solo", "Change it", "--yolo", "--json"];

const scripted = (box, command) =>
  box.model(
    team({
      developer: [[bash(command), "Done."]],
      reviewer: [choose("pass")],
      synthesizer: [choose("converged")],
    }),
  );

/** How often a run starts its one check. */
const checkRuns = (args, command) => async (box) => {
  box.write("value", "1\n");
  box.write("test/value.sh", "test -s value\n");
  box.write(".github/agent-patterns/config.yaml", 'verify: echo >> "$HOME/runs"; sh test/value.sh\n');
  box.write("../home/runs", "");
  box.commit();
  await box.init();
  await scripted(box, command);
  equal(JSON.parse((await box.cli(args)).stdout).status, "passed");
  return { value: box.read("../home/runs").length, detail: "" };
};

function fill(box, files) {
  for (let index = 0; index < files; index++) box.write(`src/${index % 500}/${index}.txt`, `${index}\n`);
  // Or the commit would start a gc of its own, in the background.
  box.git("config", "gc.auto", "0");
  box.commit();
  box.git("gc", "-q");
}

/** A job that gives a run's wall time, less its turns, in a repo of this many files. */
async function overheadIn(box, files) {
  fill(box, files);
  await scripted(box, "echo changed > README.md");
  return async () => {
    const { stdout, durationMs } = await box.cli([...SOLO, "--verify", "true", "--pr", "--hold"]);
    equal(JSON.parse(stdout).status, "passed");
    const timesOf = (wanted) =>
      eventsOf(box).reduce((sum, { type, at }) => sum + (type === wanted ? at : 0), 0);
    const inTurns = timesOf("spent") - timesOf("asked");
    for (const path of [".git/agent-patterns/runs", "../home/.local/state", "../home/agent-patterns-copies"])
      rmSync(box.path(path), { recursive: true, force: true });
    return durationMs - inTurns;
  };
}

/** From the command's start until its copy is ready, against the same by hand. */
async function openingCost(box) {
  box.write(".gitignore", "node_modules/\n");
  for (let index = 0; index < 8000; index++)
    box.write(`node_modules/p${index % 400}/${index}.js`, randomBytes(12_500));
  fill(box, 50_000);
  await scripted(box, "true");
  const ours = async () => {
    const began = Date.now();
    const { worktree } = await box.json(["run", "solo", "Change it", "--yolo", "--max-turns", "1"]);
    equal(box.exists(`${worktree.path}/node_modules/p0/0.js`), true);
    const ms = eventsOf(box).find(({ type }) => type === "started").at - began;
    await box.spawn("rm", ["-rf", ".git/agent-patterns/runs", "../home/agent-patterns-copies"]);
    return ms;
  };
  const byHand = async () => {
    const ms = await time(box, "sh", [
      "-c",
      "git worktree add -q --detach ../by-hand && cp -a node_modules ../by-hand",
    ]);
    box.git("worktree", "remove", "--force", "../by-hand");
    return ms;
  };
  const [copy, worktree] = await sideBySide(7, ours, byHand);
  return { value: copy / worktree, detail: `${Math.round(copy)} ms against ${Math.round(worktree)} ms` };
}

/** The programs that the CLI's own process starts for a run that passes in one round. */
async function processCount(box) {
  await checkRuns(SOLO, "echo 2 > value")(box);
  box.git("checkout", "-q", "value");
  const log = box.path("../started");
  const env = {
    NODE_OPTIONS: `--require ${JSON.stringify(resolve("bench/count-processes.cjs"))}`,
    STARTED_FILE: log,
  };
  equal((await box.json([...SOLO.slice(0, -1), "--pr", "--hold"], { env })).status, "passed");
  const names = box.read(log).trim().split("\n");
  return {
    value: names.length,
    detail: `${names.filter((name) => name.startsWith("git")).length} of them git`,
  };
}

export const RUN_TARGETS = [
  { name: "Runs of a check, when no test is touched", most: 2, measure: checkRuns(SOLO, "echo 2 > value") },
  {
    name: "Runs of a check, when a test is changed",
    most: 5,
    measure: checkRuns(SOLO, "echo 2 > value; echo 'grep -q 2 value' >> test/value.sh"),
  },
  {
    name: "Runs of a check, for a team that only reads",
    most: 0,
    measure: checkRuns(["run", "debate_critic", "Which?", "--json"], "true"),
  },
  { name: "Processes that a run starts", most: 55, measure: processCount },
  {
    name: "Time to open a copy of 50,000 files and 100 MB of packages ÷ `git worktree add` and `cp -a`",
    most: 1.5,
    measure: openingCost,
  },
  {
    name: "Our own time for a run among 50,000 files ÷ among 5,000",
    most: 2,
    async measure(box, packed) {
      const small = createBox(packed);
      box.onDispose(small.dispose);
      const [many, few] = await sideBySide(7, await overheadIn(box, 50_000), await overheadIn(small, 5000));
      return { value: many / few, detail: `${Math.round(many)} ms against ${Math.round(few)} ms` };
    },
  },
];
