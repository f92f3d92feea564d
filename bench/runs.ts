import { equal } from "node:assert/strict";
import { rmSync } from "node:fs";
import { createBox } from "../test/support/box.ts";
import { eventsOf } from "../test/support/runs.ts";
import { bash, choose, team } from "../test/support/script.ts";
import { sideBySide } from "./measure.ts";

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

/** A job that gives a run's wall time, less its turns, in a repo of this many files. */
async function overheadIn(box, files) {
  for (let index = 0; index < files; index++) box.write(`src/${index % 500}/${index}.txt`, `${index}\n`);
  // Or the commit would start a gc of its own, in the background.
  box.git("config", "gc.auto", "0");
  box.commit();
  box.git("gc", "-q");
  await scripted(box, "echo changed > README.md");
  return async () => {
    const { stdout, durationMs } = await box.cli([...SOLO, "--verify", "true", "--pr", "--hold"]);
    equal(JSON.parse(stdout).status, "passed");
    const timesOf = (wanted) =>
      eventsOf(box).reduce((sum, { type, at }) => sum + (type === wanted ? at : 0), 0);
    const inTurns = timesOf("spent") - timesOf("asked");
    box.git("checkout", "-q", "README.md");
    rmSync(box.path(".git/agent-patterns/runs"), { recursive: true });
    return durationMs - inTurns;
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
