import type { CheckResult } from "../../evidence/results.ts";
import type { Answer, CommandResult } from "../../journal/events.ts";
import type { Command } from "../../platform/execute.ts";
import { commandLine } from "../../platform/shell.ts";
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

export function noteOfChecks(entry: string, checks: readonly CheckResult[]): Note[] {
  return checks.map(({ command, exitCode, output }, index) => ({
    from: `${entry} verify ${index + 1}`,
    text: transcript(command, output, exitCode),
    isLog: true,
  }));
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
