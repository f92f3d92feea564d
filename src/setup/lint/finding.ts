import { FileError } from "../../platform/errors.ts";

/** An error is a file that will not load. Whatever loads is a warning at most. */
type ErrorRule = `invalid-${"agent" | "pattern" | "config" | "mcp"}`;
type AgentRule = "long-body" | "ignored-key" | "dropped-tool" | "dangling-agent" | "lead-can-edit";
export type Rule =
  ErrorRule | AgentRule | "duplicate-name" | "shadowed-name" | "mcp-dialect" | "shadowed-mcp";

export interface Finding {
  file: string;
  line: number;
  severity: "error" | "warning";
  rule: Rule;
  message: string;
}

export function finding(rule: Rule, file: string, line: number, message: string): Finding {
  return { file, line, severity: rule.startsWith("invalid-") ? "error" : "warning", rule, message };
}

/** What `load` returns, or else its refusal as findings. */
export function attempt<Value>(rule: Rule, load: () => Value): { value?: Value; findings: Finding[] } {
  try {
    return { value: load(), findings: [] };
  } catch (error) {
    if (!(error instanceof FileError)) throw error;
    const findings = error.problems.map((at) => finding(rule, at.file, at.line, `${at.message} ${at.fix}`));
    return { findings };
  }
}

/** Gives a path as findings show it. */
export type Show = (path: string) => string;
