import cliTruncate from "cli-truncate";
import { createLogUpdate } from "log-update";
import { SETUP } from "../../engine/setup.ts";
import { BASELINE } from "../../journal/checks-state.ts";
import type { JournalEvent } from "../../journal/events.ts";
import type { Journal } from "../../journal/journal.ts";
import { elapsedAt, type RunState, tokensOf, totalUsage } from "../../journal/state.ts";
import { clock, count, oneLine, shorten } from "../../platform/text.ts";
import { color, note } from "../output.ts";
import { wrap } from "../table.ts";
import { TaskBoard } from "./task-board.ts";
import { eventLines, turnName } from "./turn-line.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;

/** Shows a run on stderr: a line for all that is finished and, at a terminal, live lines below them. */
export class Progress {
  // The cursor stays visible: a SIGKILL could not bring it back.
  readonly #live =
    process.stderr.isTTY && process.env.TERM !== "dumb"
      ? createLogUpdate(process.stderr, { showCursor: true })
      : undefined;
  readonly #timer = this.#live && setInterval(() => this.#draw(), FRAME_MS).unref();
  readonly #active = new Map<string, { name: string; since: number; doing: string }>();
  /** The run's journal, and then those of its attempts. */
  readonly #journals = new Map<Journal, TaskBoard>();
  /** Lines that wait while a person is being asked something. */
  #held: string[] | undefined;

  onEvent(event: JournalEvent, journal: Journal): void {
    const { state } = journal;
    const tasks = this.#journals.get(journal) ?? new TaskBoard();
    this.#journals.set(journal, tasks);
    const label = labelOf(state.start?.attempt);
    const key = event.type === "set-up" ? SETUP : "key" in event ? (event.key ?? "") : "";
    const turn = state.turns.get(key);
    const lines = eventLines(event, state);

    if (event.type === "driven") lines.push(...tasks.replay(state.turns.values()));
    if (event.type === "asked" && turn) {
      this.#active.set(label + key, { name: label + turnName(turn), since: event.at, doing: "" });
      if (!this.#live) lines.push(`… ${turnName(turn)}`);
    }
    if ((event.type === "asked" || event.type === "answered") && turn) lines.push(...tasks.update(turn));
    if (["answered", "blocked", "verified", "set-up"].includes(event.type)) this.#active.delete(label + key);
    if (event.type === "stopped")
      for (const each of this.#active.keys()) if (each.startsWith(label)) this.#active.delete(each);
    for (const line of lines) this.#line(label + line);
  }

  onActivity(key: string, title: string, attempt?: number): void {
    const label = labelOf(attempt);
    const doing = shorten(oneLine(this.#redact(title)), 200);
    // Only the checks and the set-up work under a key that is no turn's yet.
    const name = label + color.bold([BASELINE, SETUP].includes(key) ? key : "verify");
    const entry = this.#active.get(label + key) ?? { name, since: Date.now() };
    this.#active.set(label + key, { ...entry, doing });
    if (!this.#live) this.#line(`  ${entry.name}: ${doing}`);
  }

  /** Clears the live lines while `ask` has the terminal. */
  async pausedFor<Value>(ask: () => Promise<Value>): Promise<Value> {
    this.#live?.clear();
    this.#held = [];
    try {
      return await ask();
    } finally {
      const held = this.#held;
      this.#held = undefined;
      for (const line of held) this.#line(line);
    }
  }

  /** Prints above the live lines. */
  aside(print: (redact: (text: string) => string) => void): void {
    this.#live?.clear();
    print((text) => this.#redact(text));
  }

  end(): void {
    clearInterval(this.#timer);
    this.#live?.clear();
  }

  #redact(text: string): string {
    return [...this.#journals.keys()].reduce((rest, { redact }) => redact(rest), text);
  }

  #line(text: string): void {
    if (this.#held) return void this.#held.push(text);
    this.#live?.clear();
    const width =
      this.#live && process.stderr.columns ? process.stderr.columns - 2 : Number.POSITIVE_INFINITY;
    note(wrap(this.#redact(text), width).replaceAll("\n", "\n  "));
  }

  #draw(): void {
    const [first] = this.#journals;
    if (this.#held || !first) return;
    const [{ state }, tasks] = first;
    const now = Date.now();
    const frame = color.cyan(SPINNER[Math.floor(now / FRAME_MS) % SPINNER.length]);
    const states = [...this.#journals.keys()].map((journal) => journal.state);
    const lines = [
      ...tasks.lines().map((line) => this.#redact(line)),
      ...[...this.#active.values()].map(
        ({ name, since, doing }) => `${frame} ${name}  ${color.dim(clock(now - since))}  ${doing}`,
      ),
      color.dim(`  ${clock(elapsedAt(state, now))}, ${count(tokensSoFar(state, states), "token")} so far`),
    ];
    this.#live?.(lines.map((line) => cliTruncate(line, (process.stderr.columns || 80) - 1)).join("\n"));
  }
}

function labelOf(attempt: number | undefined): string {
  return attempt ? color.dim(`[${attempt}] `) : "";
}

function tokensSoFar(run: RunState, all: RunState[]): number {
  return run.attempts?.adopted
    ? tokensOf(totalUsage(run))
    : all.reduce((sum, { usage }) => sum + tokensOf(usage), 0);
}
