// Questions to the person, and signals from them.

import { type StdioOptions, spawnSync } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline/promises";
import { isCancel, select } from "@clack/prompts";
import pLimit from "p-limit";
import { NO, type Question, type RunUi, YES } from "../engine/run.ts";
import { git } from "../git/git.ts";
import { onSignals } from "../platform/async.ts";
import { interruption, UserError } from "../platform/errors.ts";
import { inScratchFolder, readText, writeText } from "../platform/files.ts";
import { scriptShell } from "../platform/shell.ts";
import { normalize, oneLine, showControls, stripControls } from "../platform/text.ts";
import type { Runtime } from "../runs/runtime.ts";
import { readPersonalConfig } from "../teams/config.ts";
import type { Context } from "./command.ts";
import { color, note, warn } from "./output.ts";
import { Progress } from "./progress.ts";

const BELL_AFTER_SECONDS = 20;

type Work<Value> = (runtime: Runtime) => Promise<Value>;
type TerminalOptions = Pick<Context, "host"> &
  Partial<Record<"background" | "trust" | "yolo", boolean> & { passed: string[] }>;

/** Gives `work` the terminal: progress, questions, and an orderly stop on the first signal. */
export function inTerminal<Value>(options: TerminalOptions, work: Work<Value>): Promise<Value> {
  const { host, background } = options;
  const [progress, oneAtATime] = [new Progress(), pLimit(1)];
  const { bell = true } = readPersonalConfig();
  let lastSeen = Date.now();
  /** Calls back a person who has waited long enough to have turned to something else. */
  const ring = (): void => {
    const isDue =
      bell !== false && Date.now() - lastSeen >= 1000 * (bell === true ? BELL_AFTER_SECONDS : bell);
    if (isDue && process.stderr.isTTY) process.stderr.write("\u0007");
  };
  return interruptible(async (signal, interrupt) => {
    const ask = async (question: Question, until: AbortSignal): Promise<string | undefined> => {
      until.throwIfAborted();
      ring();
      const asking = progress.pausedFor(() => askAtTerminal(question, until));
      const answer = await asking.catch((error: unknown) => {
        // At a question Ctrl-C is a key and not a signal, but it must stop the other roles too.
        if (!until.aborted) interrupt();
        throw error;
      });
      lastSeen = Date.now();
      return answer;
    };
    const ui: RunUi = {
      signal,
      onEvent: (event, journal) => progress.onEvent(event, journal),
      onActivity: (key, title, attempt) => progress.onActivity(key, title, attempt),
      note: (text) => progress.aside(() => note(stripControls(text))),
      warn: (text) => progress.aside((redact) => warn(redact(text))),
      ask: canAsk() && !background ? (...args) => oneAtATime(ask, ...args) : undefined,
    };
    const trust = options.trust || options.yolo || options.passed?.includes("--yolo");
    return work({ env: process.env, host, ui, background, trust }).finally(() => signal.aborted || ring());
  }).finally(() => progress.end());
}

type Interruptible<Value> = (signal: AbortSignal, interrupt: () => void) => Promise<Value>;

/** Lets `work` clean up after the first signal. A second one kills. */
export async function interruptible<Value>(work: Interruptible<Value>): Promise<Value> {
  const controller = new AbortController();
  const interrupt = (): void => {
    unlisten();
    controller.abort(interruption());
  };
  const unlisten = onSignals(["SIGINT", "SIGTERM", "SIGHUP"], interrupt);
  return work(controller.signal, interrupt).finally(unlisten);
}

/** Whether there is a person to ask. Without one, a command fails and names the flag to use. */
export function canAsk(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** One line from the person. Ctrl-C and Ctrl-D interrupt the command. */
export async function ask(question: string, signal?: AbortSignal): Promise<string> {
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<never>((_, reject) => reader.once("close", reject));
  try {
    return (await Promise.race([reader.question(`${question} `, { signal }), closed])).trim();
  } catch {
    note();
    signal?.throwIfAborted();
    throw interruption();
  } finally {
    reader.close();
  }
}

export async function confirm(question: string, signal?: AbortSignal): Promise<boolean> {
  return /^y(es)?$/i.test(await ask(`${question} [y/N]`, signal));
}

/** The text as the person leaves it in git's editor. */
export function editText(root: string, text: string): string {
  return inScratchFolder((folder) => {
    const [file, editor] = [join(folder, "PULL_REQUEST.md"), git(root, ["var", "GIT_EDITOR"])];
    writeText(file, text);
    const stdio: StdioOptions = [0, 2, 2];
    if (spawnSync(scriptShell(process.env), ["-c", `${editor} "$@"`, editor, file], { stdio }).status !== 0)
      throw new UserError("no-editor", `The editor failed: ${editor}`, "Name another in $GIT_EDITOR.");
    return normalize(readText(file) ?? "");
  });
}

async function choose(message: string, choices: readonly string[], signal?: AbortSignal): Promise<string> {
  const options = choices.map((value) => ({ value }));
  const answer = await select({ message, options, signal, output: process.stderr });
  signal?.throwIfAborted();
  if (isCancel(answer)) throw interruption();
  return answer;
}

const LATER = "I have to check";

export async function askAtTerminal(question: Question, signal?: AbortSignal): Promise<string | undefined> {
  const { kind, id, choices = [], detail = "" } = question;
  const text = stripControls(question.text);
  const pick = (answer: string): string | undefined =>
    choices.find((choice) => [choice, choice[0]].includes(answer.toLowerCase()));
  if (kind === "trust") return (await confirm(text, signal)) ? YES : NO;
  if (kind === "start") return pick(await ask(`${text}\n[y]es, ask about [e]ach, or [N]o:`, signal)) ?? NO;
  if (kind === "route") return choose(text, choices, signal);
  if (kind === "in-doubt") {
    note(`${text}\n${verbatim(detail)}`);
    const answer = await choose("Did it take effect?", [LATER, ...choices], signal);
    return answer === LATER ? undefined : answer;
  }
  if (kind === "plan") {
    note(`\n${text}\n`);
    const answer = await ask("Go ahead? [y]es, [n]ot now, or type a correction:", signal);
    if (answer === "")
      return askAtTerminal({ ...question, text: "Nothing is edited until you answer." }, signal);
    if (/^(y|yes|ok|approve)$/i.test(answer)) return YES;
    return /^(n|no|not now|stop|q|quit)$/i.test(answer) ? undefined : answer;
  }
  if (kind === "blocked") {
    note(`${color.yellow("?")} ${text}`);
    return (await ask("Your answer, or Enter to answer later:", signal)) || undefined;
  }
  note(`${color.yellow("?")} ${color.bold(oneLine(id))} asks: ${oneLine(text)}\n${verbatim(detail)}`);
  const answer = await ask("Allow? [y]es, [a]lways in this turn, [N]o, or say what to do instead:", signal);
  return pick(answer) ?? (answer || NO);
}

function verbatim(detail: string): string {
  const lines = detail.replaceAll("\t", "  ").split("\n");
  return lines.map((line) => `    ${showControls(line)}`).join("\n");
}
