import { messageOf, systemCode, UserError } from "../platform/errors.ts";
import { plain } from "../platform/text.ts";
import { EXIT } from "./exit-codes.ts";
import { color, note, printJson } from "./output.ts";

const EXIT_BY_CODE: Record<string, number> = {
  usage: EXIT.usage,
  "in-doubt": EXIT.waiting,
  conflict: EXIT.waiting,
  interrupted: EXIT.interrupted,
};

/** The one place where an error becomes a message and an exit code. */
export function fail(error: unknown, json = false): void {
  const { code, message, hint } = explain(error);
  note(`${color.red("error:")} ${plain(message)}`);
  if (hint) note(plain(hint));
  if (json) printJson({ error: { code, message, hint } });
  process.exitCode = EXIT_BY_CODE[code] ?? EXIT.error;
}

function explain(error: unknown): Pick<UserError, "code" | "message" | "hint"> {
  if (error instanceof UserError) return error;
  if (systemCode(error)) {
    return {
      code: "system",
      message: messageOf(error),
      hint: "Check the path, its permissions and the free disk space.",
    };
  }
  const stack = error instanceof Error ? (error.stack ?? "") : "";
  return {
    code: "bug",
    message: messageOf(error),
    hint: `This is a bug in agent-patterns. Please report it with:\n${stack}`,
  };
}
