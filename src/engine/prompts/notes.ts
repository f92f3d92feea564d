import { failingTests } from "../../evidence/failures.ts";
import { type CheckResult, type Evidence, failsUnexplained, hasNames } from "../../evidence/results.ts";
import { evidenceView } from "../../evidence/view.ts";
import type { Answer, CommandResult } from "../../journal/events.ts";
import type { Command } from "../../platform/execute.ts";
import { commandLine } from "../../platform/shell.ts";
import { fill, type Language } from "../../platform/templates.ts";
import { plain } from "../../platform/text.ts";
import { vetoText } from "../turns/vetoes.ts";

/** Something that happened, as later roles are shown it. */
export interface Note {
  from: string;
  text: string;
  /** If it must be cut, its failures are kept. */
  isLog?: boolean;
  /** Given outside the material, because it is the engine that speaks. */
  veto?: { said: string; reasons: string };
}

export function noteOfTurn(key: string, { text, choice, said, scores, tasks, vetoes }: Answer): Note {
  const data = JSON.stringify({ choice, scores, tasks });
  return {
    from: key,
    text: data === "{}" ? text : `${text}\n\n${data}`,
    veto: said === undefined ? undefined : { said, reasons: vetoText(vetoes) },
  };
}

/** Where tests have names, a role gets the output of those that fail, and none of the rest. */
export function noteOfChecks(entry: string, checks: readonly CheckResult[], evidence?: Evidence): Note[] {
  return checks.map((check, index) => {
    const tests = failingTests([check], evidence).map(({ name, output }) => `✗ ${name}\n${output}`);
    const log = hasNames(check) && !failsUnexplained(check) ? [] : [plain(check.output)];
    return {
      from: `${entry} verify ${index + 1}`,
      text: transcript(check.command, [...tests, ...log].join("\n\n"), check.exitCode),
      isLog: true,
    };
  });
}

/** For reviewers, who are not asked for a verdict. */
export function noteOfEvidence(entry: string, evidence: Evidence, language: Language): Note {
  const blockers = evidence.blockers.map(({ message }) => `- ${message}\n`).join("");
  return {
    from: `${entry} evidence`,
    text:
      blockers +
      fill(
        `${language}/evidence.md`,
        evidenceView(evidence, (text) => text),
      ),
  };
}

export function noteOfCommand(
  key: string,
  command: Command,
  { stdout, stderr, exitCode }: CommandResult,
): Note {
  return { from: key, text: transcript(commandLine(command), stdout + stderr, exitCode), isLog: true };
}

function transcript(command: string, output: string, exitCode: number): string {
  return `$ ${command}\n${output.trimEnd()}\n[exit ${exitCode}]`;
}
