import { type Command, InvalidArgumentError, Option } from "commander";
import { BRANCH_RULE, isBranchPattern } from "../../git/branch-pattern.ts";
import { duration, examples, lazily, notBlank, positiveInteger, repeated } from "../arguments.ts";
import { declareCheck, withAllowances } from "./check.ts";
import { declareRuns, RUN_ID } from "./runs.ts";

const DEFAULT_PATTERN = "solo";
const MOST_ATTEMPTS = 8;
const GROUPS = {
  work: "What to work on:",
  checks: "What a pass requires:",
  budget: "Budget:",
  result: "The result:",
};

export function declareRunning(program: Command): void {
  program.commandsGroup("Run a team:");
  program
    .command("demo")
    .description("watch a scripted team work on a temporary project; needs no login, network or repo")
    .addHelpText("after", examples("demo"))
    .action(lazily(async () => (await import("../commands/demo.ts")).demo));

  declareRun(program);

  const resume = program
    .command("resume")
    .summary("continue a run that stopped")
    .description("Continue a run that stopped. Flags that you leave out keep their earlier values.")
    .argument("[id]", "by default the latest unfinished run");
  withDriveOptions(withLaunchOptions(resume).option("--dry-run", "show the run, and start nothing"))
    .option("--no-pr", "finish without queueing a draft PR")
    .optionsGroup("For a run that is waiting:")
    .option("--approve", "approve its plan")
    .option("--answer <text>", "reply to a blocked role, or name the pattern for an unsure router", notBlank)
    .option("--happened <name>", "the interrupted `once` command took effect", repeated)
    .option("--not-happened <name>", "it did not, so it may run again", repeated)
    .addHelpText("after", examples("resume", "resume 9f2c41 --max-turns 150", "resume 9f2c41 --approve"))
    .action(lazily(async () => (await import("../commands/resume.ts")).resume));

  const say = program
    .command("say")
    .summary("correct a run, or continue a finished one")
    .description(
      "Send a message to a run. A run in progress gets it at its next turn. A stopped run resumes with it. A finished run gets a follow-up on the same branch and draft.",
    )
    .usage("[options] [id] <text>")
    .argument("[id]", RUN_ID)
    .argument("[text]", "what to say; - reads it from stdin");
  withResultOptions(withBudgetOptions(withAllowances(withLaunchOptions(say).optionsGroup(GROUPS.checks))))
    .option("--no-pr", "finish without queueing a draft PR")
    .addHelpText("after", examples('say "Keep the old flag as an alias"', 'say 9f2c41 "Use a token bucket"'))
    .action(lazily(async () => (await import("../commands/say.ts")).say));

  declareCheck(program);
  declareRuns(program, (rebase) => withBudgetOptions(withLaunchOptions(rebase)));

  program
    .command("hook", { hidden: true })
    .argument("<subject>")
    .argument("<event>")
    .argument("[pid]")
    .action(lazily(async () => (await import("../commands/hook.ts")).hook));

  program
    .command("once")
    .description("inside a run, run a command at most once")
    .usage("[options] <name> -- <command>")
    .argument("<name>", "a name for the action; using it again returns the first result")
    .option("--idempotent", "safe to repeat under the same $AGENT_PATTERNS_IDEMPOTENCY_KEY")
    .addHelpText("after", examples("once book-hotel --idempotent -- ./book.sh hotel"))
    .action(lazily(async () => (await import("../commands/once.ts")).once));
}

function declareRun(program: Command): void {
  const run = program
    .command("run")
    .summary("give a team a request, or open it in Copilot")
    .description("With a request, run the team unattended. Without one, open it in Copilot's own UI.")
    .usage("[options] [pattern] [request | -] [-- <copilot arguments>]")
    .argument("[pattern]", "a team from `agent-patterns list` (default: solo)")
    .argument("[request]", "what the team should do; - reads it from stdin");
  withLaunchOptions(run)
    .option("--dry-run", "show what would run, and start nothing")
    .optionsGroup(GROUPS.work)
    .option(
      "--issue <number>",
      "start from this issue, by its number or URL; several make several runs",
      issueList,
    )
    .option("--writers-only", "with --issue, read only people with write access")
    .option("--on-pr <number>", "answer this pull request's review and red checks, on its branch", notBlank)
    .option(
      "--base <ref>",
      "where --pr and --worktree start, what a draft targets and what a review compares with",
      notBlank,
    )
    .addOption(
      new Option("--lang <language>", "the language of prompts and the record").choices(["en", "ko"]),
    )
    .option("--plan", "wait for your approval before anything is edited")
    .option("--attempts <n>", "make up to 8 attempts side by side, and keep the best", attemptCount)
    .optionsGroup(GROUPS.checks)
    .option("--protect <glob>", "files that the team may not change; repeatable", repeated)
    .option("--prove", "pass only with a test that fails on the old code");
  withDriveOptions(run)
    .addHelpText(
      "after",
      examples(
        'run "Fix the failing test"',
        'run code_generation "Add rate limiting" --pr --yolo',
        "run solo --issue 12 --plan --pr",
        "run solo --issue 12 15 18 --pr --yolo --background",
        "run orchestrator",
      ),
    )
    .allowExcessArguments()
    .hook("preAction", supplyPattern)
    .hook("preAction", refuseLoneEngineFlags)
    .action(
      lazily(async () =>
        isUnattended(run)
          ? (await import("../commands/run.ts")).run
          : (await import("../commands/open.ts")).open,
      ),
    );
}

