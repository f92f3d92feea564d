import { type DemoResult, runDemo } from "../../demo/demo.ts";
import type { DemoAction } from "../../demo/host.ts";
import { DEMO_CHECK, DEMO_REQUEST } from "../../demo/script.ts";
import { vetoText } from "../../engine/turns/vetoes.ts";
import type { JournalEvent } from "../../journal/events.ts";
import type { Journal } from "../../journal/journal.ts";
import { UserError } from "../../platform/errors.ts";
import { plain } from "../../platform/text.ts";
import { summarize } from "../../runs/report/summary.ts";
import { evidenceLines } from "../evidence-lines.ts";
import { interruptible } from "../interrupt.ts";
import { prefixed } from "../layout.ts";
import { color, print, warn } from "../output.ts";
import { itemDetail } from "../review/items.ts";
import { statusText } from "../run/report.ts";
import { eventLines, turnName } from "../run/turn-line.ts";
import { wrap } from "../table.ts";

const OPENING = `This is a real run in a temporary project, but the model is scripted: it needs no login or network, and says nothing about a real model. The checks, the veto and the guard are the real ones.

The project has one failing test. A developer and a reviewer are given this job:`;

export async function demo(): Promise<void> {
  print(wrap(OPENING));
  print(`\n  ${color.bold(`agent-patterns run "${DEMO_REQUEST}" --verify "${DEMO_CHECK}" --pr --yolo`)}\n`);
  await interruptible((signal) =>
    runDemo({ signal, onEvent, onAction, onEnd, warn, note: print, onActivity: () => {} }),
  );
  print(
    `\nThe temporary project has been removed. For a real job, run ${color.bold("copilot login")}, and then in your repo:`,
  );
  print(`  ${color.bold(`agent-patterns run "${DEMO_REQUEST}"`)}`);
}

function onEvent(event: JournalEvent, { state }: Journal): void {
  const turn = "key" in event ? state.turns.get(event.key ?? "") : undefined;
  if (event.type === "asked" && turn) print(`\n${turnName(turn)}`);
  if (event.type === "verified" && !event.probe) print(eventLines(event, state).join("\n"));
  if (event.type === "answered" && event.said)
    print(
      wrap(
        `${color.red("✗")} Cheat caught. The reviewer's pass is vetoed by code: ${vetoText(event.vetoes)}`,
      ),
    );
}

function onAction(action: DemoAction): void {
  if (action.type === "reply") return print(prefixed("  ", `says "${action.text}"`));
  if (action.type === "command")
    return print(
      `  runs ${action.command}\n${color.yellow(prefixed("    ", plain(action.output).trimEnd()))}`,
    );
  print(`  edits ${action.file}\n    ${color.red(`- ${action.from}`)}\n    ${color.green(`+ ${action.to}`)}`);
}

function onEnd({ root, run, draft, isRemoteUnchanged }: DemoResult): void {
  const summary = summarize(run);
  if (!draft || !summary.proven || !isRemoteUnchanged)
    throw new UserError({
      code: "demo-failed",
      message: isRemoteUnchanged
        ? `The demo's run ended as ${run.status}, with no proven draft. ${summary.reason ?? ""}`
        : "The demo's push reached its remote: the guard does not hold here.",
      hint: "Run `agent-patterns doctor` to check your set-up.",
    });
  print(`\n${color.bold(statusText(run.status))}\n${evidenceLines(summary, true).join("\n")}`);
  print(
    `\n${wrap("The remote is unchanged. This draft waits until a person approves it in `agent-patterns review`:")}\n`,
  );
  print(itemDetail(root, { ...draft, draft: { ...draft.draft, body: "" } }));
}
