import { createHash } from "node:crypto";
import { untrackedPaths } from "../git/status.ts";
import type { Checkouts, CleanCheckout } from "../workspace/checkouts.ts";
import type { CheckResult } from "./results.ts";
import type { RecordingRequest } from "./runners/channel.ts";
import { Recording } from "./runners/recording.ts";
import { type Bounds, CommandShell, type ShellLimits } from "./shell.ts";

/** What a run of the checks is for. Any other text says what it tries. */
export type Purpose = "base" | "candidate" | (string & {});

/** One run of some checks, in a checkout of its own. */
export interface CheckTrial {
  tree: string;
  commands: readonly string[];
  purpose: Purpose;
  only?: RecordingRequest["only"];
  coverage?: { watch: string[]; isTest(path: string): boolean };
  /** Tighter than the usual ones. They do not apply to the set-up. */
  bounds?: Required<Bounds>;
  /** Ignored paths of the person's to run them with. */
  extra?: string[];
}

export interface CheckRun {
  purpose: Purpose;
  /** What the results are kept under: the tree, with a suffix unless it is the base or the candidate as a whole. */
  tree?: string;
  checks: CheckResult[];
  /** For the base: the new files that the checks wrote, and that git does not ignore. */
  wrote?: string[];
}

/** Whoever asks for evidence keeps the results, and shows the progress. */
export interface CheckObserver {
  /** The earlier runs under this name, oldest first. It includes those that `onResult` was given. */
  runsOn(tree: string): readonly CheckResult[][];
  onCommand(purpose: Purpose, command: string): void;
  onResult(run: CheckRun): void;
}

// Runners then leave watch mode, write no new snapshots, and start their own server in place of the person's.
const AS_IN_CI = { CI: "true" };

/** Runs checks in clean checkouts. */
export class CheckRunner {
  readonly checkouts: Checkouts;
  readonly observer: CheckObserver;
  readonly #limits: ShellLimits;

  constructor(checkouts: Checkouts, limits: ShellLimits, observer: CheckObserver) {
    this.checkouts = checkouts;
    this.observer = observer;
    this.#limits = limits;
  }

  /** The results that this trial had, or else new ones. */
  async results(trial: CheckTrial): Promise<CheckResult[]> {
    return this.observer.runsOn(nameOf(trial)).at(-1) ?? this.run(trial);
  }

  run(trial: CheckTrial): Promise<CheckResult[]> {
    const { tree, commands, purpose, extra } = trial;
    const work = async ({ root, env, setup }: CleanCheckout): Promise<CheckResult[]> => {
      const place = { root, env: { ...env, ...AS_IN_CI } };
      const shell = new CommandShell(place, this.#limits, (command) =>
        this.observer.onCommand(purpose, command),
      );
      try {
        const failed = await shell.runUntilFailure(setup);
        const checks: CheckResult[] = [];
        for (const command of commands)
          checks.push(
            failed
              ? {
                  command,
                  exitCode: failed.exitCode,
                  output: `The set-up failed: ${failed.command}\n${failed.output}`,
                  setupFailed: true,
                }
              : await runRecorded(shell, place, command, trial),
          );
        const wrote = purpose === "base" ? untrackedPaths(root) : undefined;
        this.observer.onResult({ purpose, tree: extra ? undefined : nameOf(trial), checks, wrote });
        return checks;
      } finally {
        await shell.close();
      }
    };
    return this.checkouts.use(tree, work, { extra });
  }
}

async function runRecorded(
  shell: CommandShell,
  { root, env }: Pick<CleanCheckout, "root" | "env">,
  command: string,
  { only, coverage, bounds }: CheckTrial,
): Promise<CheckResult> {
  const recording = await Recording.start({ root, only, watch: coverage?.watch ?? [] }, env);
  try {
    const result = await shell.run(command, {
      ...bounds,
      env: recording.env,
      onStdout: (chunk) => recording.takeStdout(chunk),
    });
    return {
      ...result,
      report: recording.report(),
      coverage: coverage && recording.coverage(coverage.isTest),
    };
  } finally {
    recording.close();
  }
}

/** The purpose is part of it, so that a repeat is never answered by the first try. */
function nameOf({ tree, commands, purpose, only }: CheckTrial): string {
  if (purpose === "base" || purpose === "candidate") return tree;
  return `${tree}/${createHash("sha256")
    .update(JSON.stringify([purpose, commands, only]))
    .digest("hex")
    .slice(0, 16)}`;
}
