import { type Command, Option } from "commander";
import { ACTIONS, CONFIDENCES, STATES } from "../../queue/words.ts";
import { duration, examples, lazily, positiveInteger } from "../arguments.ts";
import type { DecideOptions, Verb } from "../commands/decide.ts";
import { declareExchange } from "./exchange.ts";

export function declareReview(program: Command): void {
  program.commandsGroup("Review:");

  program
    .command("triage")
    .description(
      "propose labels, types, fields, assignees or closing for issues, and apply what policy allows",
    )
    .argument("[number...]", "the issues (default: the open ones with no label)")
    .option("--limit <n>", "read at most this many (default: 20)", positiveInteger)
    .option("--labelled", "also read issues that have a label")
    .option("--any-author", "also read issues by people without write access")
    .option("--again", "read issues again although they have not changed")
    .option("--hold", "queue every proposal, and apply none")
    .option("--dry-run", "show the proposals, and neither queue nor apply them")
    .option("--model <model>", "the model")
    .option("--max-tokens <n>", "start no more issues after this many tokens", positiveInteger)
    .option("--timeout <time>", "stop reading after this long (default: 30m)", duration)
    .option("--json", "print JSON")
    .addHelpText("after", examples("triage --dry-run", "triage 12 15"))
    .action(lazily(async () => (await import("../commands/triage.ts")).triage));

  const review = program
    .command("review")
    .description("decide on the draft PRs and triage proposals that wait for a person")
    .addHelpText("after", examples("review", "review --json", "review approve --action add_label"));

  withFilters(review.command("list", { isDefault: true }), "pending")
    .description("list the items and, at a terminal, step through them (the default)")
    .option("--all", "list the items of every state")
    .option("--no-ask", "only list, even at a terminal")
    .option("--json", "print JSON")
    .addHelpText("after", examples("review list --no-ask", "review --state applied"))
    .allowExcessArguments()
    .hook("preAction", (list) => refuseStrayWord(review, list))
    .action(lazily(async () => (await import("../commands/review.ts")).review));

  review
    .command("show")
    .description("show one item in full")
    .argument("[id]", "by default the latest draft")
    .option("--diff", "add a draft's patch")
    .option("--json", "print JSON")
    .addHelpText("after", examples("review show 3f9a1c --diff"))
    .action(lazily(async () => (await import("../commands/review.ts")).showItem));

  declareDecision(review, "approve", "apply items, or confirm ones that policy applied");
  declareDecision(review, "dismiss", "reject items");
  declareDecision(review, "undo", "revert changes to issues, or put dismissed items back in the queue");

  review
    .command("requeue")
    .description("queue a draft again after you have amended or added to its branch")
    .argument("[id]", "by default the latest draft")
    .option("--json", "print JSON")
    .addHelpText("after", examples("review requeue 3f9a1c"))
    .action(lazily(async () => (await import("../commands/decide.ts")).requeue));

  review
    .command("audit")
    .description("compare the model's confidence with what people decided")
    .option("--offline", "do not ask GitHub what has been reverted")
    .option("--json", "print JSON")
    .addHelpText("after", examples("review audit"))
    .action(lazily(async () => (await import("../commands/audit.ts")).audit));
  declareExchange(review);

  // The gh of a repo's committed hook calls this, so its name and arguments must stay as they are.
  program
    .command("queue-draft", { hidden: true })
    .action(lazily(async () => (await import("../commands/queue-draft.ts")).queueDraft));
}

/** The default command is handed every slip, and commander would only say that `list` takes no argument. */
async function refuseStrayWord(review: Command, { args: [word] }: Command): Promise<void> {
  if (word === undefined) return;
  const { oneLine, suggest } = await import("../../platform/text.ts");
  const names = review.commands.map((command) => command.name());
  const fix = /^[0-9a-f]{4,10}$/.test(word) ? `To see that item: review show ${word}` : suggest(word, names);
  review.error(`error: review has no command "${oneLine(word)}". ${fix}`);
}

function declareDecision(review: Command, verb: Verb, description: string): void {
  const state = verb === "undo" ? "applied" : "pending";
  withFilters(review.command(verb), state)
    .description(description)
    .argument("[id...]", "ids, or their first four characters or more")
    .option(
      "--all",
      `every ${state} item${verb === "approve" ? ", except drafts with a reason to wait" : ""}`,
    )
    .option("--dry-run", "list the items, and decide nothing")
    .option("--json", "print JSON")
    .addHelpText("after", examples(`review ${verb} 3f9a1c`, `review ${verb} --action add_label --value bug`))
    .action(
      lazily<DecideOptions>(async () => (await import("../commands/decide.ts")).decide.bind(undefined, verb)),
    );
}

function withFilters(command: Command, state: string): Command {
  return command
    .addOption(new Option("--action <action>", "only this action").choices(ACTIONS))
    .addOption(new Option("--confidence <level>", "only this confidence").choices([...CONFIDENCES, "none"]))
    .option("--value <value>", "only this label, type, field value, assignee or reason")
    .option("--issue <number>", "only this issue", positiveInteger)
    .addOption(new Option("--state <state>", `only this state, instead of ${state}`).choices(STATES));
}
