import cliTruncate from "cli-truncate";
import { createLogUpdate } from "log-update";
import { isWhole, type Purpose, type TrialRecord } from "../checks/trials/trial.ts";
import { SETUP } from "../engine/evidence.ts";
import type { JournalEvent, Task } from "../engine/journal/events.ts";
import type { Journal } from "../engine/journal/journal.ts";
import { BASELINE, type TurnState, totalTokens } from "../engine/journal/state.ts";
import { sum } from "../platform/collections.ts";
import { count, formatDuration, oneLine, shorten, stripControls } from "../platform/text.ts";
import type { CommitRange } from "../runs/check.ts";
import { color, note, wrap } from "./output.ts";
import { eventLines, trialLines, turnName } from "./views/steps.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;

const isLive = process.stderr.isTTY && process.env.TERM !== "dumb";

/** Something that is under way. */
type Activity = { name: string; since: number; doing: string };

function activityLine({ name, since, doing }: Activity): string {
  const now = Date.now();
  const frame = color.cyan(SPINNER[Math.floor(now / FRAME_MS) % SPINNER.length]);
  return `${frame} ${name}  ${color.dim(formatDuration(now - since))}  ${doing}`;
}

/** Lines on stderr that stay and, at a terminal, lines below them that are drawn again and again. */
abstract class LiveLines {
  // The cursor stays visible: a SIGKILL could not bring it back.
  readonly #live = isLive ? createLogUpdate(process.stderr, { showCursor: true }) : undefined;
  readonly #timer = this.#live && setInterval(() => this.#draw(), FRAME_MS).unref();

  protected abstract current(): string[] | undefined;

  #draw(): void {
    const lines = this.current()?.map((line) => cliTruncate(line, (process.stderr.columns || 80) - 1));
    if (lines) this.#live?.(lines.join("\n"));
  }

  protected print(text: string): void {
    this.clear();
    const width = isLive && process.stderr.columns ? process.stderr.columns - 2 : Infinity;
    note(wrap(text, width).replaceAll("\n", "\n  "));
  }

  protected clear(): void {
    this.#live?.clear();
  }

  end(): void {
    clearInterval(this.#timer);
    this.clear();
  }
}

/** Shows a run on stderr: a line for all that is finished and, at a terminal, live lines below them. */
export class Progress extends LiveLines {
  readonly #active = new Map<string, Activity>();
  /** The run's journal, and then those of its attempts. */
  readonly #journals = new Map<Journal, TaskBoard>();
  /** Lines that wait while a person is being asked something. */
  #held: string[] | undefined;

