import type { JournalEvent } from "../../engine/journal/events.ts";
import type { Journal } from "../../engine/journal/journal.ts";
import { BASELINE } from "../../engine/journal/state.ts";
import type { StoredRun } from "../../engine/run.ts";
import { issueOf, runTitle } from "../../engine/title.ts";
import { changedFiles, exactPatch } from "../../git/patches.ts";
import { hasCode, misuse } from "../../platform/errors.ts";
import { count, formatList, joinParts, oneLine, shorten, stripControls } from "../../platform/text.ts";
import { cleanRuns } from "../../runs/clean.ts";
import { openRepoOfRuns } from "../../runs/deliver.ts";
import { stopRun, workOn } from "../../runs/drive.ts";
import { rebaseRun } from "../../runs/rebase.ts";
import { commandsOfRun, type LoggedCommand, watchRuns } from "../../runs/report/log.ts";
import { listRuns, nextCommand, summarize } from "../../runs/report/summary.ts";
import { findFollowUps, findRun, isInProgress, runStore, workSpan } from "../../runs/store.ts";
import { applyRun, discardRun, findLosses, undoRun } from "../../runs/undo.ts";
import type { CommandSpec, Context, Flags, Handled, Options, Result } from "../command.ts";
import { command, present } from "../command.ts";
import { offerDrafts } from "../decisions.ts";
import { BUDGET, type DriveOptions, LAUNCH, period, RUN_ID, settingsIn } from "../flags.ts";
import { color, EXIT, indented, note, page, paintedDiff, print, warn } from "../output.ts";
import { canAsk, confirm, inTerminal } from "../terminal.ts";
import * as views from "../views/runs.ts";
import { eventLines, resultLine, turnLine, turnName } from "../views/steps.ts";

/** The end of every command that drives runs: the result, then the drafts. Of queued runs, the ids alone go to stdout. */
export async function conclude(options: DriveOptions, ...driven: StoredRun[]): Promise<undefined> {
  const [run] = driven;
  if (run && run.status !== "queued") {
    views.reportRun(run, options);
    const isHeld = options.hold || run.status !== "passed" || run.state.settings?.hold;
    await offerDrafts(run.repo, run.journal.folder, isHeld ? "hold" : run.start.publish, options);
    return;
  }
  const runs = driven.map(summarize);
  present({ json: runs.length === 1 ? runs[0] : { runs }, text: runs.map(({ id }) => id) }, options);
  for (const each of runs) note(`${color.dim(each.id.slice(-6))}  ${views.jobName(each)}`);
  const which = runs.length === 1 ? run?.start.id : "--all";
  note(`Queued. You can close this terminal.\nFollow it: agent-patterns runs watch ${which}`);
  note("See the result: agent-patterns runs");
}

const SUMMARIES = {
  log: "show each role's commands, and their output",
  stop: "stop a run and its processes; `resume` continues it",
  diff: "print a run's changes as a patch",
  apply: "apply a run's changes to your files, whether or not it passed",
  undo: "undo a run's changes, unless that would overwrite a later edit",
  rebase: "move a finished run onto the current base, and run its checks again",
  discard: "abandon a run, with its private copy, its branch and its draft",
  work: "",
  show: "replay a run, turn by turn",
};
type Verb = keyof typeof SUMMARIES;
type Handler<Own> = (run: StoredRun, options: Options<Own>) => Handled;

/** A subcommand that acts on one run. */
function onRun<const Own extends Flags>(verb: Verb, flags: Own, handle: Handler<Own>): CommandSpec {
  const about = { name: `${verb} [id]`, summary: SUMMARIES[verb], examples: [`runs ${verb} 9f2c41`] };
  const run = (options: Options<Own>, [id]: string[]): Handled =>
    handle(findRun(openRepoOfRuns(options.dir, warn), id), options);
  return command({ ...about, flags, run, operands: [RUN_ID] });
}

/** A run, turn by turn. */
export function replay(run: StoredRun): Result {
  const json = summarize(run);
  const { turns, checks, messages } = run.state;
  const checkLines = (key: string, label: string): string[] =>
    (checks.byKey.get(key) ?? []).map((it) => resultLine(`${label} ${oneLine(it.command)}`, it.exitCode));
  const story = [
    `${color.bold(json.pattern)}, run ${json.id}\n${indented(json.request)}\n`,
    ...messages.map(({ text }) => `You said:\n${indented(text)}\n`),
    ...checkLines(BASELINE, "baseline"),
    ...[...turns.values()].flatMap((turn) => [
      ...checkLines(turn.entry, "verify"),
      `${turnLine(turn, !run.start.isSession)}\n${indented(turn.answer?.text ?? turn.blocked ?? "")}\n`,
    ]),
  ];
  return { json, text: [...story.map(run.journal.redact), views.outcomeText(run, json)] };
}

