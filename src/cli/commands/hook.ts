import { readFileSync } from "node:fs";
import { openRepo } from "../../git/repo.ts";
import { sessionQuestion } from "../../hosts/copilot/limits/answer.ts";
import { readSetup } from "../../hosts/copilot/limits/tally.ts";
import { onPlainHook, sessionAnswers } from "../../sessions/hooks.ts";
import type { Context } from "../arguments.ts";
import { print } from "../output.ts";

/** What hooks call. `ask` is a question from a launch's own hook, and the other events are plain Copilot's. */
export async function hook(
  { dir, env }: Context,
  [subject = "", event = "", pid = ""]: string[],
): Promise<void> {
  const input: unknown = JSON.parse(readFileSync(0, "utf8"));
  const setup = event === "ask" ? readSetup(subject) : undefined;
  if (setup) return print(await sessionAnswers(setup, env)(sessionQuestion.parse(input)));
  const reply = await onPlainHook(
    openRepo(dir),
    { pattern: subject, event, copilot: Number(pid) },
    input,
    env,
  );
  if (reply) print(JSON.stringify(reply));
}
