import { openRepo, type Repo } from "../../git/repo.ts";
import { findRun, readRun, runIds } from "../../journal/store.ts";
import { UserError } from "../../platform/errors.ts";
import { count, oneLine, plain, shorten } from "../../platform/text.ts";
import { type Summary, summarize } from "../../runs/report/summary.ts";
import type { Context } from "../arguments.ts";
import { listing } from "../layout.ts";
import { color, print, printJson, warn } from "../output.ts";
import { outcomeText, statusText } from "../run/report.ts";
import { turnLine } from "../run/turn-line.ts";

type Listed = Pick<Summary, "id" | "pattern" | "status" | "request" | "startedAt" | "usage" | "record"> & {
  turns: number;
};

export function listRuns({ dir, json, env }: Context): void {
  const repo = openRepo(dir);
  const runs = runIds(repo).flatMap((id) => listed(repo, id, env) ?? []);
  if (json) return printJson({ runs });
  if (runs.length === 0)
    return print('No runs yet. Start one with `agent-patterns run <pattern> "<request>"`.');
  print(
    listing(
      runs.map(({ id, status, pattern, turns, request }) => [
        id,
        statusText(status),
        pattern,
        count(turns, "turn"),
        shorten(oneLine(request), 60),
      ]),
    ),
  );
}

/** One unreadable journal must not hide the other runs. */
function listed(repo: Repo, id: string, env: NodeJS.ProcessEnv): Listed | undefined {
  try {
    const run = readRun(repo, id, env);
    if (!run) return undefined;
    const { pattern, status, request, startedAt, usage, record, turns } = summarize(run);
    return { id, pattern, status, request, startedAt, usage, record, turns: turns.length };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    warn(error.message);
    return undefined;
  }
}

/** Replays the run from its journal. */
export function showRun({ dir, json, env }: Context, [id = ""]: string[]): void {
  const run = findRun(openRepo(dir), id, env);
  const summary = summarize(run);
  if (json) return printJson(summary);

  const { redact } = run.journal;
  const indented = (text: string): string =>
    `${plain(text)
      .trimEnd()
      .replace(/^(?=.)/gm, "    ")}\n`;
  const show = (text: string): void => print(redact(text));
  const { turns, checks } = run.journal.state;
  show(`${color.bold(summary.pattern)}, run ${summary.id}\n${indented(summary.request)}`);
  for (const turn of turns.values()) {
    for (const { command, exitCode } of checks.get(turn.entry) ?? [])
      show(`${exitCode === 0 ? color.green("✓") : color.red("✗")} verify ${oneLine(command)}`);
    show(`${turnLine(turn)}\n${indented(turn.answer?.text ?? turn.blocked ?? "")}`);
  }
  print(outcomeText(run, summary));
}
