import { resolve } from "node:path";
import { evaluate, planTrials, requireConfirmation, storedScore } from "../../eval/evaluate.ts";
import { UNFIT, type Unfit } from "../../eval/judge.ts";
import { openEvalSetup } from "../../eval/setup.ts";
import { type Comparison, type EvalReport, type PatternTally, tally } from "../../eval/tally.ts";
import { type Harvest, MAX_BROKEN_IN_A_ROW, mineTasks, parseTasks } from "../../eval/tasks.ts";
import { PLAIN_COPILOT } from "../../eval/trial.ts";
import { openRepo } from "../../git/git.ts";
import { groupBy, unique } from "../../platform/collections.ts";
import { hasCode, misuse, UserError } from "../../platform/errors.ts";
import { readText } from "../../platform/files.ts";
import { CONFIG_FILE } from "../../platform/paths.ts";
import { quote } from "../../platform/shell.ts";
import * as text from "../../platform/text.ts";
import { command } from "../command.ts";
import { BUDGET, commaList, LAUNCH, positiveInteger, settingsIn } from "../flags.ts";
import { table, wrap } from "../output.ts";
import { inTerminal } from "../terminal.ts";

const MINE = "eval mine --limit 30 --out tasks.jsonl";
const RUN = "eval run tasks.jsonl --patterns copilot,solo --yolo";
const MAX_REPEATS = 100;

const mine = command({
  name: "mine",
  summary: "find past commits to use as tasks",
  details: "Find past commits whose tests fail at the parent and pass on the commit. No model is called.",
  flags: {
    "--out <file>": "write the tasks here; an existing file is appended to",
    "--limit <n>": ["stop at this many tasks (default: 50)", positiveInteger],
    "--trust": "trust the repo's setup and verify commands",
  },
  examples: [MINE],
  configure: ({ options }) => options[1]?.makeOptionMandatory(),
  async run(options) {
    const { dir, out = "", limit = 50 } = options;
    const harvest = await inTerminal(options, (runtime) =>
      mineTasks(openEvalSetup(openRepo(dir), runtime), dir, out, limit),
    ).catch((error: unknown) => {
      const hint = `The tasks so far are in ${out}. The same command adds to them.`;
      if (!hasCode(error, "interrupted")) throw error;
      throw new UserError(error.code, "Mining was interrupted.", hint);
    });
    const summary = text.stripControls(harvestText(harvest, out));
    return { json: { file: out, ...harvest }, text: summary, exitCode: Number(harvest.tasks === 0) };
  },
});

const run = command({
  name: "run <file>",
  summary: "run patterns on the tasks, and compare them",
  details:
    "Run each pattern on each task, and judge its work by the hidden tests. If it stops, run the same command to continue. Budgets apply to each run.",
  usage: "[options] <file> [-- <copilot arguments>]",
  operands: ["the tasks, from `eval mine`"],
  flags: {
    "--patterns <a,b>": ["the patterns to compare with the first; copilot means no team", commaList],
    "--repeats <n>": ["runs of each pattern on each task (default: 1)", positiveInteger],
    "--jobs <n>": ["runs at the same time (default: 1)", positiveInteger],
    "--fresh": "discard the earlier results, and make these runs again",
    "--dry-run": "say how many runs it would make, and start nothing",
    ...LAUNCH,
    ...BUDGET,
  },
  examples: [RUN, `${RUN} --repeats 3 --jobs 2 --max-tokens 2000000`],
  run(options, [file = ""]) {
    const { dir, patterns = [], repeats = 1, jobs = 1, fresh } = options;
    const example = "Write it like this: --patterns copilot,solo";
    if (patterns.length === 0 || unique(patterns).length < patterns.length)
      throw misuse("--patterns needs a list of names with no repeats.", example);
    const fewer = "Use fewer repeats. Adding tasks improves the result more.";
    if (repeats > MAX_REPEATS) throw misuse(`--repeats is at most ${MAX_REPEATS}.`, fewer);
    const repo = openRepo(dir);
    const content = readText(resolve(dir, file), file);
    const tasks = parseTasks(repo.root, file, content ?? "");
    const lack = content === undefined ? `There is no file ${file}.` : `${file} holds no task.`;
    if (tasks.length === 0)
      throw new UserError("no-tasks", lack, "Make tasks with `agent-patterns eval mine --out <file>`.");
    return inTerminal(options, async (runtime) => {
      const setup = openEvalSetup(repo, runtime, settingsIn(options, repo));
      const trials = planTrials(setup, tasks, patterns, repeats);
      const done = fresh ? 0 : trials.filter((trial) => storedScore(setup, trial)).length;
      const sizes = `${text.count(tasks.length, "task")} × ${text.count(patterns.length, "pattern")} × ${text.count(repeats, "repeat")}`;
      const reused = ` Of these, ${done} finished earlier and ${trials.length - done} remain. --fresh starts over.`;
      const plan = `${text.count(trials.length, "run")}: ${sizes}.${done > 0 ? reused : ""}`;
      if (options.dryRun) return { json: { planned: trials.length, done }, text: plan };
      setup.ui.note(plan);
      if (done < trials.length) await requireConfirmation(setup, trials);
      const { results, gaveUp } = await evaluate(setup, trials, { jobs, fresh });
      const json = tally(patterns, results);
      const exitCode = Number(gaveUp || !json.runs.some(({ counted }) => counted));
      return { json, text: tallyText(json), exitCode };
    });
  },
});

