import { fromRoot } from "../../checks/project-folder.ts";
import type { Repo } from "../../git/repo.ts";
import type { Settings } from "../../journal/events.ts";
import type { Context } from "../arguments.ts";

/** The flags that `run` and `resume` share. */
export interface DriveOptions extends Context {
  yolo?: boolean;
  model?: string;
  trust?: boolean;
  dryRun?: boolean;
  verify?: string[];
  setup?: string[];
  title?: string;
  maxTurns?: number;
  maxTokens?: number;
  timeout?: number;
  turnTimeout?: number;
  pr?: boolean;
  branch?: string;
  signoff?: boolean;
  background?: boolean;
  hold?: boolean;
  allowFailing?: boolean;
  allowTestChanges?: boolean;
}

export function checksIn({ verify = [], dir }: DriveOptions, { root }: Repo): string[] {
  return verify.map((command) => fromRoot(root, dir, command));
}

/** Only what was given, so that a resume keeps the rest. */
export function settingsIn(options: DriveOptions, { root }: Repo): Partial<Settings> {
  const {
    yolo,
    model,
    maxTurns,
    maxTokens,
    timeout: timeoutMs,
    turnTimeout: turnTimeoutMs,
    pr,
    hold,
    title,
    allowFailing,
    allowTestChanges,
    branch,
    signoff,
  } = options;
  const setup = options.setup?.map((command) => fromRoot(root, options.dir, command));
  const passed = options.passed.length > 0 ? options.passed : undefined;
  const all = {
    yolo,
    model,
    maxTurns,
    maxTokens,
    pr,
    hold,
    timeoutMs,
    turnTimeoutMs,
    passed,
    title,
    setup,
    allowFailing,
    allowTestChanges,
    branch,
    signoff,
  };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
}
