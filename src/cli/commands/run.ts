import { InvalidArgumentError } from "commander";
import pLimit from "p-limit";
import { refuseRivals } from "../../copilot/agent-files.ts";
import { chosenFlags } from "../../copilot/command.ts";
import { requireHooks } from "../../copilot/settings.ts";
import type { StoredRun } from "../../engine/run.ts";
import { openRepo } from "../../git/git.ts";
import { unique } from "../../platform/collections.ts";
import { misuse } from "../../platform/errors.ts";
import { SIGNALLED } from "../../platform/execute.ts";
import { commandLine } from "../../platform/shell.ts";
import { findTypo } from "../../platform/spelling.ts";
import { LANGUAGES } from "../../platform/templates.ts";
import { count, joinParts, normalize, stripControls } from "../../platform/text.ts";
import { openRepoOfRuns } from "../../runs/deliver.ts";
import { sayTo } from "../../runs/follow-up.ts";
import { planRun, type RunPlan, readSource } from "../../runs/plan.ts";
import { summarize } from "../../runs/report/summary.ts";
import type { Runtime } from "../../runs/runtime.ts";
import { openInCopilot, type WithUi } from "../../runs/sessions/launch.ts";
import { overridesBlockers, resumeRun, startRun } from "../../runs/start.ts";
import { findFollowUps, findRun, latestUnfinished, runIds } from "../../runs/store.ts";
import { openTeam, teamFor, translated } from "../../runs/team.ts";
import { trustSession } from "../../runs/trust.ts";
import { leadModel, readPersonalConfig } from "../../teams/config.ts";
import { turnBound } from "../../teams/patterns/flow.ts";
import { unknownPattern } from "../../teams/patterns/load.ts";
import { LIMITS } from "../../teams/patterns/schema.ts";
import { installedPattern, openProject } from "../../teams/project.ts";
import { command, type Options, type Result } from "../command.ts";
import { offerDrafts } from "../decisions.ts";
import * as flags from "../flags.ts";
import { note, ownName, warn } from "../output.ts";
import { inTerminal } from "../terminal.ts";
import { flowText } from "../views/flow.ts";
import { outcomeText } from "../views/runs.ts";
import { patternNames, teamsIn } from "./patterns.ts";
import { conclude, replay } from "./runs.ts";

const MAX_ATTEMPTS = 8;
const MAX_REQUEST = 200_000;
const NO_PR = { "--no-pr": "finish without queueing a draft PR" } as const;

const ALLOWING = { "What a pass requires:": "", ...flags.ALLOWANCES } as const;
const RUN_FLAGS = {
  ...flags.LAUNCH,
  "--dry-run": "show what would run, and start nothing",
  "What to work on:": "",
  "--issue <number>": ["start from this issue, by its number or URL; several make several runs", issueList],
  "--writers-only": "with --issue, read only people with write access",
  "--on-pr <number>": "answer this pull request's review and red checks, on its branch",
  "--base <ref>": "where --pr and --worktree start, what a draft targets and what a review compares with",
  "--lang <language>": ["the language of prompts and the record", LANGUAGES],
  "--plan": "wait for your approval before anything is edited",
  "--attempts <n>": ["make up to 8 attempts side by side, and keep the best", attemptCount],
  "What a pass requires:": "",
  "--protect <glob>": ["files that the team may not change; repeatable", flags.repeated],
  "--prove": "pass only with a test that fails on the old code",
  "--strict": "do not pass with a concern",
  "--mutate": "put faults into all changed lines, and list those that no test notices",
  ...flags.DRIVE,
} as const;

type RunOptions = Options<typeof RUN_FLAGS>;

export const run = command({
  name: "run [pattern] [request]",
  summary: "give a team a request, or open it in Copilot",
  details: "With a request, run the team unattended. Without one, open it in Copilot's own UI.",
  usage: "[options] [pattern] [request | -] [-- <copilot arguments>]",
  operands: ["a team from `agent-patterns list` (default: solo)", "what to do; - reads it from stdin"],
  flags: RUN_FLAGS,
  examples: [
    'run "Fix the failing test"',
    'run code_generation "Add rate limiting" --pr --yolo',
    "run solo --issue 12 --plan --pr",
    "run solo --issue 12 15 18 --pr --yolo --background",
    "run orchestrator",
  ],
  objection({ issue, onPr }, [first, second, third]) {
    if (first === undefined && !issue && !onPr)
      return 'say what to do: agent-patterns run "<request>", or agent-patterns run <pattern>';
    if (third !== undefined || (second !== undefined && /\s/.test(first ?? "")))
      return 'too many arguments. Put the request last, in quotes: agent-patterns run [pattern] "<request>"';
  },
  run(options, operands) {
    const { dir, parser, issue, onPr } = options;
    const [first = "", second] = operands;
    const isSolo = operands.length === 0 || (second === undefined && isRequest(dir, first));
    const [name = "", request] = isSolo ? ["solo", ...operands] : operands;
    if (request !== undefined || issue || onPr) return delegate(options, name, request);
    // A budget that is silently ignored is worse than none.
    const given = parser.options.filter((each) => each.attributeName() in options);
    const flag = given.find((each) => each.helpGroupHeading || (each.long === "--json" && !options.dryRun));
    if (!flag) return openTeamInCopilot(options, name);
    // A review has the diff to go on.
    if (!teamsIn(dir, name).catalog.get(name)?.onlyReviews)
      parser.error(`error: ${flag.long} needs a request: agent-patterns run <pattern> "<request>"`);
    return delegate(options, name);
  },
});

