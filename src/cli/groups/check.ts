import { type Command, Option } from "commander";
import { duration, examples, lazily, notBlank, repeated } from "../arguments.ts";

export function declareCheck(program: Command): void {
  const check = program
    .command("check")
    .summary("show what the tests say about a change, with no model")
    .description(
      "Run the tests on a change and on its base, in clean checkouts, and compare them test by test. Exits with 0 for a pass, and 3 for none.",
    )
    .argument("[ref]", "a branch, a tag or a commit; by default the working tree")
    .option("--base <ref>", "what to compare with (default: the default branch)", notBlank)
    .option("--on-pr <number>", "check this pull request, given by its number or URL", notBlank)
    .option("--verify <command>", "a check, in place of the detected ones; repeatable", repeated)
    .option(
      "--setup <command>",
      "prepares a clean checkout, in place of the detected command; repeatable",
      repeated,
    )
    .option("--timeout <time>", "the limit for one command (default: 30m)", duration)
    .option("--strict", "do not pass with a concern")
    .option("--prove", "pass only with a test that fails on the old code");
  withAllowances(check)
    .option("--trust", "run the code of somebody else's change without asking")
    .option("--json", "print JSON")
    .addOption(new Option("--markdown", "print Markdown, for a comment or a job summary").conflicts("json"))
    .addHelpText(
      "after",
      examples("check", "check feature --base main --strict", "check --on-pr 12 --markdown"),
    )
    .action(lazily(async () => (await import("../commands/check.ts")).checkCommand));
}

export function withAllowances(command: Command): Command {
  return command
    .option("--allow-failing", "pass although tests that failed before still fail")
    .option("--allow-test-changes", "accept that tests were changed, skipped or removed");
}
