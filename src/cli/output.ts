// Everything that is written to the terminal passes through here.

import { type StdioOptions, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { posix } from "node:path";
import picocolors from "picocolors";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { runGit } from "../git/git.ts";
import { version } from "../package.ts";
import { onSignals } from "../platform/async.ts";
import { errorMessage, orUndefined, systemCode, UserError } from "../platform/errors.ts";
import { SIGNALLED } from "../platform/execute.ts";
import { scriptShell } from "../platform/shell.ts";
import { joinParts, stripControls } from "../platform/text.ts";

// picocolors alone would also colour a pipe whenever CI is set.
const hasColors = !process.env.NO_COLOR && process.stdout.isTTY === true && process.env.TERM !== "dumb";
export const color = picocolors.createColors(hasColors);

// `agent-patterns list | head -1` closes the pipe early, which is no failure.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE" && error.code !== "EIO") throw error;
  });
}

/** The result, on stdout. Pass text from files, issues and models through `stripControls` first. */
export function print(text = ""): void {
  process.stdout.write(`${text}\n`);
}

/** Progress and remarks, on stderr. */
export function note(text = ""): void {
  process.stderr.write(`${text}\n`);
}

export function warn(text: string): void {
  note(`${color.yellow("warning:")} ${stripControls(text)}`);
}

export function printJson(value: unknown): void {
  // JSON.stringify leaves the C1 controls as they are, and some terminals obey them.
  const escaped = (control: string): string => `\\u00${control.charCodeAt(0).toString(16)}`;
  print(JSON.stringify(value, null, 2).replace(/[\u007F-\u009F]/g, escaped));
}

export const EXIT = { done: 0, error: 1, usage: 2, unresolved: 3, budget: 4, waiting: 5, interrupted: 130 };

const EXIT_BY_CODE: Record<string, number> = { usage: 2, "in-doubt": 5, conflict: 5, interrupted: 130 };

/** The one place where an error becomes a message and an exit code. */
export function fail(error: unknown, json = false): void {
  const { code, message, hint } = explain(error);
  note(errorText({ message, hint }));
  if (json) printJson({ error: { code, message, hint } });
  process.exitCode = EXIT_BY_CODE[code] ?? EXIT.error;
}

export function errorText({ message, hint }: Record<"message" | "hint", string>): string {
  return `${color.red("error:")} ${stripControls(joinParts([message, hint]))}`;
}

function explain(error: unknown): UserError {
  if (error instanceof UserError) return error;
  const check = "Check the path, its permissions and the free disk space.";
  if (systemCode(error)) return new UserError("system", errorMessage(error), check);
  const hint = `This is a bug in agent-patterns ${version}. Please report it with:\n${readableStack(error)}`;
  return new UserError("bug", errorMessage(error), hint);
}

/** The stack with the places in the source. The maps are read only now, since they would slow every start. */
function readableStack(error: unknown): string {
  const stack = error instanceof Error ? (error.stack ?? "") : "";
  return stack.replace(/(file:\S+\.js):(\d+):(\d+)/g, (place, url, line, column) => {
    const map = orUndefined(() => new SourceMap(JSON.parse(readFileSync(new URL(`${url}.map`), "utf8"))));
    const { fileName, lineNumber } = Object(map?.findOrigin(Number(line), Number(column)));
    return fileName ? `${posix.join("dist", fileName)}:${lineNumber}` : place;
  });
}

/** How the person starts us. A project's own copy is not on PATH. */
export function ownName(): string {
  return process.env.npm_command === "exec" ? "npx --no -- agent-patterns" : "agent-patterns";
}

const GAP = "  ";
const NARROWEST_LAST_COLUMN = 24;

/** Lines up cells by their width on screen. The last column wraps, or moves below when there is no room. */
export function table(rows: readonly (readonly string[])[], width: number = columns()): string {
  const measured = rows.map((row) => row.slice(0, -1).map((cell) => ({ cell, size: stringWidth(cell) })));
  const widths: number[] = [];
  for (const row of measured)
    for (const [index, { size }] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, size);

  const used = widths.reduce((sum, size) => sum + size + GAP.length, 0);
  const fits = width - used >= NARROWEST_LAST_COLUMN;
  const indent = fits ? used : 4;

  const lines = measured.map((row, line) => {
    const cells = row.map(({ cell, size }, index) => cell + " ".repeat((widths[index] ?? 0) - size) + GAP);
    const head = cells.join("");
    const last = wrap(rows[line]?.at(-1) ?? "", width - indent).replaceAll("\n", `\n${" ".repeat(indent)}`);
    return (fits ? head + last : `${wrap(head.trimEnd(), width)}\n${" ".repeat(indent)}${last}`).trimEnd();
  });
  return lines.join("\n");
}

export function wrap(text: string, width: number = columns()): string {
  return Number.isFinite(width) && stringWidth(text) > width ? wrapAnsi(text, width, { hard: true }) : text;
}

/** The terminal's width. A pipe has no limit. */
export function columns(): number {
  return process.stdout.columns || Infinity;
}

/** Wraps the text, and starts each of its lines with the prefix. */
export function prefixed(prefix: string, text: string): string {
  return wrap(text, columns() - prefix.length).replace(/^(?=.)/gm, prefix);
}

export function indented(text: string): string {
  return stripControls(text.trimEnd()).replace(/^(?=.)/gm, "    ");
}

const PAINTS: Record<string, typeof color.red> = { "@": color.cyan, "+": color.green, "-": color.red };

/** A patch as git would colour it, and safe to put on a terminal. */
export function paintedDiff(patch: string): string {
  // A removed line may itself begin with "--", so only its place tells it from a header.
  let isHeader = true;
  const paint = (line: string): string => {
    isHeader = line.startsWith("diff ") || (isHeader && !line.startsWith("@@"));
    return isHeader ? color.bold(line) : (PAINTS[line.charAt(0)]?.(line) ?? line);
  };
  return stripControls(patch).replace(/.+/g, paint);
}

/** Prints the text, at a terminal through the pager that git uses in `root`. */
export function page(root: string, text: string, stream: NodeJS.WriteStream & { fd: number }): void {
  const input = `${text.replace(/\n$/, "")}\n`;
  const pager = stream.isTTY ? runGit(root, ["var", "GIT_PAGER"]).stdout.trim() : "";
  if (pager === "" || pager === "cat" || !runPager(pager, input, stream.fd)) stream.write(input);
}

function runPager(pager: string, input: string, output: number): boolean {
  // Ctrl-C is a key of the pager's.
  const unlisten = onSignals(["SIGINT"], () => {});
  // As git sets them: keep colours, and do not wait on a text that fits the screen.
  const env = { LESS: "FRX", LV: "-c", ...process.env };
  const stdio: StdioOptions = ["pipe", output, 2];
  const { status, pid } = spawnSync(scriptShell(env), ["-c", pager], { input, env, stdio });
  unlisten();
  // One that fails may have shown nothing. One that a signal ends was left by the person.
  return pid > 0 && (status === null || status === 0 || status > SIGNALLED);
}
