import cliTruncate from "cli-truncate";
import { createLogUpdate } from "log-update";
import { formatDuration } from "../platform/text.ts";
import { color, note, wrap } from "./output.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;

export const isLive = process.stderr.isTTY && process.env.TERM !== "dumb";

/** Something that is under way. */
export type Activity = { name: string; since: number; doing: string };

export function activityLine({ name, since, doing }: Activity): string {
  const now = Date.now();
  const frame = color.cyan(SPINNER[Math.floor(now / FRAME_MS) % SPINNER.length]);
  return `${frame} ${name}  ${color.dim(formatDuration(now - since))}  ${doing}`;
}

/** Lines on stderr that stay and, at a terminal, lines below them that are drawn again and again. */
export class LiveLines {
  // The cursor stays visible: a SIGKILL could not bring it back.
  readonly #live = isLive ? createLogUpdate(process.stderr, { showCursor: true }) : undefined;
  readonly #timer?: NodeJS.Timeout;

  constructor(current: () => string[] | undefined) {
    const draw = (): void => {
      const lines = current()?.map((line) => cliTruncate(line, (process.stderr.columns || 80) - 1));
      if (lines) this.#live?.(lines.join("\n"));
    };
    this.#timer = this.#live && setInterval(draw, FRAME_MS).unref();
  }

  print(text: string): void {
    this.clear();
    const width = isLive && process.stderr.columns ? process.stderr.columns - 2 : Infinity;
    note(wrap(text, width).replaceAll("\n", "\n  "));
  }

  clear(): void {
    this.#live?.clear();
  }

  end(): void {
    clearInterval(this.#timer);
    this.clear();
  }
}
