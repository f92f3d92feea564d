import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { evidenceView, failingTests } from "../../checks/report.ts";
import { type CheckResult, type Evidence, failsUnexplained, hasNames } from "../../checks/results.ts";
import { failingPart } from "../../platform/excerpt.ts";
import type { Command } from "../../platform/execute.ts";
import { makePrivateFolder } from "../../platform/files.ts";
import { commandLine } from "../../platform/shell.ts";
import { fill, type Language } from "../../platform/templates.ts";
import { abridge, asText, hash, oneLine, stripControls } from "../../platform/text.ts";
import type { AskStep } from "../../teams/patterns/pattern.ts";
import type { Answer, CommandResult } from "../journal/events.ts";
import type { Run } from "../run.ts";
import { findVeto } from "../turns/reply.ts";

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
  const kind = step.judges && passes === false ? "findings" : "reply";
  return { from: key, text: data === "{}" ? text : `${text}\n\n${data}`, kind, veto: findVeto(answer) };
}

/** A role gets the output of what fails. Of what passes it gets only a bare summary, where no test has a name. */
export function noteOfChecks(entry: string, checks: readonly CheckResult[], evidence?: Evidence): Note[] {
  return checks.map((check, index) => {
    const tests = failingTests([check], evidence).map(({ name, output }) => `✗ ${name}\n${output}`);
    const isSummary = !hasNames(check) && check.output.length <= SUMMARY;
    const log = failsUnexplained(check) || isSummary ? [check.output] : [];
    const text = transcript(check.command, [...tests, ...log].join("\n\n"), check.exitCode);
    return { from: `${entry} verify ${index + 1}`, text, kind: "log", check: check.command };
  });
}

/** For reviewers, who are not asked for a verdict. */
export function noteOfEvidence(entry: string, evidence: Evidence, language: Language): Note {
  const blockers = evidence.blockers.map(({ message }) => `- ${message}\n`).join("");
  const text = blockers + fill(`${language}/evidence.md`, evidenceView(evidence, String));
  return { from: `${entry} evidence`, text };
}

export function noteOfCommand(key: string, command: Command, result: CommandResult): Note {
  const { stdout, stderr, exitCode } = result;
  return { from: key, text: transcript(commandLine(command), stdout + stderr, exitCode), kind: "log" };
}

function transcript(command: string, output: string, exitCode: number): string {
  return [`$ ${command}`, stripControls(output).trimEnd(), `[exit ${exitCode}]`].filter(Boolean).join("\n");
}

const MAX_PER_NOTE = 16_000;
const MAX_IN_ALL = 64_000;

/** Where roles can read what was cut from their prompts. It is not in the repo, whose path would invite edits there. */
export function materialFolder({ folder }: Run["guard"]): string {
  return makePrivateFolder(join(folder, "material"));
}

/** Notes as a prompt shows them: the team's replies, and apart from them the material. The newest get their room first. */
export function noteViews(run: Run, notes: Note[]): Record<"replies" | "material", { veto: unknown }[]> {
  const { turns, approved } = run.state;
  const approvedEntries = new Set([...approved].flatMap((key) => turns.get(key)?.entry ?? []));
  // An earlier result of a check is about files that have changed since.
  const latest = new Map(notes.map((note) => [note.check, note]));
  const current = notes.filter((note) => note.check === undefined || latest.get(note.check) === note);
  let room = MAX_IN_ALL;
  const views = current.reverse().map(({ from, text, veto, kind }) => {
    const most = Math.min(MAX_PER_NOTE, room);
    const shown =
      most < 200 && text.length > most ? "" : (kind === "log" ? failingPart : abridge)(text, most);
    room -= shown.length;
    return {
      from: asLabel(from),
      text: asText(shown),
      whole: shown !== text && storeMaterial(run, text),
      isReply: kind === "reply" || kind === "findings",
      isFindings: kind === "findings",
      isApproved: approvedEntries.has(turns.get(from)?.entry ?? ""),
      veto: veto ? asText(veto) : false,
    };
  });
  const replies = views.reverse().filter(({ isReply }) => isReply);
  return { replies, material: views.filter(({ isReply }) => !isReply) };
}

export function storeMaterial({ guard }: Run, text: string): string {
  const path = join(materialFolder(guard), `${hash(text).slice(0, 12)}.md`);
  writeFileSync(path, text);
  return path;
}

export function asLabel(text: string): string {
  return oneLine(text).replace(/["<>]/g, "_");
}
