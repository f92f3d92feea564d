import { Argument, type Command, Option } from "commander";
import { commaList, examples, lazily, repeated } from "../arguments.ts";

export function declarePack(program: Command): void {
  program.commandsGroup("Set up:");

  program
    .command("init")
    .description("write the teams, the guardrails and the MCP config into this repo")
    .option("--dry-run", "show the diff, and write nothing")
    .addOption(new Option("--lang <language>", "the language of prompts and records").choices(["en", "ko"]))
    .option("--patterns <a,b>", "the built-in patterns to install (default: seven of the twelve)", commaList)
    .addOption(new Option("--all", "install every built-in pattern").conflicts("patterns"))
    .option("--mcp <a,b>", "add MCP servers: playwright, microsoft-learn, azure", commaList)
    .option("--guard", "add a hook that also guards a plain `copilot` in this repo")
    .option("--devcontainer", "add a postCreate hook that sets a Codespace up")
    .option("--actions", "write a GitHub Actions workflow")
    .option("--package <spec>", "the tarball or git URL that the hook and the workflow install")
    .option("--json", "print JSON")
    .addHelpText("after", examples("init", "init --guard", "init --all --mcp playwright --dry-run"))
    .action(lazily(async () => (await import("../commands/init.ts")).init));

  program
    .command("sync")
    .description("bring the generated files up to date, keeping your edits")
    .option("--check", "write nothing, and exit 1 if anything is out of date")
    .option("--dry-run", "show the diff, and write nothing")
    .option("--keep <file>", "resolve the file's conflicts with your lines", repeated)
    .option("--take <file>", "resolve them with the generated lines, or restore a deleted file", repeated)
    .option("--json", "print JSON")
    .addHelpText("after", examples("sync", "sync --take .github/agents/debate_critic.agent.md"))
    .action(lazily(async () => (await import("../commands/sync.ts")).sync));

  program
    .command("remove")
    .description("undo init, keeping your edits and all history")
    .option("--dry-run", "show the diff, and remove nothing")
    .option("--json", "print JSON")
    .addHelpText("after", examples("remove --dry-run"))
    .action(lazily(async () => (await import("../commands/remove.ts")).remove));

  program
    .command("doctor")
    .description("check the set-up, then test it on Copilot with a scripted model")
    .option("--json", "print JSON")
    .addHelpText("after", "\nIt works offline in a scratch copy, spends no credits, and exits 1 on an error.")
    .addHelpText("after", examples("doctor"))
    .action(lazily(async () => (await import("../commands/doctor.ts")).doctor));

  program
    .command("completion")
    .description("print the script that makes your shell complete commands, flags, patterns and ids")
    .addArgument(new Argument("<shell>").choices(["bash", "zsh", "fish"]))
    .addHelpText(
      "after",
      examples(
        "completion bash >> ~/.bashrc",
        "completion zsh >> ~/.zshrc",
        "completion fish > ~/.config/fish/completions/agent-patterns.fish",
      ),
    )
    .action(lazily(async () => (await import("../commands/completion.ts")).completionScript));

  // What that script calls.
  program
    .command("complete", { hidden: true })
    .addHelpText("after", examples("complete -- runs sh"))
    .action(
      lazily(async () => (await import("../commands/completion.ts")).complete.bind(undefined, program)),
    );
}