function branchPattern(value: string): string {
  if (isBranchPattern(value)) return value;
  throw new InvalidArgumentError(`${BRANCH_RULE}.`);
}

function issueList(value: string, earlier: string[] = []): string[] {
  return [...new Set([...earlier, ...value.split(",").map((issue) => notBlank(issue).trim())])];
}

function attemptCount(value: string): number {
  if (positiveInteger(value) <= MOST_ATTEMPTS) return Number(value);
  throw new InvalidArgumentError(`Give ${MOST_ATTEMPTS} at most.`);
}

export function withLaunchOptions(command: Command): Command {
  return command
    .option("--yolo", "grant Copilot every permission, and trust the repo's commands")
    .option("--model <model>", "the model for every role, whatever the config says")
    .option("--trust", "trust the commands that the repo supplies")
    .option("--hold", "leave draft PRs in the review queue, whatever the config says")
    .option("--json", "print JSON");
}

export function withBudgetOptions(command: Command): Command {
  return command
    .optionsGroup(GROUPS.budget)
    .option("--max-turns <n>", "stop after this many turns (default: 100)", positiveInteger)
    .option("--max-tokens <n>", "stop after this many tokens", positiveInteger)
    .option("--timeout <time>", "stop after this long, such as 30m", duration)
    .option("--turn-timeout <time>", "the limit for one turn or command (default: 30m)", duration);
}

function withResultOptions(command: Command): Command {
  return command
    .optionsGroup(GROUPS.result)
    .option("--background", "queue the run, and return at once")
    .option("--pr", "start from HEAD, and queue the work as a draft PR if it passes")
    .option("--title <text>", "the title of the commit and the pull request", notBlank)
    .option("--branch <name>", "the branch to end on; it may hold {slug}, {id} and {issue}", branchPattern)
    .option("--signoff", "add your Signed-off-by line to the commit")
    .option("--no-signoff", "leave it out, whatever the config says");
}

function withDriveOptions(command: Command): Command {
  command
    .optionsGroup(GROUPS.checks)
    .option("--verify <command>", "a check that must succeed for a pass; repeatable", repeated)
    .option(
      "--setup <command>",
      "prepares a clean checkout, in place of the detected command; repeatable",
      repeated,
    );
  return withResultOptions(withBudgetOptions(withAllowances(command))).option(
    "--worktree",
    "start from HEAD, and end on a new agent/… branch",
  );
}

async function supplyPattern(run: Command): Promise<void> {
  const [first, second] = run.args;
  if (first === undefined && !saysWhatToDo(run))
    run.error('error: say what to do: agent-patterns run "<request>", or agent-patterns run <pattern>');
  if (run.args.length > 2 || (second !== undefined && /\s/.test(first ?? "")))
    run.error(
      'error: too many arguments. Put the request last, in quotes: agent-patterns run [pattern] "<request>"',
    );
  if (second !== undefined) return;
  const { isRequest } = await import("../browse.ts");
  if (first === undefined || isRequest(run.optsWithGlobals().C ?? ".", first))
    run.args.unshift(DEFAULT_PATTERN);
}

function isUnattended(run: Command): boolean {
  return saysWhatToDo(run) || engineFlagOf(run) !== undefined;
}

/** An issue or a pull request can stand in for the request. */
function saysWhatToDo(run: Command): boolean {
  const { issue, onPr } = run.opts();
  return run.args.length > 1 || issue !== undefined || onPr !== undefined;
}

function engineFlagOf(run: Command): string | undefined {
  const given = run.opts();
  return run.options.find(
    (option) =>
      option.attributeName() in given &&
      (Object.values(GROUPS).includes(option.helpGroupHeading ?? "") ||
        (option.long === "--json" && !given.dryRun)),
  )?.long;
}

/** A budget that is silently ignored is worse than none. */
async function refuseLoneEngineFlags(run: Command): Promise<void> {
  const flag = engineFlagOf(run);
  if (!flag || saysWhatToDo(run)) return;
  const { needsRequest } = await import("../browse.ts");
  if (needsRequest(run.optsWithGlobals().C ?? ".", run.args[0] ?? ""))
    run.error(`error: ${flag} needs a request: agent-patterns run <pattern> "<request>"`);
}
