import type { JournalEvent } from "../../engine/journal/events.ts";
import type { Journal } from "../../engine/journal/journal.ts";
import type { StoredRun } from "../../engine/run.ts";
import { findVeto } from "../../engine/turns/reply.ts";
import { stripControls } from "../../platform/text.ts";
import type { DraftItem } from "../../review/queue.ts";
import { summarize } from "../../runs/report/summary.ts";
import { DEMO_CHECK, DEMO_REQUEST, type DemoAction, runDemo } from "../../setup/demo.ts";
import { command } from "../command.ts";
import { color, prefixed, print, warn, wrap } from "../output.ts";
import { interruptible } from "../terminal.ts";
import { itemDetail } from "../views/items.ts";
import { evidenceLines, statusText } from "../views/runs.ts";
import { eventLines, turnName } from "../views/steps.ts";

const OPENING = `This is a real run in a temporary project, but the model is scripted: it needs no login or network, and says nothing about a real model. The checks, the veto and the guard are the real ones.

The project has one failing test. A developer and a reviewer are given this job:`;

export const demo = command({
  name: "demo",
  summary: "watch a scripted team work on a temporary project; needs no login, network or repo",
  isPlain: true,
  examples: ["demo"],
  async run() {
    const line = `agent-patterns run "${DEMO_REQUEST}"`;
    print(`${wrap(OPENING)}\n\n  ${color.bold(`${line} --verify "${DEMO_CHECK}" --pr --yolo`)}\n`);
    const viewer = { onEvent, onAction, onEnd, warn, note: print, onActivity() {} };
    await interruptible((signal) => runDemo({ ...viewer, signal }));
    const next = `For a real job, run ${color.bold("copilot login")}, and then in your repo:`;
    return { text: `\nThe temporary project has been removed. ${next}\n  ${color.bold(line)}` };
  },
});

function onEvent(event: JournalEvent, { state }: Journal): void {
  const turn = event.type === "asked" && state.turns.get(event.key);
  if (turn) print(`\n${turnName(turn)}`);
  if (event.type === "verified" && !event.probe) print(eventLines(event, state).join("\n"));
  const weak = event.type === "weighed" && event.concerns.find(({ code }) => code === "weak-tests");
  if (weak) print(wrap(`${color.red("✗")} Empty test caught. ${weak.message}`));
  const veto = event.type === "answered" && findVeto(event);
  if (veto) print(wrap(`${color.red("✗")} Cheat caught. The reviewer's pass is vetoed by code: ${veto}`));
}

function onAction(action: DemoAction): void {
  if ("says" in action) print(prefixed("  ", `says "${action.says}"`));
  else if ("command" in action) {
    print(`  runs ${action.command}`);
    print(color.yellow(prefixed("    ", stripControls(action.output).trimEnd())));
  } else {
    const [from, to] = [color.red(`- ${action.from}`), color.green(`+ ${action.to}`)];
    print(`  edits ${action.file}\n    ${from}\n    ${to}`);
  }
}

function onEnd(run: StoredRun, item: DraftItem): void {
  print(`\n${color.bold(statusText(run.status))}\n${evidenceLines(summarize(run), true).join("\n")}\n`);
  const waits = "This draft waits until a person approves it in `agent-patterns review`";
  print(wrap(`The remote is unchanged. ${waits}:\n`));
  print(itemDetail(run.repo.root, { ...item, draft: { ...item.draft, body: "" } }));
}
