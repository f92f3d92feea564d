import { copilotHost } from "../../hosts/copilot/host.ts";
import { plain } from "../../platform/text.ts";
import type { Runtime } from "../../runs/runtime.ts";
import type { Context } from "../arguments.ts";
import { Bell } from "../bell.ts";
import { interruptible } from "../interrupt.ts";
import { note, warn } from "../output.ts";
import { canAsk } from "../prompt.ts";
import { Progress } from "./progress.ts";
import { askInTurn } from "./questions.ts";

/** Gives `work` the terminal: progress, questions, and an orderly stop on the first signal. A second one kills. */
export async function inTerminal<Value>(
  { env, host = copilotHost(env), background }: Context & { background?: boolean },
  work: (runtime: Runtime) => Promise<Value>,
): Promise<Value> {
  const bell = new Bell(env);
  const progress = new Progress();
  return interruptible((signal, interrupt) =>
    work({
      env,
      host,
      background,
      ui: {
        signal,
        onEvent: (event, journal) => progress.onEvent(event, journal),
        onActivity: (key, title, attempt) => progress.onActivity(key, title, attempt),
        note: (text) => progress.aside(() => note(plain(text))),
        warn: (text) => progress.aside((redact) => warn(redact(text))),
        ask:
          canAsk() && !background
            ? askInTurn((question) => progress.pausedFor(() => bell.ringFor(question)), interrupt)
            : undefined,
      },
    }).finally(() => signal.aborted || bell.ring()),
  ).finally(() => progress.end());
}
