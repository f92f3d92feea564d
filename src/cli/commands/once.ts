import { fstatSync } from "node:fs";
import { resolve } from "node:path";
import { runOnce } from "../../engine/effects.ts";
import { bytesOf } from "../../engine/output.ts";
import { forLaunch, ownVariables } from "../../guard/variables.ts";
import { openJournal } from "../../journal/journal.ts";
import { RUN_VARIABLE } from "../../journal/variable.ts";
import { misuse, UserError } from "../../platform/errors.ts";
import { executor } from "../../platform/execute.ts";
import type { Context } from "../arguments.ts";
import { note } from "../output.ts";

export async function once(
  { dir, env, passed, idempotent = false }: Context & { idempotent?: boolean },
  [name = ""]: string[],
): Promise<void> {
  if (passed.length === 0)
    throw misuse("There is no command to run.", "Write: agent-patterns once <name> -- <command>");
  // `#` is kept for the names of `run:` steps.
  if (!/^[^#\p{Cc}]{1,200}$/u.test(name))
    throw misuse("That name cannot be used.", "Use up to 200 characters, without #.");
  const folder = env[RUN_VARIABLE];
  if (!folder) {
    throw new UserError({
      code: "no-run",
      message: "`once` works only inside a run. Nothing was run.",
      hint: "Start the team with `agent-patterns run`.",
    });
  }

  const input = fstatSync(0);
  const hasInput = input.isFIFO() || input.isFile();
  if (hasInput && idempotent) {
    throw misuse(
      "You cannot pipe input to `once --idempotent`, because the input would be missing on a retry. Nothing was run.",
      "Put the redirection inside the command, as in -- sh -c 'send < body.txt', or add < /dev/null.",
    );
  }

  const variables = idempotent ? ownVariables(env) : undefined;
  const intent = { name, command: passed, cwd: resolve(dir), idempotent, variables };
  const result = await runOnce(openJournal(folder, env), intent, (command, options) =>
    executor(env)(command, {
      ...options,
      env: forLaunch(options.env ?? {}, env),
      stdin: hasInput ? "inherit" : "ignore",
      onOutput(chunk, stream) {
        options.onOutput(chunk, stream);
        process[stream].write(chunk);
      },
    }),
  );
  process.exitCode = result.exitCode;
  if (!result.replayed) return;
  note(`agent-patterns: "${name}" has run before, and was not run again. Its result follows.`);
  for (const stream of ["stdout", "stderr"] as const) process[stream].write(bytesOf(result, stream));
}
