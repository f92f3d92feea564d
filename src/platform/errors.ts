/** A failure that the person can act on. Anything else that is thrown is a bug or the system's. */
export class UserError extends Error {
  /** What it is about, for code that would otherwise have to read the message. */
  readonly subject?: string;

  /** `code` is stable, for scripts. `hint` says what to do. */
  constructor(
    readonly code: string,
    message: string,
    readonly hint = "",
    more: { subject?: string; cause?: unknown } = {},
  ) {
    super(message, more);
    this.subject = more.subject;
  }
}

export function misuse(message: string, hint: string): UserError {
  return new UserError("usage", message, hint);
}

export function interruption(): UserError {
  return new UserError("interrupted", "The run was interrupted.");
}

export function hasCode(error: unknown, ...codes: string[]): error is UserError {
  return error instanceof UserError && codes.includes(error.code);
}

/** For a read where any failure means that there is nothing to find. */
export function orUndefined<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** A mistake at a place in a file that a person wrote. */
export type Problem = { file: string; line: number; message: string; fix: string };

const MAX_SHOWN = 10;

export class FileError extends UserError {
  constructor(
    code: string,
    readonly problems: Problem[],
  ) {
    const describe = ({ file, line, message, fix }: Problem): string =>
      `${file}:${line}: ${message}${problems.length > 1 ? ` ${fix}` : ""}`;
    const lines = problems.slice(0, MAX_SHOWN).map(describe);
    const hint = problems.length === 1 ? problems[0]?.fix : undefined;
    super(code, lines.join("\n"), hint ?? `Fix these ${problems.length} errors.`);
  }
}

/** `ENOENT` and the like, when the error came from the system. */
export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && "syscall" in error ? (error as NodeJS.ErrnoException).code : undefined;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export type Warn = (text: string) => void;

/** For a `catch` that goes on after a failure that the person can act on. A bug is thrown again. */
export function userErrorOnly(error: unknown): UserError {
  if (error instanceof UserError) return error;
  throw error;
}

export function fileError(file: string, line: number, message: string, fix: string): FileError {
  return new FileError("invalid-file", [{ file, line, message, fix }]);
}

export function orUserError<Value>(work: () => Value): Value | UserError {
  try {
    return work();
  } catch (error) {
    return userErrorOnly(error);
  }
}
