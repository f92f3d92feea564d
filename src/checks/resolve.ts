import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { readPersonalConfig } from "../config/personal.ts";
import { parseConfig, readConfigText } from "../config/project.ts";
import type { Repo } from "../git/repo.ts";
import { ignoredPaths } from "../git/status.ts";
import { inScratchFolder, readFile, treeOf } from "../git/trees.ts";
import { UserError } from "../platform/errors.ts";
import { writeText } from "../platform/files.ts";
import { CONFIG_FILE } from "../platform/places.ts";
import { listOf } from "../platform/shape.ts";
import { Repositories } from "../workspace/repository.ts";
import { openStore } from "../workspace/store.ts";
import { type DetectedChecks, detectChecks } from "./detect/detect.ts";
import { inFolder, projectFolder } from "./project-folder.ts";

const texts = z.array(z.string()).optional();

/** What a change is held to. A run's journal stores it. */
export const checkConfigSchema = z.object({
  verify: z.array(z.string()),
  setup: texts,
  /** No config names `setup`, so `--setup` takes its place. */
  isSetupDetected: z.boolean().optional(),
  copy: texts,
  tests: texts,
  protect: texts,
  allowSecrets: texts,
  checkMemory: z.number().optional(),
  /** The code is somebody else's, so it gets no secret variable and no file under `copy`. */
  isForeign: z.boolean().optional(),
});

export type CheckConfig = z.infer<typeof checkConfigSchema>;

export interface ResolvedChecks {
  config: CheckConfig;
  /** The commands that the repository supplies, which a person has to trust. */
  supplied: { from: string; text: string }[];
  /** What the person should know about the detected commands. */
  notes: string[];
}

export interface CheckChoice {
  /** Takes the config and the project's files from this commit, so that a change cannot choose its own checks. */
  at?: string;
  /** Where the person is. In a subfolder with a project of its own, that project's checks are detected. */
  dir?: string;
  /** From the command line. They replace detected commands, and come on top of the config's. */
  verify?: readonly string[];
  protect?: readonly string[];
  /** For a team that only reads. It runs no command of the repo's, and so needs no trust. */
  onlyGiven?: boolean;
}

/** The one place that chooses the checks: for a run, a session, `check`, `eval` and `runs rebase`. */
export function resolveChecks(repo: Repo, choice: CheckChoice, env: NodeJS.ProcessEnv): ResolvedChecks {
  const { at, dir, verify: given = [], protect = [] } = choice;
  const text = at ? readFile(repo.root, at, CONFIG_FILE) : readConfigText(repo.root);
  const written = parseConfig(text ?? "").value;
  const config = choice.onlyGiven ? { ...written, verify: [], setup: [] } : written;
  const folder = dir && projectFolder(repo.root, dir);
  const detect = (root: string): DetectedChecks => detectIn(root, folder, given.length === 0);
  const detected =
    config.verify === undefined ? (at ? inCheckout(repo, at, detect) : detect(repo.root)) : undefined;
  const own = {
    setup: listOf(config.setup ?? detected?.setup),
    verify: listOf(config.verify ?? (given.length > 0 ? [] : detected?.verify)),
  };
  return {
    config: {
      verify: [...new Set([...own.verify, ...given])],
      setup: own.setup,
      isSetupDetected: config.setup === undefined,
      copy: listOf(config.copy),
      tests: config.tests === undefined ? undefined : listOf(config.tests),
      protect: [...listOf(config.protect), ...protect],
      allowSecrets: listOf(config.allowSecrets),
      checkMemory: config.checkMemory ?? readPersonalConfig(env).checkMemory,
    },
    supplied: (["setup", "verify"] as const).flatMap((key) =>
      own[key].map((text) => ({
        from: `${config[key] ? CONFIG_FILE : "detected in the repo"} (${key})`,
        text,
      })),
    ),
    notes: detected?.notes ?? [],
  };
}

/** A manifest that cannot be read may hide a check, and a change must not pass for lack of it. */
function detectIn(root: string, folder: string | undefined, isNeeded: boolean): DetectedChecks {
  const own = folder && existsSync(join(root, folder)) ? detectChecks(join(root, folder)) : undefined;
  const there = (commands: string[]): string[] => commands.map((command) => inFolder(folder ?? "", command));
  const found =
    own && own.verify.length + own.unreadable.length > 0
      ? { ...own, verify: there(own.verify), setup: there(own.setup) }
      : detectChecks(root);
  if (!isNeeded || found.unreadable.length === 0) return found;
  throw new UserError({
    code: "invalid-file",
    message: `The checks cannot be detected. ${found.unreadable.join("\n")}`,
    hint: 'Fix that file, or name the checks with --verify "<your test command>".',
  });
}

function inCheckout<Value>(repo: Repo, commit: string, look: (root: string) => Value): Value {
  return inScratchFolder((scratch) => {
    const store = openStore(repo, scratch);
    const root = join(scratch, "base");
    new Repositories(store).create(root, treeOf(store, commit), { commit }, store.borrowed);
    // The checks will have a copy of the person's virtual environments, so they should use them.
    const venvs = ignoredPaths(repo.root).flatMap((path) => /^(.*\/)?\.venv(?=\/|$)/.exec(path)?.[0] ?? []);
    for (const path of new Set(venvs))
      if (existsSync(join(repo.root, path, "pyvenv.cfg")) && existsSync(dirname(join(root, path))))
        writeText(join(root, path, "pyvenv.cfg"), "");
    return look(root);
  });
}
