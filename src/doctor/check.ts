import { systemCode, UserError } from "../platform/errors.ts";

export interface Verdict {
  status: "ok" | "warning" | "error" | "skipped";
  message: string;
  /** For every warning and error. */
  fix?: string;
}

export interface Diagnosis extends Verdict {
  /** Stable, for scripts. */
  name: string;
}

export const ok = (message: string): Verdict => ({ status: "ok", message });
export const warning = (message: string, fix: string): Verdict => ({ status: "warning", message, fix });
export const error = (message: string, fix: string): Verdict => ({ status: "error", message, fix });
export const skipped = (message: string): Verdict => ({ status: "skipped", message });

/** Runs a check. What would make another command refuse to start is its verdict. */
export async function examine(name: string, judge: () => Verdict | Promise<Verdict>): Promise<Diagnosis> {
  try {
    return { name, ...(await judge()) };
  } catch (cause) {
    if (cause instanceof UserError) return { name, ...error(cause.message, cause.hint) };
    if (systemCode(cause)) return { name, ...error(String(cause), "Check the path and its permissions.") };
    throw cause;
  }
}

export function hasError(checks: readonly Verdict[]): boolean {
  return checks.some(({ status }) => status === "error");
}
