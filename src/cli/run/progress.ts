import cliTruncate from "cli-truncate";
import { createLogUpdate } from "log-update";
import type { JournalEvent } from "../../journal/events.ts";
import type { Journal } from "../../journal/journal.ts";
import { elapsedAt, type RunState, tokensOf } from "../../journal/state.ts";
import { clock, count, oneLine, shorten } from "../../platform/text.ts";
import { color, note } from "../output.ts";
import { wrap } from "../table.ts";
import { turnLine, turnName } from "./turn-line.ts";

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
  #state: RunState | undefined;
  /** Lines that wait while a person is being asked something. */
  #held: string[] | undefined;

  onEvent(event: JournalEvent, { state, redact }: Journal): void {
    this.#state = state;
    this.#redact = redact;
    const turn = "key" in event ? state.turns.get(event.key) : undefined;
    if (event.type === "driven") {
      const done = [...state.turns.values()].filter(({ answer }) => answer).length;
      this.#line(
        color.dim(
          `${state.start?.pattern}, run ${state.start?.id}${done > 0 ? `, resumed after ${count(done, "turn")}` : ""}`,
        ),
      );
    } else if (event.type === "asked" && turn) {
      this.#active.set(event.key, { name: turnName(turn), since: event.at, doing: "" });
      if (!this.#live) this.#line(`… ${turnName(turn)}`);
    } else if ((event.type === "answered" || event.type === "blocked") && turn) {
      this.#active.delete(event.key);
      this.#line(turnLine(turn));
    } else if (event.type === "verified") {
      this.#active.delete(event.key);
      for (const { command, exitCode } of event.checks) this.#result(`verify ${oneLine(command)}`, exitCode);
    } else if (event.type === "completed") {
      this.#result(`once ${oneLine(event.name)}`, event.exitCode);
    }
  }

  onActivity(key: string, title: string): void {
    const doing = shorten(oneLine(this.#redact(title)), 200);
    // Only the verify commands work under a key that is no turn's yet.
    const entry = this.#active.get(key) ?? { name: color.bold("verify"), since: Date.now() };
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
    this.#line(
      exitCode === 0
        ? `${color.green("✓")} ${what}`
        : `${color.red("✗")} ${what}  ${color.red(`exit ${exitCode}`)}`,
    );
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
    lines.push(color.dim(`  ${totals.join(", ")} so far`));
    this.#live?.(lines.map((line) => cliTruncate(line, (process.stderr.columns || 80) - 1)).join("\n"));
  }
}