  onEvent(event: JournalEvent, journal: Journal): void {
    const { state } = journal;
    const tasks = this.#journals.get(journal) ?? new TaskBoard();
    this.#journals.set(journal, tasks);
    const label = attemptLabel(state.start?.attempt);
    const key = event.type === "set-up" ? SETUP : "key" in event ? (event.key ?? "") : "";
    const turn = state.turns.get(key);
    const lines = eventLines(event, state);

    if (event.type === "driven") lines.push(...tasks.replay(state.turns.values()));
    if (event.type === "asked" && turn) {
      this.#active.set(label + key, { name: label + turnName(turn), since: event.at, doing: "" });
      if (!isLive) lines.push(`… ${turnName(turn)}`);
    }
    if ((event.type === "asked" || event.type === "answered") && turn) lines.push(...tasks.update(turn));
    if (["answered", "blocked", "verified", "set-up"].includes(event.type)) this.#active.delete(label + key);
    if (event.type === "stopped")
      for (const each of this.#active.keys()) if (each.startsWith(label)) this.#active.delete(each);
    for (const line of lines) this.#line(label + line);
  }

  onActivity(key: string, title: string, attempt?: number): void {
    const label = attemptLabel(attempt);
    const doing = shorten(oneLine(this.#redact(title)), 200);
    // Only the checks and the set-up work under a key that is no turn's yet.
    const name = label + color.bold([BASELINE, SETUP].includes(key) ? key : "verify");
    const entry = this.#active.get(label + key) ?? { name, since: Date.now() };
    this.#active.set(label + key, { ...entry, doing });
    if (!isLive) this.#line(`  ${entry.name}: ${doing}`);
  }

  /** Clears the live lines while `ask` has the terminal. */
  pausedFor<Value>(ask: () => Promise<Value>): Promise<Value> {
    this.clear();
    const held: string[] = [];
    this.#held = held;
    return ask().finally(() => {
      this.#held = undefined;
      for (const line of held) this.#line(line);
    });
  }

  /** Prints above the live lines. */
  aside(print: (redact: (text: string) => string) => void): void {
    this.clear();
    print((text) => this.#redact(text));
  }

  #redact(text: string): string {
    return [...this.#journals.keys()].reduce((rest, { redact }) => redact(rest), text);
  }

  #line(text: string): void {
    if (this.#held) return void this.#held.push(text);
    this.print(this.#redact(text));
  }

  protected current(): string[] | undefined {
    const [first] = this.#journals;
    if (this.#held || !first) return undefined;
    const [{ state }, tasks] = first;
    const all = [...this.#journals.keys()].map((each) => each.state.usage);
    const usages = state.attempts?.adopted ? [state.totalUsage] : all;
    const cost = `${formatDuration(state.elapsedAt(Date.now()))}, ${count(sum(usages.map(totalTokens)), "token")}`;
    return [
      ...tasks.lines().map((line) => this.#redact(line)),
      ...[...this.#active.values()].map(activityLine),
      color.dim(`  ${cost} so far`),
    ];
  }
}

function attemptLabel(attempt: number | undefined): string {
  return attempt ? color.dim(`[${attempt}] `) : "";
}

type Standing = "waiting" | "working" | "passed" | "sent back";

const MARKS: Record<Standing, string> = {
  waiting: color.dim("○"),
  working: color.cyan("▶"),
  passed: color.green("✓"),
  "sent back": color.yellow("↺"),
};
const MAX_LIVE = 8;

type BoardTask = Task & { standing: Standing };

function taskLine({ id, task, standing }: BoardTask): string {
  return `  ${MARKS[standing]} ${oneLine(id)}: ${shorten(oneLine(task), 70)}`;
}

/** The tasks of the latest plan, and how each stands. */
class TaskBoard {
  #tasks: BoardTask[] = [];

  /** Takes in a turn that has begun or ended, and gives the lines that say what has changed. */
  update({ task: id, answer }: TurnState): string[] {
    if (answer?.tasks) {
      const hasPassed = ({ id, task }: Task): boolean =>
        this.#tasks.some((old) => old.id === id && old.task === task && old.standing === "passed");
      this.#tasks = answer.tasks.map((it) => ({ ...it, standing: hasPassed(it) ? "passed" : "waiting" }));
      return this.#tasks.map(taskLine);
    }
    const task = this.#tasks.find((each) => each.id === id);
    if (!task) return [];
    const isVerdict = answer?.passes !== undefined;
    task.standing = isVerdict ? (answer.passes ? "passed" : "sent back") : "working";
    const passed = this.#tasks.filter(({ standing }) => standing === "passed").length;
    const tally = color.dim(`${task.standing}; ${passed} of ${this.#tasks.length} done`);
    return isVerdict ? [`${taskLine(task)}  ${tally}`] : [];
  }

  /** For a resume: the whole list, as it stands after these turns. */
  replay(turns: Iterable<TurnState>): string[] {
    for (const turn of turns) this.update(turn);
    return this.#tasks.map(taskLine);
  }

  /** For the live view: the tasks around the one in hand. */
  lines(): string[] {
    const first = Math.max(0, this.#tasks.findIndex(({ standing }) => standing !== "passed") - 2);
    return this.#tasks.slice(first, first + MAX_LIVE).map(taskLine);
  }
}

/** Shows `check` on stderr: what it compares, the command in hand, and each result. */
export class CheckProgress extends LiveLines {
  #active?: Activity;

  constructor(
    private redact: (text: string) => string,
    private isVerbose = false,
  ) {
    super();
  }

  begin({ base, target, isStaged, isWorkTree }: CommitRange, name?: string): void {
    const change = oneLine(name || (isStaged ? "what is staged" : "your working tree"));
    const merged = target && !isWorkTree && `, merged into ${oneLine(target.name)},`;
    const against = ((merged && target.commit) || base)?.slice(0, 12) ?? "no files";
    this.print(`Comparing ${change}${merged || ""} with ${against}`);
  }

  onCommand(purpose: Purpose, command: string): void {
    const doing = oneLine(this.redact(command));
    this.#active = { name: color.bold(labelOf(purpose)), since: Date.now(), doing };
    if (!isLive) this.print(color.dim(`· ${labelOf(purpose)}: ${doing}`));
  }

  onResult({ purpose, checks, isCached }: TrialRecord): void {
    this.#active = undefined;
    const outputs = this.isVerbose ? checks.flatMap(({ output }) => stripControls(output).trim() || []) : [];
    const probe = !isWhole({ purpose });
    for (const line of [...outputs, ...trialLines(labelOf(purpose), { checks, probe, isCached })])
      this.print(this.redact(line));
  }

  protected current(): string[] | undefined {
    return this.#active && [activityLine(this.#active)];
  }
}

function labelOf(purpose: Purpose): string {
  return purpose === "candidate" ? "change" : purpose;
}
