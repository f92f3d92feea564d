import type { TrialRecord } from "../checks/trials/log.ts";
import { isWhole, type Purpose } from "../checks/trials/trial.ts";
import { oneLine, stripControls } from "../platform/text.ts";
import type { CommitRange } from "../runs/check.ts";
import { type Activity, activityLine, isLive, LiveLines } from "./live-lines.ts";
import { color } from "./output.ts";
import { trialLines } from "./views/runs.ts";

/** Shows `check` on stderr: what it compares, the command in hand, and each result. */
export class CheckProgress {
  #active?: Activity;
  readonly #lines = new LiveLines(() => this.#active && [activityLine(this.#active)]);

  constructor(
    private redact: (text: string) => string,
    private isVerbose = false,
  ) {}

  begin({ base, target, isStaged, isWorkTree }: CommitRange, name?: string): void {
    const change = oneLine(name || (isStaged ? "what is staged" : "your working tree"));
    const merged = target && !isWorkTree && `, merged into ${oneLine(target.name)},`;
    const against = ((merged && target.commit) || base)?.slice(0, 12) ?? "no files";
    this.#lines.print(`Comparing ${change}${merged || ""} with ${against}`);
  }

  onCommand(purpose: Purpose, command: string): void {
    const doing = oneLine(this.redact(command));
    this.#active = { name: color.bold(labelOf(purpose)), since: Date.now(), doing };
    if (!isLive) this.#lines.print(color.dim(`· ${labelOf(purpose)}: ${doing}`));
  }

  onResult({ purpose, checks, isCached }: TrialRecord): void {
    this.#active = undefined;
    const outputs = this.isVerbose ? checks.flatMap(({ output }) => stripControls(output).trim() || []) : [];
    const probe = !isWhole({ purpose });
    for (const line of [...outputs, ...trialLines(labelOf(purpose), { checks, probe, isCached })])
      this.#lines.print(this.redact(line));
  }

  end(): void {
    this.#lines.end();
  }
}

function labelOf(purpose: Purpose): string {
  return purpose === "candidate" ? "change" : purpose;
}
