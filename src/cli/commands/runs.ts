import { BASELINE } from "../../journal/checks-state.ts";
import { findRun } from "../../journal/store.ts";
import { oneLine, plain } from "../../platform/text.ts";
import { listingOf } from "../../runs/report/listing.ts";
import { commandsOfRun } from "../../runs/report/log.ts";
import { summarize } from "../../runs/report/summary.ts";
import type { Context } from "../arguments.ts";
import { color, print, printJson, warn } from "../output.ts";
import { morningReport } from "../run/morning.ts";
import { repoOfRuns } from "../run/repo.ts";
import { outcomeText } from "../run/report.ts";
import { turnLine } from "../run/turn-line.ts";

export function listRuns({ dir, json, env, since, all }: Context & { since?: number; all?: boolean }): void {
  const runs = listingOf(repoOfRuns(dir), env, warn, since === undefined ? 0 : Date.now() - since);
  if (json) return printJson({ runs });
  if (runs.length > 0) return print(morningReport(runs, Boolean(all || since)));
  print(since ? "No runs in that time." : 'No runs yet. Start one with `agent-patterns run "<request>"`.');
}

export function runsLog({ dir, json, env }: Context, [id]: string[]): void {
  const run = findRun(repoOfRuns(dir), id, env);
  const commands = commandsOfRun(run, env);
  if (json) return printJson({ id: run.start.id, commands });
  if (commands.length === 0) return print("No command has run.");
  let above = "";
  for (const { attempt, by, key, command, output, exitCode } of commands) {
    const heading = `${attempt ? `[${attempt}] ` : ""}${color.bold(oneLine(by))} ${color.dim(oneLine(key))}`;
    if (heading !== above) print(above ? `\n${heading}` : heading);
    above = heading;
    const result = [plain(output ?? "(it has not finished)").trim(), exitCode && `exit ${exitCode}`].filter(
      Boolean,
    );
    print(`  $ ${plain(command).trimEnd().replaceAll("\n", "\n  > ")}`);
    if (result.length > 0) print(result.join("\n").replace(/^(?=.)/gm, "    "));
  }
}

/** Replays the run from its journal. */
export function showRun({ dir, json, env }: Context, [id]: string[]): void {
  const run = findRun(repoOfRuns(dir), id, env);
  const summary = summarize(run);
  if (json) return printJson(summary);

  const indented = (text: string): string =>
    `${plain(text)
      .trimEnd()
      .replace(/^(?=.)/gm, "    ")}\n`;
  const show = (text: string): void => print(run.journal.redact(text));
  const { turns, checks, messages } = run.journal.state;
  const showChecks = (key: string, label: string): void => {
    for (const { command, exitCode } of checks.byKey.get(key) ?? [])
      show(`${exitCode === 0 ? color.green("✓") : color.red("✗")} ${label} ${oneLine(command)}`);
  };
  show(`${color.bold(summary.pattern)}, run ${summary.id}\n${indented(summary.request)}`);
  for (const { text } of messages) show(`You said:\n${indented(text)}`);
  showChecks(BASELINE, "baseline");
  for (const turn of turns.values()) {
    showChecks(turn.entry, "verify");
    show(`${turnLine(turn)}\n${indented(turn.answer?.text ?? turn.blocked ?? "")}`);
  }
  print(outcomeText(run, summary));
}
