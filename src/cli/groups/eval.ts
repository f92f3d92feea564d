import type { Command } from "commander";
import { commaList, examples, lazily, notBlank, positiveInteger } from "../arguments.ts";
import { withBudgetOptions, withLaunchOptions } from "./running.ts";

const MINE = "eval mine --limit 30 --out tasks.jsonl";
const RUN = "eval run tasks.jsonl --patterns copilot,solo --yolo";

export function declareEval(program: Command): void {
  const group = program
    .command("eval")
    .description("compare patterns on tasks from this repo's history")
    .addHelpText("after", examples(MINE, RUN));

  group
    .command("mine")
    .summary("find past commits to use as tasks")
    .description(
      "Find past commits whose tests fail at the parent and pass on the commit. No model is called.",
    )
    .requiredOption("--out <file>", "write the tasks here; an existing file is appended to", notBlank)
    .option("--limit <n>", "stop at this many tasks", positiveInteger, 50)
    .option("--trust", "trust the repo's setup and verify commands")
    .option("--json", "print JSON")
    .addHelpText("after", examples(MINE))
    .action(lazily(async () => (await import("../commands/eval-mine.ts")).evalMine));

  const run = group
    .command("run")
    .summary("run patterns on the tasks, and compare them")
    .description(
      "Run each pattern on each task, and judge its work by the hidden tests. If it stops, run the same command to continue. Budgets apply to each run.",
    )
    .usage("[options] <file> [-- <copilot arguments>]")
    .argument("<file>", "the tasks, from `eval mine`")
    .requiredOption(
      "--patterns <a,b>",
      "the patterns to compare with the first; copilot means no team",
      commaList,
    )
    .option("--repeats <n>", "runs of each pattern on each task", positiveInteger, 1)
    .option("--jobs <n>", "runs at the same time", positiveInteger, 1)
    .option("--fresh", "discard the earlier results, and make these runs again")
    .option("--dry-run", "say how many runs it would make, and start nothing");
  withBudgetOptions(withLaunchOptions(run))
    .addHelpText("after", examples(RUN, `${RUN} --repeats 3 --jobs 2 --max-tokens 2000000`))
    .action(lazily(async () => (await import("../commands/eval-run.ts")).evalRun));
}