export const evaluation = command({
  name: "eval",
  summary: "compare patterns on tasks from this repo's history",
  examples: [MINE, RUN],
  commands: [mine, run],
});

// A difference smaller than this, either way, is not worth choosing a pattern for.
const SMALL = 0.05;

/** The result of `eval run`, for people. */
export function tallyText({ results, comparisons, leftOut }: EvalReport): string {
  const { tasks = 0, runs = 0 } = results[0] ?? {};
  if (tasks === 0) return `No task could be scored for every pattern.\n\n${leftOutText(leftOut)}`;
  const head = ["Pattern", "Resolved", "False passes", "Tokens per resolved", "Time per run"];
  const remarks = [
    runs > tasks && "With repeats, a task counts as the fraction of its runs that resolved it.",
    results.some(({ pattern }) => pattern === PLAIN_COPILOT) &&
      "Plain Copilot gives no verdict, so ending its turn counts as its pass.",
  ];
  const compared = text.joinParts(comparisons.map((each) => wrap(comparisonText(each, tasks))));
  const parts = [table([head, ...results.map(row)]), compared, wrap(text.joinParts(remarks, " "))];
  return text.joinParts([...parts, leftOutText(leftOut)], "\n\n");
}

function row(result: PatternTally): string[] {
  const { pattern, tasks, resolved, falsePasses, tokensPerResolved, elapsedMs, runs } = result;
  const amount = (value: number): string => String(Number(value.toFixed(1)));
  return [
    pattern,
    `${amount(resolved)} of ${tasks} (${Math.round((100 * resolved) / tasks)}%)`,
    amount(falsePasses),
    tokensPerResolved?.toLocaleString("en") ?? "none resolved",
    text.formatDuration(elapsedMs / runs),
  ];
}

function comparisonText({ pattern, against, difference, low, high }: Comparison, tasks: number): string {
  const points = (share: number): string => `${share > 0 ? "+" : ""}${Math.round(100 * share)}`;
  const figures = `${points(difference ?? 0)} points resolved (95% interval ${points(low)} to ${points(high)})`;
  const opening = `${pattern} against ${against}: ${figures}.\n  `;
  if (low > 0 || high < 0) return `${opening}${low > 0 ? pattern : against} resolves more.`;
  if (low > -SMALL && high < SMALL) return `${opening}They are within ${100 * SMALL} points of each other.`;
  return `${opening}${text.count(tasks, "task")} ${tasks === 1 ? "is" : "are"} too few to tell which resolves more. Use this only to see large failures and cost.`;
}

function leftOutText(leftOut: EvalReport["leftOut"]): string {
  if (leftOut.length === 0) return "";
  const lines = [...groupBy(leftOut, ({ reason }) => reason)].map(([reason, runs]) => {
    const tasks = unique(runs.map(({ task }) => task));
    return `  ${text.formatList(tasks)}: ${text.shorten(text.oneLine(reason), 300)}`;
  });
  const head = `Left out, with the other patterns' runs on the same task: ${text.count(leftOut.length, "run")}. The same command tries again.`;
  return wrap([head, ...lines].join("\n"));
}

function harvestText({ tasks, added, passedOver, gaveUp }: Harvest, out: string): string {
  const reasons = Object.entries(UNFIT).flatMap(([reason, words]) => {
    const amount = passedOver[reason as Unfit["reason"]];
    return amount ? [[`  ${text.count(amount, "commit")}`, words]] : [];
  });
  const total = `${out} has ${text.count(tasks, "task")}, ${added} new.`;
  const isBroken = passedOver["cannot-run"] || passedOver["fails-on-commit"];
  return text.joinParts([
    tasks === 0 ? "No commit can be used as a task." : total,
    reasons.length > 0 && `Passed over:\n${table(reasons)}`,
    gaveUp && `The checks failed for ${MAX_BROKEN_IN_A_ROW} commits in a row, so no older one was tried.`,
    isBroken &&
      `If the checks need installed packages or ignored files, set \`setup\` or \`copy\` in ${CONFIG_FILE}.`,
    tasks === 0 && !isBroken && `\`tests\` in ${CONFIG_FILE} says which files are tests.`,
    tasks > 0 &&
      `Read each request, and add any name that its tests rely on. Then:\n  agent-patterns eval run ${quote(out)} --patterns copilot,solo --yolo`,
  ]);
}
