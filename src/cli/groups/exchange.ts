import type { Command } from "commander";
import { examples, lazily } from "../arguments.ts";

/** The subcommands of `review` that carry a queue between clones. */
export function declareExchange(review: Command): void {
  review.commandsGroup("With GitHub Actions:");

  review
    .command("pull")
    .description("add the workflow's items to your own queue")
    .option("--json", "print JSON")
    .addHelpText("after", examples("review pull"))
    .action(lazily(async () => (await import("../commands/exchange.ts")).pull));

  review
    .command("export")
    .description("write the queue, its drafts' commits and the journals into a new folder")
    .argument("<folder>")
    .option("--json", "print JSON")
    .addHelpText("after", examples("review export ../handover"))
    .action(lazily(async () => (await import("../commands/exchange.ts")).exportQueue));

  review
    .command("import")
    .description("add the items of an exported folder, or of a folder of them")
    .argument("<folder>")
    .option("--apply", "import only the proposals, and apply those that policy allows")
    .option("--json", "print JSON")
    .addHelpText("after", examples("review import ../handover"))
    .action(lazily(async () => (await import("../commands/exchange.ts")).importQueue));

  review
    .command("plan")
    .description("print the workflow's matrix of jobs for an event, as a step's output")
    .argument("<event>", "the file with the event's payload")
    .option("--json", "print JSON")
    .addHelpText("after", examples('review plan "$GITHUB_EVENT_PATH" >> "$GITHUB_OUTPUT"'))
    .action(lazily(async () => (await import("../commands/plan-jobs.ts")).plan));

  review
    .command("comment")
    .description("tell the issues of an event what became of the team that it started")
    .argument("<event>", "the file with the event's payload")
    .argument("<folder>", "the jobs' artifacts")
    .option("--log <url>", "the address of the workflow's log")
    .option("--json", "print JSON")
    .addHelpText("after", examples('review comment "$GITHUB_EVENT_PATH" ../work'))
    .action(lazily(async () => (await import("../commands/comment.ts")).comment));
}
