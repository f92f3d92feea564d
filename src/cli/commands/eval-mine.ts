import { resolve } from "node:path";
import { failureText, UNFIT, type Unfit } from "../../eval/judge.ts";
import { mineHistory } from "../../eval/mine.ts";
import { type EvalSetup, openEvalSetup } from "../../eval/setup.ts";
import { parseTasks } from "../../eval/tasks.ts";
import { openRepo } from "../../git/repo.ts";
import { UserError } from "../../platform/errors.ts";
import { readText, writeText } from "../../platform/files.ts";
import { CONFIG_FILE } from "../../platform/places.ts";
import { quote } from "../../platform/shell.ts";
import { count, lineEndOf, plain } from "../../platform/text.ts";
import { DEFAULT_SETTINGS } from "../../runs/request.ts";
import { requireTrust } from "../../runs/trust.ts";
import type { Context } from "../arguments.ts";
import { EXIT } from "../exit-codes.ts";
import { print, printJson } from "../output.ts";
import { inTerminal } from "../run/terminal.ts";
import { table } from "../table.ts";

interface MineOptions extends Context {
  out: string;
  limit: number;
  trust?: boolean;
}

interface Harvest {
  tasks: number;
  added: number;
  passedOver: Partial<Record<Unfit["reason"], number>>;
  /** It stopped because today's checks no longer fit the history. */
  gaveUp: boolean;
}

const MOST_BROKEN_IN_A_ROW = 20;

/** `eval mine`. Each task is written as it is found, and the lines that were there stay as they are. */
export async function evalMine(options: MineOptions): Promise<void> {
  const repo = openRepo(options.dir);
  const harvest = await inTerminal(options, async (runtime) => {
    const setup = openEvalSetup(repo, DEFAULT_SETTINGS, runtime);
    return gather(setup, options).catch((error: unknown) => {
      if (!runtime.ui.signal.aborted) throw error;
      const hint = `The tasks so far are in ${options.out}. The same command adds to them.`;
      throw new UserError({ code: "interrupted", message: "Mining was interrupted.", hint });
    });
  });
  if (options.json) printJson({ file: options.out, ...harvest });
  else print(plain(harvestText(harvest, options.out)));
  if (harvest.tasks === 0) process.exitCode = EXIT.error;
}

async function gather(setup: EvalSetup, { dir, out, limit, trust = false }: MineOptions): Promise<Harvest> {
  const { repo, ui } = setup;
  const path = resolve(dir, out);
  let text = readText(path, out) ?? "";
  const known = parseTasks(repo.root, out, text);
  await requireTrust(repo, setup.resolved.supplied, trust, setup);
  writeText(path, text);

  const harvest: Harvest = { tasks: known.length, added: 0, passedOver: {}, gaveUp: false };
  if (harvest.tasks >= limit) return harvest;
  ui.note(`Looking for up to ${count(limit, "task")}, judged by: ${setup.checks.verify.join(", ")}`);
  let broken = 0;
  for await (const mined of mineHistory(setup, new Set(known.map(({ commit }) => commit)))) {
    if ("task" in mined) {
      const end = lineEndOf(text);
      text += (text === "" || text.endsWith("\n") ? "" : end) + JSON.stringify(mined.task) + end;
      writeText(path, text);
      broken = 0;
      harvest.added++;
      ui.note(`${mined.id}  task ${++harvest.tasks}`);
      if (harvest.tasks >= limit) break;
      continue;
    }
    const { reason, failure } = mined.unfit;
    const earlier = harvest.passedOver[reason] ?? 0;
    harvest.passedOver[reason] = earlier + 1;
    if (!mined.wasTried) continue;
    ui.note(`${mined.id}  skipped: ${UNFIT[reason]}`);
    if (failure && earlier === 0) ui.note(failureText(failure).replace(/^/gm, "    "));
    broken = failure ? broken + 1 : 0;
    harvest.gaveUp = broken >= MOST_BROKEN_IN_A_ROW;
    if (harvest.gaveUp) break;
  }
  return harvest;
}

function harvestText({ tasks, added, passedOver, gaveUp }: Harvest, out: string): string {
  const reasons = Object.entries(UNFIT).flatMap(([reason, words]) => {
    const amount = passedOver[reason as Unfit["reason"]];
    return amount ? [[`  ${count(amount, "commit")}`, words]] : [];
  });
  const isBroken = passedOver["cannot-run"] || passedOver["fails-on-commit"];
  return [
    tasks === 0 ? "No commit can be used as a task." : `${out} has ${count(tasks, "task")}, ${added} new.`,
    reasons.length > 0 && `Passed over:\n${table(reasons)}`,
    gaveUp && `The checks failed for ${MOST_BROKEN_IN_A_ROW} commits in a row, so no older one was tried.`,
    isBroken &&
      `If the checks need installed packages or ignored files, set \`setup\` or \`copy\` in ${CONFIG_FILE}.`,
    tasks === 0 && !isBroken && `\`tests\` in ${CONFIG_FILE} says which files are tests.`,
    tasks > 0 &&
      `Read each request, and add any name that its tests rely on. Then:\n  agent-patterns eval run ${quote(out)} --patterns copilot,solo --yolo`,
  ]
    .filter(Boolean)
    .join("\n");
}
