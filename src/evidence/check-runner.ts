import { untrackedPaths } from "../git/status.ts";
import type { Checkouts, CleanCheckout } from "../workspace/checkouts.ts";
import type { CheckResult } from "./results.ts";
import { CommandShell, type ShellLimits } from "./shell.ts";

/** What a run of the checks is for. Any other text says what a mixture of the two trees tries. */
export type Purpose = "base" | "candidate" | (string & {});

export interface CheckRun {
  purpose: Purpose;
  /** Absent if the checkout had ignored files besides its tree. */
  tree?: string;
  checks: CheckResult[];
  /** For the base: the new files that the checks wrote, and that git does not ignore. */
  wrote?: string[];
}

/** Whoever asks for evidence keeps the results, and shows the progress. */
export interface CheckObserver {
  /** The earlier runs on this tree, oldest first. It includes those that `onResult` was given. */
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

  /** The latest results on the tree, or else new ones. */
  async results(tree: string, commands: readonly string[], purpose: Purpose): Promise<CheckResult[]> {
    return this.observer.runsOn(tree).at(-1) ?? this.run(tree, commands, purpose);
  }

  /** `extra` are ignored paths of the person's to run them with. */
  run(tree: string, commands: readonly string[], purpose: Purpose, extra?: string[]): Promise<CheckResult[]> {
    const work = async ({ root, env, setup }: CleanCheckout): Promise<CheckResult[]> => {
      const onStart = (command: string): void => this.observer.onCommand(purpose, command);
      const shell = new CommandShell({ root, env: { ...env, ...AS_IN_CI } }, this.#limits, onStart);
      try {
        const failed = await shell.runUntilFailure(setup);
        const output = failed && `The set-up failed: ${failed.command}\n${failed.output}`;
        const checks = failed
          ? commands.map((command) => ({
              command,
              exitCode: failed.exitCode,
              output: output ?? "",
              setupFailed: true,
            }))
          : await shell.runAll(commands);
        const wrote = purpose === "base" ? untrackedPaths(root) : undefined;
        this.observer.onResult({ purpose, tree: extra ? undefined : tree, checks, wrote });
        return checks;
      } finally {
        await shell.close();
      }
    };
    return this.checkouts.use(tree, work, { extra });
  }
}
