import type { CheckResult } from "../results.ts";
import { Recording, type RunnerCall } from "../runners/recording.ts";
import type { CommandShell } from "../shell.ts";
import type { Trial } from "./trial.ts";

/** `calls` are the runners that it has started. They hold the whole environment, and so are never stored. */
export type Ran = { result: CheckResult; calls?: RunnerCall[] };

/** Runs one check of a trial, or in its place the `calls`, and reads the result of each test. */
export async function runCheck(
  shell: CommandShell,
  command: string,
  trial: Trial,
  calls?: RunnerCall[],
): Promise<Ran> {
  const [{ root, env }, { only, goesOn, testsOnly, unhooked, coverage, bounds }] = [shell.place, trial];
  if (unhooked?.includes(command))
    return { result: { ...(await shell.run(command, bounds)), isUnhooked: true } };
  const recording = await Recording.start(
    { root, only, goesOn, testsOnly, watch: coverage?.watch ?? [] },
    env,
  );
  try {
    const options = { ...bounds, shownAs: command, onStdout: (chunk: Buffer) => recording.takeStdout(chunk) };
    const runs: CheckResult[] = [];
    for (const call of calls ?? [])
      runs.push(await shell.run(call.words, { ...options, ...recording.placeOf(call) }));
    const deciding = runs.find(({ exitCode }) => exitCode !== 0) ?? runs[0];
    const result = {
      ...(deciding ?? (await shell.run(command, { ...options, env: recording.env }))),
      report: recording.report(),
      coverage: coverage && recording.coverage(coverage.isTest),
      isPartial: recording.hasSkippedLinter || undefined,
    };
    return { result, calls: recording.calls() };
  } finally {
    recording.close();
  }
}
