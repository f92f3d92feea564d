import { Command, CommanderError } from "commander";
import type { AgentHost } from "../hosts/host.ts";
import { version } from "../package.ts";
import { splitArguments } from "./arguments.ts";
import { EXIT } from "./exit-codes.ts";
import { declareEval } from "./groups/eval.ts";
import { declarePack } from "./groups/pack.ts";
import { declarePatterns } from "./groups/patterns.ts";
import { declareReview } from "./groups/review.ts";
import { declareRunning } from "./groups/running.ts";

export async function main(argv: string[], host?: AgentHost): Promise<void> {
  const { own, passed } = splitArguments(argv);
  const program = new Command("agent-patterns")
    .description("Multi-agent teams for GitHub Copilot CLI, defined once and kept by code.")
    .version(version)
    .option("-C <dir>", "work as if started in <dir>")
    .setOptionValue("passed", passed)
    .setOptionValue("env", process.env)
    .setOptionValue("host", host)
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError("Add --help to see the usage.")
    .addHelpText("after", "\nExample:\n  agent-patterns init\n  agent-patterns run orchestrator")
    .exitOverride();
  declarePack(program);
  declareRunning(program);
  declareEval(program);
  declareReview(program);
  declarePatterns(program);

  try {
    await program.parseAsync(own, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.usage;
    else (await import("./failure.ts")).fail(error, own.includes("--json"));
  }
}
