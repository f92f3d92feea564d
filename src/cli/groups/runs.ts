import type { Command } from "commander";
import { examples, lazily, notBlank, period } from "../arguments.ts";

export const RUN_ID = "the run's id, or its first or last characters (default: the last run)";

export function declareRuns(program: Command, withDriving: (command: Command) => Command): void {
  const runs = program
    .command("runs")
    .description("report what waits for you and what passed, or act on a run")
    .option("--since <time>", "only the runs of this time, such as 12h or 3d", period)
    .option("--all", "every run, however many")
    .option("--json", "print JSON")
    .addHelpText("after", examples("runs", "runs --since 12h", "runs diff 9f2c41"))
    .action(lazily(async () => (await import("../commands/runs.ts")).listRuns));
  runs
    .command("show")
    .description("replay a run, turn by turn")
    .argument("[id]", RUN_ID)
    .addHelpText("after", examples("runs show 9f2c41"))
    .action(lazily(async () => (await import("../commands/runs.ts")).showRun));
  runs
    .command("watch")
    .description("follow a run live, or with --all every run in progress")
    .argument("[id]", RUN_ID)
    .addHelpText("after", examples("runs watch", "runs watch --all"))
    .action(lazily(async () => (await import("../commands/watch.ts")).runsWatch));
  runs
    .command("log")
    .description("show each role's commands, and their output")
    .argument("[id]", RUN_ID)
    .addHelpText("after", examples("runs log 9f2c41"))
    .action(lazily(async () => (await import("../commands/runs.ts")).runsLog));
  runs
    .command("stop")
    .description("stop a run and its processes; `resume` continues it")
    .argument("[id]", RUN_ID)
    .addHelpText("after", examples("runs stop 9f2c41"))
    .action(lazily(async () => (await import("../commands/run-control.ts")).runsStop));
  runs
    .command("diff")
    .description("print a run's changes as a patch")
    .argument("[id]", RUN_ID)
    .addHelpText("after", examples("runs diff 9f2c41"))
    .action(lazily(async () => (await import("../commands/run-files.ts")).runsDiff));
  runs
    .command("apply")
    .description("apply a run's changes to your files, whether or not it passed")
    .argument("[id]", RUN_ID)
    .addHelpText("after", examples("runs apply 9f2c41"))
    .action(lazily(async () => (await import("../commands/run-files.ts")).runsApply));
  runs
    .command("undo")
    .description("undo a run's changes, unless that would overwrite a later edit")
    .argument("[id]", RUN_ID)
    .addHelpText("after", examples("runs undo 9f2c41"))
    .action(lazily(async () => (await import("../commands/run-files.ts")).runsUndo));
  withDriving(
    runs
      .command("rebase")
      .description("move a finished run onto the current base, and run its checks again")
      .argument("[id]", RUN_ID)
      .option("--base <ref>", "another base than the one that it started from", notBlank)
      .option("--background", "queue it, and return at once"),
  )
    .addHelpText("after", examples("runs rebase 9f2c41"))
    .action(lazily(async () => (await import("../commands/run-control.ts")).runsRebase));
  runs
    .command("discard")
    .description("abandon a run, with its private copy, its branch and its draft")
    .argument("[id]", RUN_ID)
    .option("--dry-run", "say what would go, and discard nothing")
    .option("--yes", "do not ask, even at a terminal")
    .addHelpText("after", examples("runs discard 9f2c41"))
    .action(lazily(async () => (await import("../commands/run-control.ts")).runsDiscard));
  // What `--background` starts.
  runs
    .command("work", { hidden: true })
    .argument("<id>")
    .addHelpText("after", examples("runs work 9f2c41"))
    .action(lazily(async () => (await import("../commands/run-control.ts")).runsWork));
  runs
    .command("clean")
    .description("delete the private copies and branches of finished runs, except work that is nowhere else")
    .option("--dry-run", "list them, and remove nothing")
    .addHelpText("after", examples("runs clean --dry-run"))
    .action(lazily(async () => (await import("../commands/run-files.ts")).runsClean));
}