const show = onRun("show", {}, replay);

const watch = command({
  name: "watch [id]",
  summary: "follow a run live, or with --all every run in progress",
  operands: [RUN_ID],
  examples: ["runs watch", "runs watch --all"],
  async run(options: Context & { all?: boolean }, [given]) {
    const { all, json } = options;
    if (all && given !== undefined) throw misuse("Give an id or --all, not both.", "Leave one out.");
    const repo = openRepoOfRuns(options.dir, warn);
    const id = all ? undefined : findRun(repo, given).start.id;
    const onEvent = (event: JournalEvent, journal: Journal, owner: string): void => {
      const { attempt } = journal.state.start ?? {};
      const label = joinParts([all && owner.slice(-6), attempt && `[${attempt}]`], " ");
      for (const line of watchedLines(event, journal))
        (json ? note : print)(`${label && `${color.dim(label)} `}${journal.redact(line)}`);
    };
    const watching = inTerminal(options, ({ ui: { signal } }) => watchRuns(repo, { signal, onEvent }, id));
    const followed = await watching.catch((error) => {
      if (!hasCode(error, "interrupted")) throw error;
      note("\nOnly the watching has stopped. To stop a run: agent-patterns runs stop <id>");
    });
    if (!followed) return { exitCode: EXIT.interrupted };
    if (id) return void views.reportRun(findRun(repo, id), options);
    const runs = listRuns(repo, warn).filter((run) => followed.includes(run.id));
    const text = runs.length > 0 ? `\n${views.morningReport(runs, true)}` : "No run is in progress.";
    return { json: { runs }, text };
  },
});

function watchedLines(event: JournalEvent, journal: Journal): string[] {
  const { state, redact } = journal;
  if (event.type === "started" && !event.attempt)
    return [color.bold(views.jobName({ issue: issueOf(event), title: runTitle(journal) }))];
  const turn = "key" in event ? state.turns.get(event.key ?? "") : undefined;
  if (event.type === "queued")
    return [color.dim(`${views.statusText("queued")} for one of ${event.jobs} places`)];
  if (event.type === "stopped") return [views.statusText(event.status)];
  if (event.type === "asked" && turn) return [`… ${turnName(turn)}`];
  if (event.type === "tool-started")
    return [`  ${turn?.role}: ${shorten(oneLine(redact(event.action)), 200)}`];
  return eventLines(event, state);
}

const log = onRun("log", {}, (run) => {
  const commands = commandsOfRun(run);
  const heading = ({ attempt, by, key }: LoggedCommand): string =>
    `${attempt ? `[${attempt}] ` : ""}${color.bold(oneLine(by))} ${color.dim(oneLine(key))}`;
  const text = commands.flatMap((each, index) => {
    const { command, output = "(it has not finished)", exitCode } = each;
    const above = commands[index - 1];
    const title = above ? heading(above) !== heading(each) && `\n${heading(each)}` : heading(each);
    const result = indented(joinParts([stripControls(output).trim(), exitCode && `exit ${exitCode}`]));
    return [title, `  $ ${stripControls(command).trimEnd().replaceAll("\n", "\n  > ")}`, result];
  });
  return { json: { id: run.start.id, commands }, text: text.length > 0 ? text : "No command has run." };
});

const stop = onRun("stop", {}, async (found) => {
  const run = await stopRun(found);
  const json = summarize(run);
  const wasLive = isInProgress(found.status);
  const [state, next] = wasLive ? ["has stopped", nextCommand(run, json)] : ["is not in progress"];
  const text = [`Run ${json.id} ${state}. Its status is ${run.status}.`, next && `Continue with: ${next}`];
  return { json, text };
});

const diff = onRun("diff", {}, (run, { json }) => {
  const store = runStore(run);
  const span = workSpan(run, store);
  const patch = span ? exactPatch(store, ...span) : Buffer.alloc(0);
  const files = json && span ? changedFiles(store, ...span, "--find-renames") : [];
  if (json) return { json: { id: run.start.id, files, diff: patch.toString() } };
  if (patch.length === 0) note("The run has changed no file.");
  else if (process.stdout.isTTY) page(run.repo.root, paintedDiff(patch.toString()), process.stdout);
  else process.stdout.write(patch);
});

const apply = onRun("apply", {}, async (run) => {
  const [{ id }, { files, reason }] = [run.start, await applyRun(run)];
  if (reason) warn(reason);
  const lines = files.map((path) => `${color.green("apply")}  ${oneLine(path)}`);
  const done = `Changed ${count(files.length, "file")}, unstaged. To take it back: agent-patterns runs undo ${id}`;
  return { json: { id, files }, text: [...lines, files.length > 0 ? done : "There is nothing to apply."] };
});

