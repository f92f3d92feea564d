import cliTruncate from "cli-truncate";
import { createLogUpdate } from "log-update";
import { SETUP } from "../../engine/evidence/setup.ts";
import { BASELINE } from "../../journal/checks-state.ts";
import type { JournalEvent } from "../../journal/events.ts";
import type { Journal } from "../../journal/journal.ts";
import { elapsedAt, type RunState, tokensOf } from "../../journal/state.ts";
import { clock, count, oneLine, shorten } from "../../platform/text.ts";
import { color, note } from "../output.ts";
import { wrap } from "../table.ts";
import { TaskBoard } from "./task-board.ts";
import { checkLines, resultLine, turnLine, turnName } from "./turn-line.ts";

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
  #redact = (text: string): string => text;
  readonly #active = new Map<string, { name: string; since: number; doing: string }>();
  readonly #tasks = new TaskBoard();
  #state: RunState | undefined;
  /** Lines that wait while a person is being asked something. */
  #held: string[] | undefined;

  onEvent(event: JournalEvent, { state, redact }: Journal): void {
    this.#state = state;
    this.#redact = redact;
    const turn = "key" in event && event.key ? state.turns.get(event.key) : undefined;
    if (event.type === "driven") {
      const done = [...state.turns.values()].filter(({ answer }) => answer).length;
      this.#line(
        color.dim(
          `${state.start?.pattern}, run ${state.start?.id}${done > 0 ? `, resumed after ${count(done, "turn")}` : ""}`,
        ),
      );
      for (const line of this.#tasks.replay(state.turns.values())) this.#line(line);
    } else if (event.type === "asked" && turn) {
      for (const line of this.#tasks.update(turn)) this.#line(line);
      this.#active.set(event.key, { name: turnName(turn), since: event.at, doing: "" });
      if (!this.#live) this.#line(`… ${turnName(turn)}`);
    } else if ((event.type === "answered" || event.type === "blocked") && turn) {
      this.#active.delete(event.key);
      this.#line(turnLine(turn));
      if (event.type === "answered") for (const line of this.#tasks.update(turn)) this.#line(line);
    } else if (event.type === "verified") {
      this.#active.delete(event.key);
      for (const line of checkLines(event)) this.#line(line);
    } else if (event.type === "set-up") {
      if (this.#active.delete(SETUP)) this.#result("setup", 0);
    } else if (event.type === "voided") {
      this.#line(
        color.yellow(
          event.because === "files"
            ? "The files have changed since the verdict, so they are judged again."
            : "You have said more, so that step is taken again.",
        ),
      );
    } else if (event.type === "said" && state.turns.size > 0) {
      this.#line(`You said: ${shorten(oneLine(event.text), 200)}`);
    } else if (event.type === "completed") {
      this.#result(`once ${oneLine(event.name)}`, event.exitCode);
    }
  }

  onActivity(key: string, title: string): void {
    const doing = shorten(oneLine(this.#redact(title)), 200);
    // Only the checks and the set-up work under a key that is no turn's yet.
    const entry = this.#active.get(key) ?? {
      name: color.bold([BASELINE, SETUP].includes(key) ? key : "verify"),
      since: Date.now(),
    };
    this.#active.set(key, { ...entry, doing });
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
  aside(print: () => void): void {
    this.#live?.clear();
    print();
  }

  end(): void {
    clearInterval(this.#timer);
    this.#live?.clear();
  }

  #result(what: string, exitCode: number): void {
    this.#line(resultLine(what, exitCode));
  }

  #line(text: string): void {
    if (this.#held) return void this.#held.push(text);
    this.#live?.clear();
    const width =
      this.#live && process.stderr.columns ? process.stderr.columns - 2 : Number.POSITIVE_INFINITY;
    note(wrap(this.#redact(text), width).replaceAll("\n", "\n  "));
  }

  #draw(): void {
    if (this.#held || !this.#state) return;
    const now = Date.now();
    const frame = color.cyan(SPINNER[Math.floor(now / FRAME_MS) % SPINNER.length]);
    const totals = [clock(elapsedAt(this.#state, now)), count(tokensOf(this.#state.usage), "token")];
    const lines = [...this.#active.values()].map(
      ({ name, since, doing }) => `${frame} ${name}  ${color.dim(clock(now - since))}  ${doing}`,
    );
    lines.unshift(...this.#tasks.lines());
    lines.push(color.dim(`  ${totals.join(", ")} so far`));
    this.#live?.(lines.map((line) => cliTruncate(line, (process.stderr.columns || 80) - 1)).join("\n"));
  }
}
