import pLimit from "p-limit";
import { NO, type Question, YES } from "../../engine/question.ts";
import type { RunUi } from "../../engine/ui.ts";
import { oneLine, plain, spelledOut } from "../../platform/text.ts";
import { color, note } from "../output.ts";
import { ask, choose, confirm } from "../prompt.ts";

type Answered = Promise<string | undefined>;

const LATER = "I have to check";

/** Puts questions to the person one at a time. `paused` clears the screen of progress meanwhile. */
export function askInTurn(
  paused: (question: () => Answered) => Answered,
  interrupt: () => void,
): RunUi["ask"] {
  const queue = pLimit(1);
  return (question, signal) =>
    queue(() => {
      signal.throwIfAborted();
      return paused(() => askAtTerminal(question, signal)).catch((error: unknown) => {
        // At a question Ctrl-C is a key and not a signal, but it must stop the other roles too.
        if (!signal.aborted) interrupt();
        throw error;
      });
    });
}

export async function askAtTerminal(question: Question, signal?: AbortSignal): Answered {
  const { kind, id, choices = [], detail = "" } = question;
  const text = plain(question.text);
  switch (kind) {
    case "trust":
      return (await confirm(text, signal)) ? YES : NO;
    case "start": {
      const answer = (await ask(`${text}\n[y]es, ask about [e]ach, or [N]o:`, signal)).toLowerCase();
      return choices.find((choice) => [choice, choice[0]].includes(answer)) ?? NO;
    }
    case "route":
      return choose(text, choices, signal);
    case "in-doubt": {
      const answer = await choose(
        `${text}\n${verbatim(detail)}\nDid it take effect?`,
        [...choices, LATER],
        signal,
      );
      return answer === LATER ? undefined : answer;
    }
    case "plan": {
      note(`\n${text}\n`);
      const answer = await ask("Go ahead? [y]es, [n]ot now, or type a correction:", signal);
      if (answer === "")
        return askAtTerminal({ ...question, text: "Nothing is edited until you answer." }, signal);
      if (/^(y|yes|ok|approve)$/i.test(answer)) return YES;
      return /^(n|no|not now|stop|q|quit)$/i.test(answer) ? undefined : answer;
    }
    case "blocked":
      note(`${color.yellow("?")} ${text}`);
      return (await ask("Your answer, or Enter to answer later:", signal)) || undefined;
    case "permission": {
      note(`${color.yellow("?")} ${color.bold(oneLine(id))} asks: ${oneLine(text)}\n${verbatim(detail)}`);
      const answer = await ask(
        "Allow? [y]es, [a]lways in this turn, [N]o, or say what to do instead:",
        signal,
      );
      return choices.find((choice) => [choice, choice[0]].includes(answer.toLowerCase())) ?? (answer || NO);
    }
  }
}

function verbatim(detail: string): string {
  return detail
    .split("\n")
    .map((line) => `    ${spelledOut(line.replaceAll("\t", "  "))}`)
    .join("\n");
}
