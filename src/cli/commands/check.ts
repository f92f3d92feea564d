import { configLine } from "../../checks/detect/detect.ts";
import { flagsToAccept } from "../../checks/findings.ts";
import { type CheckOutcome, checkMarkdown } from "../../checks/markdown.ts";
import { fromRoot } from "../../checks/project-folder.ts";
import { DEFAULT_TURN_TIMEOUT_MS } from "../../engine/budget.ts";
import { openRepo } from "../../git/repo.ts";
import { CONFIG_FILE } from "../../platform/places.ts";
import { redactor } from "../../platform/secrets.ts";
import { count, oneLine, plain } from "../../platform/text.ts";
import { checkChange } from "../../runs/check.ts";
import { findRange } from "../../runs/range.ts";
import { requireTrust } from "../../runs/trust.ts";
import type { Context } from "../arguments.ts";
import { Bell } from "../bell.ts";
import { evidenceLines } from "../evidence-lines.ts";
import { EXIT } from "../exit-codes.ts";
import { interruptible } from "../interrupt.ts";
import { color, note, print, printJson } from "../output.ts";
import { canAsk } from "../prompt.ts";
import { askAtTerminal } from "../run/questions.ts";

interface CheckOptions extends Context {
  base?: string;
  onPr?: string;
  verify?: string[];
  setup?: string[];
  timeout?: number;
  strict?: boolean;
  prove?: boolean;
  allowFailing?: boolean;
  allowTestChanges?: boolean;
  trust?: boolean;
  markdown?: boolean;
}

const MOST_SHOWN = 5;

export async function checkCommand(options: CheckOptions, [ref]: string[]): Promise<void> {
  const { dir, env, timeout: timeoutMs = DEFAULT_TURN_TIMEOUT_MS } = options;
  const repo = openRepo(dir);
  const range = await findRange(repo, { ...options, ref });
  const typed = (commands: string[] = []): string[] =>
    commands.map((command) => fromRoot(repo.root, dir, command));
  const bell = new Bell(env);
  const outcome = await interruptible(async (signal) => {
    const ui = { signal, note, ask: canAsk() ? askAtTerminal : undefined };
    if (range.foreign && !options.trust) await requireTrust(repo, [range.foreign], false, { env, ui });

    const request = {
      ...options,
      repo,
      range,
      timeoutMs,
      verify: typed(options.verify),
      setup: typed(options.setup),
    };
    const onCommand = (purpose: string, command: string): void =>
      note(
        color.dim(`· ${purpose === "candidate" ? "change" : purpose}: ${oneLine(redactor(env)(command))}`),
      );
    return checkChange(request, { env, signal, onCommand });
  });
  bell.ring();
  process.exitCode = outcome.status === "passed" ? EXIT.done : EXIT.unresolved;
  if (options.json) printJson(outcome);
  else print(options.markdown ? checkMarkdown(outcome) : terminalText(outcome));
}

function terminalText(outcome: CheckOutcome): string {
  const { status, reasons, failures, files, base, blockers, needs } = outcome;
  const flags = flagsToAccept(blockers);
  const word = status === "passed" ? color.green("passed") : color.red("not passed");
  const shown = status === "passed" ? [] : failures.slice(0, MOST_SHOWN);
  return [
    ...shown.map(
      ({ name, output }) => `${color.red("✗")} ${oneLine(name)}\n${plain(output).replace(/^/gm, "    ")}\n`,
    ),
    `${color.bold(word)}: ${count(files.length, "file")} changed${base ? ` since ${base.slice(0, 12)}` : ""}`,
    ...reasons.map(oneLine),
    ...evidenceLines(outcome, status === "passed"),
    ...(flags.length > 0 ? [`To accept this, add ${flags.join(" ")}.`] : []),
    ...(needs
      ? [
          `The old code passes only with ignored files of yours. Commit \`${oneLine(
            configLine(
              "copy",
              needs.map((path) => path.replace(/\/$/, "/**")),
            ),
          )}\` in ${CONFIG_FILE}, or make them with --setup.`,
        ]
      : []),
  ].join("\n");
}
