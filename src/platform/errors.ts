/** A failure that the person can act on. Anything else that is thrown is a bug or the system's. */
export class UserError extends Error {
  /** Stable, for scripts. `usage` exits 2, `in-doubt` and `conflict` 5, and `interrupted` 130; all others exit 1. */
  readonly code: string;
  /** What to do about it. */
  readonly hint: string;
  /** What it is about, for code that would otherwise have to read the message. */
  readonly subject?: string;

  constructor(facts: { code: string; message: string; hint: string; subject?: string; cause?: unknown }) {
    super(facts.message, { cause: facts.cause });
    this.code = facts.code;
    this.hint = facts.hint;
    this.subject = facts.subject;
  }
}

export function misuse(message: string, hint: string): UserError {
  return new UserError({ code: "usage", message, hint });
}

/** A mistake at a place in a file that a person wrote. */
export interface Problem {
  file: string;
  line: number;
  message: string;
  fix: string;
}

const MOST_SHOWN = 10;

export class FileError extends UserError {
  readonly problems: Problem[];

  constructor(code: string, problems: Problem[]) {
    const shown = problems.slice(0, MOST_SHOWN);
    const lines = shown.map(({ file, line, message, fix }) =>
      shown.length === 1 ? `${file}:${line}: ${message}` : `${file}:${line}: ${message} ${fix}`,
    );
    const hint = problems.length === 1 ? problems[0]?.fix : undefined;
    super({ code, message: lines.join("\n"), hint: hint ?? `Fix these ${problems.length} errors.` });
    this.problems = problems;
  }
}

/** `ENOENT` and the like, when the error came from the system. */
export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && "syscall" in error ? (error as NodeJS.ErrnoException).code : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
