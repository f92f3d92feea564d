import { createHash } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { RunStart } from "../journal/events.ts";
import type { Journal } from "../journal/journal.ts";
import type { TurnState } from "../journal/state.ts";
import { replyView } from "../patterns/reply-view.ts";
import { makePrivateFolder } from "../platform/files.ts";
import { commandLine } from "../platform/shell.ts";
import { fill } from "../platform/templates.ts";
import { abridge, oneLine } from "../platform/text.ts";
import type { Note } from "./notes.ts";
import type { TurnRequest } from "./turn-request.ts";

const MOST_PER_NOTE = 16_000;
const MOST_IN_ALL = 64_000;

/** What only the moment of asking can tell. */
export interface Circumstances {
  /** For a judge. Empty means that nothing has changed. */
  diff?: string;
  /** For a router. */
  hint?: string;
  /** The turn's earlier attempt. */
  earlier?: TurnState;
}

/** Where roles can read what was cut from their prompts. */
export function materialFolder(journal: Journal): string {
  return makePrivateFolder(join(journal.folder, "material"));
}

/** The prompt for one turn. It opens with our words, because Copilot runs one that starts with a slash as a command. */
export function turnPrompt(
  journal: Journal,
  start: RunStart,
  request: TurnRequest,
  { diff, hint, earlier }: Circumstances,
): string {
  const { place, role, step, task, outcome } = request;
  const notes = [...request.notes, ...(diff ? [{ from: "git diff", text: diff }] : [])];
  return fill(`${start.language}/turn.md`, {
    step: place.step,
    round: place.round,
    request: asText(start.request),
    task: task ? { id: asLabel(task.id), text: asText(task.task) } : false,
    notes: bounded(journal, notes),
    unchanged: diff === "",
    hint: hint ?? false,
    outcome: outcome ? { status: outcome.status, reason: outcome.reason ?? false } : false,
    earlier: earlier ? earlierView(journal, earlier) : false,
    reply: step ? replyView(step, role) : false,
  });
}

export function repairPrompt(start: RunStart, { step, role }: TurnRequest, fault: string): string {
  return fill(`${start.language}/repair.md`, { fault, reply: step ? replyView(step, role) : false });
}

/** The newest notes get their room first. */
function bounded(journal: Journal, notes: readonly Note[]): object[] {
  let room = MOST_IN_ALL;
  const views = notes.toReversed().map(({ from, text, veto }) => {
    const most = Math.min(MOST_PER_NOTE, room);
    const shown = most < 200 && text.length > most ? "" : abridge(text, most);
    room -= shown.length;
    return {
      from: asLabel(from),
      text: asText(shown),
      whole: shown !== text && store(journal, text),
      veto: veto ?? false,
    };
  });
  return views.reverse();
}

function store(journal: Journal, text: string): string {
  const path = join(
    materialFolder(journal),
    `${createHash("sha256").update(text).digest("hex").slice(0, 12)}.md`,
  );
  if (!existsSync(path)) writeFileSync(path, text);
  return path;
}

function earlierView(journal: Journal, { actions, blocked, told }: TurnState): object {
  const effects = [...journal.state.effects.values()].flatMap(({ name, command, result, confirmed }) => {
    if (!result) return [];
    const output = asText(abridge(result.stdout + result.stderr, 1000).trim());
    return [
      {
        name: asLabel(name),
        command: asText(commandLine(command)),
        exitCode: result.exitCode,
        output,
        confirmed: confirmed ?? false,
      },
    ];
  });
  return {
    blocked: blocked !== undefined,
    told: told === undefined ? false : asText(told),
    actions: [...actions.values()].map(({ action, output }) => ({
      action: asText(action),
      finished: output !== undefined,
      output: asText(output ?? ""),
    })),
    effects,
  };
}

/** Text that cannot close the tag that marks it. */
function asText(text: string): string {
  return text.replace(/<(?=\s*\/?\s*(?:material|request|task|answer)\b)/gi, "&lt;");
}

function asLabel(text: string): string {
  return oneLine(text).replace(/["<>]/g, "_");
}
