import { join, resolve } from "node:path";
import { findRepo } from "../../git/repo.ts";
import { copilotHome } from "../../hosts/copilot/executable.ts";
import type { Finding } from "../../lint/finding.ts";
import { lint } from "../../lint/lint.ts";
import { realPath } from "../../platform/paths.ts";
import { count, oneLine } from "../../platform/text.ts";
import type { Context } from "../arguments.ts";
import { EXIT } from "../exit-codes.ts";
import { color, print, printJson } from "../output.ts";

interface LintOptions extends Context {
  strict?: boolean;
  quiet?: boolean;
}

export function lintCommand({ dir, json, strict, quiet, passed }: LintOptions, operands: string[]): void {
  const root = findRepo(dir)?.root ?? realPath(dir);
  const paths = [...operands, ...passed].map((path) => resolve(realPath(dir), path));
  const report = lint({ root, paths, personalFolder: join(copilotHome(), "agents") });
  const errors = report.findings.filter(({ severity }) => severity === "error");
  const findings = quiet ? errors : report.findings;
  if ((strict ? report.findings : errors).length > 0) process.exitCode = EXIT.error;
  if (json) return printJson({ ...report, findings });

  if (report.checked === 0) return print("There is no agent file, pattern or MCP config here.");
  const warnings = report.findings.length - errors.length;
  const result =
    report.findings.length > 0
      ? `${count(errors.length, "error")}, ${count(warnings, "warning")}`
      : "no findings";
  print([...findings.map(lineFor), `Checked ${count(report.checked, "file")}: ${result}.`].join("\n"));
}

/** In the form that editors and terminals turn into a link. */
function lineFor({ file, line, severity, rule, message }: Finding): string {
  const paint = severity === "error" ? color.red : color.yellow;
  return `${oneLine(file)}:${line}: ${paint(severity)}: ${oneLine(message)} ${color.dim(`[${rule}]`)}`;
}
