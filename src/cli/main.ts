import { Command, CommanderError } from "commander";
import { copilotHost } from "../copilot/acp.ts";
import type { AgentHost } from "../copilot/host.ts";
import { forgetSettings } from "../git/config.ts";
import { description, version } from "../package.ts";
import { type CommandSpec, declare, examplesText, hideText } from "./command.ts";
import { check } from "./commands/check.ts";
import { complete, completion } from "./commands/completion.ts";
import { demo } from "./commands/demo.ts";
import { doctor } from "./commands/doctor.ts";
import { evaluation } from "./commands/eval.ts";
import { hook, once, queueDraft } from "./commands/inside.ts";
import { exportTeams, init, newPattern, remove, sync } from "./commands/pack.ts";
import { lintFiles, list, routeRequest, show, tools } from "./commands/patterns.ts";
import { review } from "./commands/review.ts";
import { resume, run, say } from "./commands/run.ts";
import { runs } from "./commands/runs.ts";
import { triage } from "./commands/triage.ts";
import { EXIT, fail } from "./output.ts";

const GROUPS: Record<string, CommandSpec[]> = {
  "Run a team:": [demo, run, resume, say, check, runs, hook, once, evaluation],
  "Review:": [triage, review, queueDraft],
  "Set up:": [init, sync, remove, doctor, completion, complete],
  "Patterns:": [list, show, routeRequest, newPattern],
  "Agent files:": [lintFiles, tools, exportTeams],
};

const EXAMPLES = [
  "demo",
  'run "Fix the failing test"',
  "run --issue 12 --pr --yolo",
  "check --on-pr 12",
  "run code_review --base main",
  'say "Keep the old flag as an alias"',
  "review",
];

export function createProgram(passed: string[] = [], host = copilotHost(process.env)): Command {
  const program = new Command("agent-patterns")
    .description(description)
    .version(version)
    .option("-C <dir>", "work as if started in <dir>")
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError("Add --help to see the usage.")
    .addHelpText("after", examplesText(EXAMPLES))
    .exitOverride();
  for (const [heading, commands] of Object.entries(GROUPS))
    for (const spec of commands) declare(program.commandsGroup(heading), spec, { passed, host });
  return program;
}

export async function main(argv: string[], host?: AgentHost): Promise<void> {
  const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const own = argv.slice(0, end).map(hideText);
  const program = createProgram(argv.slice(end + 1), host);
  forgetSettings();
  try {
    await program.parseAsync(own.includes("run") ? joinIssues(own) : own, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.usage;
    else fail(error, own.includes("--json"));
  }
}

/** `--issue 1 2` becomes `--issue 1,2`. A variadic option would also swallow the request that follows it. */
function joinIssues(words: string[]): string[] {
  const joined: string[] = [];
  for (const word of words) {
    const isNext = joined.at(-2) === "--issue" && /^#?\d+$/.test(word);
    joined.push(isNext ? `${joined.pop()},${word}` : word);
  }
  return joined;
}