const undo = onRun("undo", {}, async (run) => {
  const [{ id }, { files, published }] = [run.start, await undoRun(run)];
  const lines = files.map((path) => `${color.yellow("undo")}  ${oneLine(path)}`);
  const done = `Undid the changes to ${count(files.length, "file")}. To redo it: agent-patterns runs apply ${id}`;
  const still = published && `The work is still on ${oneLine(published)}.`;
  const text = [...lines, files.length > 0 ? done : "There is nothing to undo.", still];
  return { json: { id, files, left: [], published }, text };
});

const REBASE = {
  "--base <ref>": "another base than the one that it started from",
  "--background": "queue it, and return at once",
  ...LAUNCH,
  ...BUDGET,
} as const;

const rebase = onRun("rebase", REBASE, async (named, options) => {
  const [run = named] = findFollowUps(named);
  const settings = settingsIn(options, run.repo);
  const moved = await inTerminal(options, (runtime) => rebaseRun(run, { ...options, settings }, runtime));
  if (typeof moved !== "string") return conclude(options, moved);
  (options.json ? note : print)(`${oneLine(moved)} There is nothing to rebase.`);
  return { json: summarize(run) };
});

const DISCARD = {
  "--dry-run": "say what would go, and discard nothing",
  "--yes": "do not ask, even at a terminal",
};

const discard = onRun("discard", DISCARD, async (run, { json, dryRun, yes }) => {
  const { id, title } = summarize(run);
  const losses = findLosses(run);
  const { stops, files, copies, branch, drafts, applied, published } = losses;
  const lines = [
    `Discarding ${id}, ${title}:`,
    stops && "It is stopped.",
    files.length > 0 && !applied && `Its changes to ${count(files.length, "file")} go: ${formatList(files)}`,
    ...copies.map((root) => `Its private copy goes: ${oneLine(root)}`),
    branch && `Its commit goes from ${oneLine(branch)}, and the branch too if that has no other.`,
    ...drafts.map((draft) => `Its draft ${draft} is dismissed.`),
    applied && `Its changes stay in your files. To take them back: agent-patterns runs undo ${id}`,
    published && `Its work stays on ${oneLine(published)}.`,
    "It can no longer be resumed or continued.",
  ];
  (json ? note : print)(joinParts(lines, "\n  "));
  const discarded = !dryRun && (yes || !canAsk() || (await confirm("Discard it?")));
  if (discarded) await discardRun(run);
  const rest = files.length > 0 ? ` Its changes can still be read: agent-patterns runs diff ${id}` : "";
  const text = discarded ? `Discarded.${rest}` : "Nothing was discarded.";
  return { json: { id, discarded, ...losses }, text };
});

// What `--background` starts.
const work = onRun("work", {}, async (queued, options) =>
  conclude(options, await inTerminal(options, (runtime) => workOn(queued, runtime))),
);

const clean = command({
  name: "clean",
  summary: "delete the private copies and branches of finished runs, except work that is nowhere else",
  flags: { "--dry-run": "list them, and remove nothing" },
  examples: ["runs clean --dry-run"],
  run({ dir, dryRun = false }) {
    const { leftovers: all, bytes } = cleanRuns(openRepoOfRuns(dir, warn), dryRun);
    const [kept, freed] = [all.filter(({ reason }) => reason), all.filter(({ reason }) => !reason)];
    const lines = [...freed, ...kept].map(
      ({ kind, name, reason }) =>
        `${reason ? color.dim("keep") : color.red("free")}  ${kind} ${oneLine(joinParts([name, reason], ": "))}`,
    );
    const size = `${(bytes / 1e6).toLocaleString("en", { maximumFractionDigits: 1 })} MB`;
    const total = dryRun
      ? `This was a dry run. Nothing was removed. It would free ${size}.`
      : `Freed ${size}.`;
    const text = all.length > 0 ? [...lines, `\n${total}`] : "Runs have left nothing behind.";
    return { json: { freed, kept, bytes }, text };
  },
});

export const runs = command({
  name: "runs",
  summary: "report what waits for you and what passed, or act on a run",
  flags: {
    "--since <time>": ["only the runs of this time, such as 12h or 3d", period],
    "--all": "every run, however many",
  },
  examples: ["runs", "runs --since 12h", "runs diff 9f2c41"],
  commands: [show, watch, log, stop, diff, apply, undo, rebase, discard, work, clean],
  run({ dir, since, all }) {
    const runs = listRuns(openRepoOfRuns(dir, warn), warn, since && Date.now() - since);
    const start = 'Start one with `agent-patterns run "<request>"`.';
    const none = since ? "No runs in that time." : `No runs yet. ${start}`;
    return { json: { runs }, text: views.morningReport(runs, Boolean(all || since)) || none };
  },
});
