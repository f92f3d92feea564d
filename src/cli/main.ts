import { Command, CommanderError } from "commander";
import type { AgentHost } from "../hosts/host.ts";
import { version } from "../package.ts";
import { examples, splitArguments } from "./arguments.ts";
import { EXIT } from "./exit-codes.ts";
import { declareEval } from "./groups/eval.ts";
import { declarePack } from "./groups/pack.ts";
import { declarePatterns } from "./groups/patterns.ts";
import { declareReview } from "./groups/review.ts";
import { declareRunning } from "./groups/running.ts";

const EXAMPLES = [
  "demo",
  'run "Fix the failing test"',
  "run --issue 12 --pr --yolo",
  "check --on-pr 12",
  "run code_review --base main",
  'say "Keep the old flag as an alias"',
  "review",
];

export function createProgram(): Command {
  const program = new Command("agent-patterns")
    .description(
      "Give GitHub Copilot CLI a job, and get back a change that your tests and a reviewer have passed.",
    )
    .version(version)
    .option("-C <dir>", "work as if started in <dir>")
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError("Add --help to see the usage.")
    .addHelpText("after", examples(...EXAMPLES))
    .exitOverride();
  declareRunning(program);
  declareEval(program);
  declareReview(program);
  declarePack(program);
  declarePatterns(program);
  return program;
}

export async function main(argv: string[], host?: AgentHost): Promise<void> {
  const { own, passed } = splitArguments(argv);
  const program = createProgram()
    .setOptionValue("passed", passed)
    .setOptionValue("env", process.env)
    .setOptionValue("host", host);
  try {
    await program.parseAsync(own, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.usage;
    else (await import("./failure.ts")).fail(error, own.includes("--json"));
  }
}
