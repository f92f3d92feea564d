import type { JournalEvent } from "../../journal/events.ts";
import type { RunState } from "../../journal/state.ts";
import { findRun } from "../../journal/store.ts";
import { misuse } from "../../platform/errors.ts";
import { oneLine, shorten } from "../../platform/text.ts";
import { listingOf } from "../../runs/report/listing.ts";
import { watchRuns } from "../../runs/watch.ts";
import type { Context } from "../arguments.ts";
import { Bell } from "../bell.ts";
import { EXIT } from "../exit-codes.ts";
import { interruptible } from "../interrupt.ts";
import { color, note, print, printJson, warn } from "../output.ts";
import { morningReport } from "../run/morning.ts";
import { repoOfRuns } from "../run/repo.ts";
import { reportRun, statusText } from "../run/report.ts";
import { eventLines, turnName } from "../run/turn-line.ts";

export async function runsWatch(
  { dir, json, env, all }: Context & { all?: boolean },
  [given]: string[],
): Promise<void> {
  if (all && given !== undefined) throw misuse("Give an id or --all, not both.", "Leave one out.");
  const repo = repoOfRuns(dir);
  const id = all ? undefined : findRun(repo, given, env).start.id;
  const tell = json ? note : print;
  const bell = new Bell(env);
  const followed = await interruptible((signal) =>
    watchRuns(repo, id, env, {
      signal,
      onEvent(event, { state, redact }, owner) {
        const label = [all && owner.slice(-6), state.start?.attempt && `[${state.start.attempt}]`]
          .filter(Boolean)
          .join(" ");
        for (const line of watchedLines(event, state, redact))
          tell(`${label && `${color.dim(label)} `}${redact(line)}`);
      },
    }).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    }),
  );
  if (!followed) {
    process.exitCode = EXIT.interrupted;
    return note("\nOnly the watching has stopped. To stop a run: agent-patterns runs stop <id>");
  }
  bell.ring();
  if (id) return reportRun(findRun(repo, id, env), json);
  const runs = listingOf(repo, env, warn).filter((run) => followed.includes(run.id));
  if (json) printJson({ runs });
  else print(runs.length > 0 ? `\n${morningReport(runs, true)}` : "No run is in progress.");
}

function watchedLines(event: JournalEvent, state: RunState, redact: (text: string) => string): string[] {
  const turn = "key" in event ? state.turns.get(event.key ?? "") : undefined;
  if (event.type === "queued") return [color.dim(`${statusText("queued")} for one of ${event.jobs} places`)];
  if (event.type === "stopped") return [statusText(event.status)];
  if (event.type === "asked" && turn) return [`… ${turnName(turn)}`];
  if (event.type === "tool-started")
    return [`  ${turn?.role}: ${shorten(oneLine(redact(event.action)), 200)}`];
  return eventLines(event, state);
}