export const resume = command({
  name: "resume [id]",
  summary: "continue a run that stopped",
  details: "Continue a run that stopped. Flags that you leave out keep their earlier values.",
  operands: ["by default the latest unfinished run"],
  flags: {
    ...flags.LAUNCH,
    "--dry-run": "show the run, and start nothing",
    "What a pass requires:": "",
    ...flags.DRIVE,
    ...NO_PR,
    "For a run that is waiting:": "",
    "--approve": "approve its plan",
    "--answer <text>": "reply to a blocked role, or name the pattern for an unsure router",
    "--happened <name>": ["the interrupted `once` command took effect", flags.repeated],
    "--not-happened <name>": ["it did not, so it may run again", flags.repeated],
  },
  examples: ["resume", "resume 9f2c41 --max-turns 150", "resume 9f2c41 --approve"],
  async run(options, [id]) {
    const repo = openRepoOfRuns(options.dir, warn);
    const settings = flags.settingsIn(options, repo);
    const canGoOn = ({ state }: StoredRun): boolean => overridesBlockers(state, settings);
    const stopped = id === undefined ? latestUnfinished(repo, canGoOn) : findRun(repo, id);
    if (options.dryRun) return replay(stopped);
    const request = { ...options, settings, verify: flags.typedIn(repo, options, options.verify) };
    return conclude(options, await inTerminal(options, (runtime) => resumeRun(stopped, request, runtime)));
  },
});

export const say = command({
  name: "say [id] [text]",
  summary: "correct a run, or continue a finished one",
  details:
    "Send a message to a run. A run in progress gets it at its next turn. A stopped run resumes with it. A finished run gets a follow-up on the same branch and draft.",
  usage: "[options] [id] <text>",
  operands: [flags.RUN_ID, "what to say; - reads it from stdin"],
  flags: { ...flags.LAUNCH, ...ALLOWING, ...flags.BUDGET, ...flags.RESULT, ...NO_PR },
  examples: ['say "Keep the old flag as an alias"', 'say 9f2c41 "Use a token bucket"'],
  async run(options, operands) {
    const repo = openRepoOfRuns(options.dir, warn);
    const [given, id] = operands.toReversed();
    if (given === undefined) throw misuse("There is no message.", 'Run: agent-patterns say "<text>"');
    // A slip in an id must not start a paid follow-up. A number alone may well be an answer.
    const isId =
      /^[0-9a-f-]{4,}$/.test(given) &&
      (/^(?=.*\d).*[a-f]/.test(given) || runIds(repo).some((each) => each.includes(given)));
    const alone = `${given} looks like a run, and there is no message for it.`;
    if (isId && id === undefined) throw misuse(alone, `Run: agent-patterns say ${given} "…"`);
    const [text, settings] = [await readRequestText(given), flags.settingsIn(options, repo)];
    const named = findRun(repo, id);
    const driven = await inTerminal(options, (runtime) => sayTo(named, { text, settings }, runtime));
    if (driven) return conclude(options, driven);
    if (Object.keys(settings).length > 0)
      warn("The run is still in progress, so its budget and permissions cannot be changed.");
    const json = summarize(findFollowUps(named)[0] ?? named);
    return { json, text: `Run ${json.id} will get this message at its next turn.` };
  },
});

/** So that a slip starts no team, neither a word that could be a name nor a near miss such as "code review" is a request. */
function isRequest(dir: string, operand: string): boolean {
  const names = patternNames(dir);
  if (names.includes(operand)) return false;
  if (operand === "-" || (/[^\w-]/.test(operand) && !findTypo(operand, names))) return true;
  const { message, hint } = unknownPattern(operand, names);
  throw misuse(message, `${hint}\nIf it is a request: agent-patterns run solo ${JSON.stringify(operand)}`);
}

