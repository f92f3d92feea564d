import { Argument, type Command } from "commander";
import { examples, lazily } from "../arguments.ts";

export function declarePatterns(program: Command): void {
  program.commandsGroup("Patterns:");

  program
    .command("list")
    .description("list the patterns")
    .option("--json", "print JSON")
    .addHelpText("after", examples("list"))
    .action(lazily(async () => (await import("../commands/list.ts")).list));

  program
    .command("show")
    .description("draw a pattern's flow and list its roles")
    .argument("<pattern>")
    .option("--mermaid", "print the flow as Mermaid")
    .option("--json", "print JSON")
    .addHelpText("after", examples("show debate_critic"))
    .action(lazily(async () => (await import("../commands/show.ts")).show));

  program
    .command("route")
    .description("say which pattern fits a request, offline")
    .argument("<request...>", "in English or Korean")
    .option("--json", "print JSON")
    .addHelpText("after", examples('route "compare Redis and Memcached"'))
    .action(lazily(async () => (await import("../commands/route.ts")).routeCommand));

  program
    .command("new")
    .description("start a pattern of your own in this repo")
    .argument("<name>")
    .option("--from <pattern>", "copy this pattern (default: a small team of two)")
    .option("--dry-run", "show the files, and write nothing")
    .option("--json", "print JSON")
    .addHelpText("after", examples("new release_notes", "new design_review --from debate_critic"))
    .action(lazily(async () => (await import("../commands/new.ts")).newPattern));

  program.commandsGroup("Agent files:");

  program
    .command("lint")
    .description("check agent files, patterns and MCP config; exit 1 on an error")
    .argument("[paths...]", "files or folders (default: this repo)")
    .option("--strict", "exit 1 on a warning too")
    .option("--quiet", "report errors only")
    .option("--json", "print JSON")
    .addHelpText("after", examples("lint", "lint .github/agents/reviewer.agent.md"))
    .action(lazily(async () => (await import("../commands/lint.ts")).lintCommand));

  program
    .command("tools")
    .description("list Copilot CLI's tools, their aliases and their names in Claude Code")
    .option("--json", "print JSON")
    .addHelpText("after", examples("tools"))
    .action(lazily(async () => (await import("../commands/tools.ts")).tools));

  program
    .command("export")
    .description("write the installed teams as Claude Code subagents")
    .addArgument(new Argument("<target>").choices(["claude"]))
    .option("--dry-run", "show the diff, and write nothing")
    .option("--json", "print JSON")
    .addHelpText("after", examples("export claude"))
    .action(lazily(async () => (await import("../commands/export.ts")).exportClaude));
}
