import { BASELINE } from "../../journal/checks-state.ts";
import { tokensOf } from "../../journal/state.ts";
import { findRun, readableRuns } from "../../journal/store.ts";
import { count, oneLine, plain, shorten } from "../../platform/text.ts";
import { repoOfRuns } from "../../runs/repo.ts";
import { type ListedRun, listingOf } from "../../runs/report/listing.ts";
import { summarize } from "../../runs/report/summary.ts";
import type { Context } from "../arguments.ts";
import { concernLine } from "../evidence-lines.ts";
import { listing, prefixed } from "../layout.ts";
import { color, print, printJson, warn } from "../output.ts";
import { outcomeText, statusText } from "../run/report.ts";
import { turnLine } from "../run/turn-line.ts";

export function listRuns({ dir, json, env, since }: Context & { since?: number }): void {
  const repo = repoOfRuns(dir);
  const from = since === undefined ? 0 : Date.now() - since;
  const stored = readableRuns(repo, env, undefined, warn).filter(
    ({ journal, status }) => status === "running" || journal.state.lastAt >= from,
  );
  const runs = listingOf(repo, stored);
  if (json) return printJson({ runs });
  if (runs.length === 0)
    return print(
      since
        ? "No runs in that time."
        : 'No runs yet. Start one with `agent-patterns run <pattern> "<request>"`.',
    );
  if (since) return print(runs.map(digest).join("\n\n"));
  print(
    listing(
      runs.map(({ id, status, pattern, turns, title }) => [
        id,
        statusText(status),
        pattern,
        count(turns, "turn"),
        shorten(title, 60),
      ]),
    ),
  );
}

function digest({
  id,
  status,
  pattern,
  title,
  reason,
  concerns,
  branch,
  draft,
  usage,
  parent,
  next,
}: ListedRun): string {
  const cached = usage.cachedTokens ?? 0;
  const lines = [
    reason && shorten(oneLine(reason), 300),
    ...concerns.map(concernLine),
    parent && `Continues: ${parent}`,
    branch && `Branch: ${oneLine(branch)}`,
    draft && `Draft: ${draft.id}, ${draft.state}${draft.url ? `, ${oneLine(draft.url)}` : ""}`,
    `Tokens: ${(tokensOf(usage) - cached).toLocaleString("en")}, and ${cached.toLocaleString("en")} cached`,
    next && `Next: ${color.bold(next)}`,
  ];
  return `${id}  ${statusText(status)}  ${pattern}  ${title}\n${prefixed("  ", lines.filter(Boolean).join("\n"))}`;
}

/** Replays the run from its journal. */
export function showRun({ dir, json, env }: Context, [id = ""]: string[]): void {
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