/** The engine walks the pattern, and the model fills the turns. */
async function delegate(options: RunOptions, name: string, given?: string): Promise<Result | undefined> {
  const { lang, issue: issues = [undefined], attempts } = options;
  const repo = openRepoOfRuns(options.dir, warn);
  const own = teamFor(repo, name, warn, lang ?? readPersonalConfig().language);
  const team = lang ? translated(own, lang, warn) : own;
  const words = given === undefined ? undefined : await readRequestText(given);
  if (issues.length > 1 && !options.background && !options.dryRun)
    throw misuse("Several issues make several runs, which have to be queued.", "Add --background.");
  if (issues.length > 1 && options.title)
    throw misuse("--title cannot be used with several issues.", "Each run takes its issue's title.");
  // All are read first, so that one wrong number queues nothing.
  const plans: RunPlan[] = [];
  for (const issue of issues) {
    const source = await readSource(team, { ...options, issue }, words !== undefined);
    // Work on a pull request is for that pull request.
    const pr = Boolean(source.pull && team.pattern.needsCopy);
    const settings = { pr, ...flags.settingsIn(options, repo) };
    const request = { team, source, settings, text: joinParts([source.request, words], "\n\n") };
    const verify = flags.typedIn(repo, options, options.verify);
    plans.push(planRun({ ...options, ...request, verify, attempts: attempts === 1 ? undefined : attempts }));
  }
  for (const notice of new Set(plans.flatMap(({ notices }) => notices))) warn(notice);
  if (options.dryRun && plans[0]) return preview(plans[0]);
  const start = (runtime: Runtime): Promise<StoredRun[]> =>
    pLimit(1).map(plans, (it) => startRun(it, runtime));
  return conclude(options, ...(await inTerminal(options, start)));
}

function preview({ team, settings, checks: { verify } }: RunPlan): Result {
  const [{ project, pattern }, { maxTurns }] = [team, settings];
  const most = (tasks: number): number => turnBound(project.catalog, pattern, tasks);
  const perTask = most(LIMITS.tasks) - most(LIMITS.tasks - 1);
  const more = ` for a plan of one task, and up to ${perTask} more for each further task`;
  const bound = perTask === 0 ? count(most(0), "turn") : count(most(1), "turn") + more;
  const json = { pattern: pattern.name, mostTurns: Math.min(maxTurns, most(LIMITS.tasks)), maxTurns, verify };
  const limits = `\nAt most ${bound}. The run stops at ${count(maxTurns, "turn")} (--max-turns).`;
  const checks = stripControls(`Verify: ${verify.join("; ") || "no command; add one with --verify"}`);
  return { json, text: [flowText(pattern), limits, checks] };
}

/** The team in Copilot's own interface, under the guard. */
async function openTeamInCopilot(options: RunOptions, name: string): Promise<Result> {
  const { dir, passed } = options;
  const project = openProject(openRepo(dir), [name]);
  const { repo, config } = project;
  const team = openTeam(project, installedPattern(project, name), warn);
  refuseRivals(repo.root, team.agents);
  if (options.dryRun) {
    requireHooks(repo.root);
    const chosen = chosenFlags({ ...options, model: leadModel(options.model, passed) });
    const command = ["copilot", "--agent", name, ...chosen];
    const mcpServers = Object.keys(team.servers);
    const text = `\nWould run under the guard: ${commandLine(command)}\nMCP servers: ${mcpServers.join(", ") || "none"}`;
    const json = { pattern: name, command, mcpServers };
    return { json, text: [flowText(team.pattern), stripControls(text)] };
  }
  const isTrusted = await inTerminal(options, (runtime) => trustSession(team, runtime));
  if (!isTrusted) warn("The judges will get no test results. To run the checks, add --trust.");
  const withUi: WithUi = (work) => inTerminal(options, ({ ui }) => work(ui));
  const opened = { ...options, isTrusted };
  const { exitCode, launch, conversation, run } = await openInCopilot(team, opened, withUi);
  if (run) note(`\n${outcomeText(run)}`);
  process.exitCode = exitCode;
  await offerDrafts(repo, launch, options.hold || exitCode > SIGNALLED ? "hold" : config.publish, options);
  // Copilot has just printed a line of its own, which would resume without the launch's guard and limits.
  const place = dir === "." ? [] : ["-C", dir];
  const line = stripControls(commandLine([...place, "run", name, "--", `--resume=${conversation}`]));
  const advice = "\nTo resume with the guard and the limits, use this in place of `copilot --resume`:";
  if (conversation && !passed.includes("-s") && !passed.includes("--silent"))
    note(`${advice}\n  ${ownName()} ${line}`);
  return { exitCode };
}

/** The text that was given, or standard input for `-`. */
async function readRequestText(given: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of given === "-" ? process.stdin : [Buffer.from(given)]) {
    chunks.push(chunk);
    size += chunk.length;
    // No character takes more than four bytes, so the rest need not be read.
    if (size > 4 * MAX_REQUEST) break;
  }
  const text = normalize(Buffer.concat(chunks).toString());
  const hint = "Put the material in a file, and name the file.";
  if (text.length > MAX_REQUEST) throw misuse("The request is over the limit of 200,000 characters.", hint);
  if (text.trim() === "") throw misuse("The request is empty.", "Say what the team should do.");
  return text.trimEnd();
}

function issueList(value: string, earlier: string[] = []): string[] {
  return unique([...earlier, ...value.split(",").map((issue) => flags.notBlank(issue).trim())]);
}

function attemptCount(value: string): number {
  if (flags.positiveInteger(value) <= MAX_ATTEMPTS) return Number(value);
  throw new InvalidArgumentError(`Give ${MAX_ATTEMPTS} at most.`);
}
