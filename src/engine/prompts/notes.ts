import { failingTests } from "../../checks/failures.ts";
import { type CheckResult, type Evidence, failsUnexplained, hasNames } from "../../checks/results.ts";
import { evidenceView } from "../../checks/view.ts";
import type { Answer, CommandResult } from "../../journal/events.ts";
import type { AskStep } from "../../patterns/pattern.ts";
import type { Command } from "../../platform/execute.ts";
import { commandLine } from "../../platform/shell.ts";
import { fill, type Language } from "../../platform/templates.ts";
import { plain } from "../../platform/text.ts";
import { vetoOf } from "../turns/vetoes.ts";

const SUMMARY = 200;

/** Something that happened, as later roles are shown it. */
export interface Note {
  from: string;
  text: string;
  /**
   * A `reply` is a teammate's, and `findings` are those of a judge who did not pass the work. A `log` keeps its
   * failures if it must be cut. A log and a note of no kind are material, which gives no instruction.
   */
  kind?: "reply" | "findings" | "log";
  /** The check whose result this is. */
  check?: string;
  /** Why code refused the pass that this reply gives. */
  veto?: string;
}

/** The reply as the role gave it. A veto stands beside it, and changes none of its words. */
export function noteOfTurn(key: string, step: AskStep, answer: Answer): Note {
  const { text, choice, said, scores, tasks, passes } = answer;
  const data = JSON.stringify({ choice: said ?? choice, scores, tasks });
  return {
    from: key,
    text: data === "{}" ? text : `${text}\n\n${data}`,
    kind: step.judges && passes === false ? "findings" : "reply",
    veto: vetoOf(answer),
  };
}

/** A role gets the output of what fails. Of what passes it gets only a bare summary, where no test has a name. */
export function noteOfChecks(entry: string, checks: readonly CheckResult[], evidence?: Evidence): Note[] {
  return checks.map((check, index) => {
    const tests = failingTests([check], evidence).map(({ name, output }) => `✗ ${name}\n${output}`);
    const isSummary = !hasNames(check) && check.output.length <= SUMMARY;
    const log = failsUnexplained(check) || isSummary ? [check.output] : [];
    return {
      from: `${entry} verify ${index + 1}`,
      text: transcript(check.command, [...tests, ...log].join("\n\n"), check.exitCode),
      kind: "log",
      check: check.command,
    };
  });
}

/** An earlier result of a check is about files that have changed since. */
export function withLatestChecks(notes: readonly Note[]): Note[] {
  const latest = new Map(notes.map((note) => [note.check, note]));
  return notes.filter((note) => note.check === undefined || latest.get(note.check) === note);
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
  return { from: key, text: transcript(commandLine(command), stdout + stderr, exitCode), kind: "log" };
}

function transcript(command: string, output: string, exitCode: number): string {
  return [`$ ${command}`, plain(output).trimEnd(), `[exit ${exitCode}]`].filter(Boolean).join("\n");
}
