import { openJournal } from "../../journal/journal.ts";
import type { StoredRun } from "../../journal/store.ts";
import { redactDeep } from "../../platform/secrets.ts";
import { commandLine } from "../../platform/shell.ts";
import { attemptJournals } from "../attempts/attempt.ts";

/** A command that a role or the run itself has started. */
export interface LoggedCommand {
  at: string;
  attempt?: number;
  /** The turn, or the entry that a check served. */
  key: string;
  /** A role's name, or `check` or `once`. */
  by: string;
  command: string;
  /** Absent while it runs, and if it was cut short. */
  output?: string;
  exitCode?: number;
}

/** Oldest first. */
export function commandsOfRun({ journal }: StoredRun, env: NodeJS.ProcessEnv): LoggedCommand[] {
  const commands: LoggedCommand[] = [];
  for (const { folder } of [journal, ...attemptJournals(journal, env)]) {
    const [own, open] = [[] as LoggedCommand[], new Map<string, LoggedCommand>()];
    const begin = (id: string, command: LoggedCommand): void => {
      open.set(id, command);
      own.push(command);
    };
    const { redact } = openJournal(folder, env, (event, { state }) => {
      // The attempt's own journal has these.
      if (event.past) return;
      const when = { at: new Date(event.at).toISOString(), attempt: state.start?.attempt };
      if (event.type === "tool-started") {
        const { key, id, action } = event;
        begin(id, { ...when, key, by: state.turns.get(key)?.role ?? key, command: action });
      }
      if (event.type === "tool-finished") Object.assign(open.get(event.id) ?? {}, { output: event.output });
      if (event.type === "intended")
        begin(event.name, { ...when, key: event.name, by: "once", command: commandLine(event.command) });
      if (event.type === "completed")
        Object.assign(open.get(event.name) ?? {}, {
          output: event.stdout + event.stderr,
          exitCode: event.exitCode,
        });
      if (event.type === "verified" && !event.reused)
        for (const { command, output, exitCode } of event.checks)
          own.push({ ...when, key: event.key, by: "check", command, output, exitCode });
    });
    commands.push(...redactDeep(redact, own));
  }
  return commands.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}
