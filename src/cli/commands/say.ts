import { runIds } from "../../journal/store.ts";
import { misuse } from "../../platform/errors.ts";
import { summarize } from "../../runs/report/summary.ts";
import { readRequestText } from "../../runs/request.ts";
import { sayTo } from "../../runs/say.ts";
import { print, printJson, warn } from "../output.ts";
import { conclude } from "../run/conclude.ts";
import { type DriveOptions, settingsIn } from "../run/options.ts";
import { repoOfRuns } from "../run/repo.ts";
import { inTerminal } from "../run/terminal.ts";

export async function say(options: DriveOptions, operands: string[]): Promise<void> {
  const repo = repoOfRuns(options.dir);
  const [given = "", id] = operands.toReversed();
  if (operands.length === 0) throw misuse("There is no message.", 'Run: agent-patterns say "<text>"');
  if (id === undefined && looksLikeId(given, runIds(repo)))
    throw misuse(
      `${given} looks like a run, and there is no message for it.`,
      `Run: agent-patterns say ${given} "…"`,
    );
  const [text, settings] = [await readRequestText(given, process.stdin), settingsIn(options, repo)];
  const { run, wasInProgress } = await inTerminal(options, (runtime) =>
    sayTo(repo, id, text, settings, runtime, options.trust || options.yolo),
  );
  if (!wasInProgress) return conclude(repo, run, options);

  if (Object.keys(settings).length > 0)
    warn("The run is still in progress, so its budget and permissions cannot be changed.");
  if (options.json) printJson(summarize(run));
  else print(`Run ${run.start.id} will get this message at its next turn.`);
}

/** A slip in an id must not start a paid follow-up. A number alone may well be an answer. */
function looksLikeId(word: string, ids: string[]): boolean {
  if (!/^[0-9a-f-]{4,}$/.test(word)) return false;
  return (/\d/.test(word) && /[a-f]/.test(word)) || ids.some((id) => id.includes(word));
}
