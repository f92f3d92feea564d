import type { Command } from "commander";
import { examples, lazily, period } from "../arguments.ts";

const ID = "the run's id, or its first or last characters";

export function declareRuns(program: Command): void {
  const runs = program
    .command("runs")
    .description("list runs, or show, apply, undo and clean up after them")
    .option("--since <time>", "the outcome and next step of each run in this time, such as 12h or 3d", period)
    .option("--json", "print JSON")
    .addHelpText("after", examples("runs --since 12h", "runs diff 9f2c41"))
    .action(lazily(async () => (await import("../commands/runs.ts")).listRuns));
  runs
    .command("show")
    .description("replay a run, turn by turn")
    .argument("<id>", ID)
    .addHelpText("after", examples("runs show 9f2c41"))
    .action(lazily(async () => (await import("../commands/runs.ts")).showRun));
  runs
    .command("diff")
    .description("print a run's changes as a patch")
    .argument("<id>", ID)
    .addHelpText("after", examples("runs diff 9f2c41"))
    .action(lazily(async () => (await import("../commands/run-files.ts")).runsDiff));
  runs
    .command("apply")
    .description("apply a run's changes to your files, whether or not it passed")
    .argument("<id>", ID)
    .addHelpText("after", examples("runs apply 9f2c41"))
    .action(lazily(async () => (await import("../commands/run-files.ts")).runsApply));
  runs
    .command("undo")
    .description("undo a run's changes, unless that would overwrite a later edit")
    .argument("<id>", ID)
    .addHelpText("after", examples("runs undo 9f2c41"))
    .action(lazily(async () => (await import("../commands/run-files.ts")).runsUndo));
  runs
    .command("clean")
    .description("delete the private copies and branches of finished runs, except work that is nowhere else")
    .option("--dry-run", "list them, and remove nothing")
    .addHelpText("after", examples("runs clean --dry-run"))
    .action(lazily(async () => (await import("../commands/run-files.ts")).runsClean));
}
