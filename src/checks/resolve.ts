// Chooses the checks. They run at the root, so the commands of a project in a subfolder get a `cd`.

import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import * as z from "zod";
import type { Repo } from "../git/git.ts";
import { readFile } from "../git/trees.ts";
import { openingsSchema } from "../guard/sandbox.ts";
import { toArray } from "../platform/collections.ts";
import { UserError } from "../platform/errors.ts";
import { inScratchFolder, namesIn } from "../platform/files.ts";
import { CONFIG_FILE, isSamePath, pathWithin, realPath } from "../platform/paths.ts";
import { readPersonalConfig } from "../teams/config.ts";
import { parseConfig, readConfigText } from "../teams/project.ts";
import { isManifest, MANIFESTS } from "../workspace/ecosystems.ts";
import { withCheckout } from "../workspace/repository.ts";
import { openStore } from "../workspace/store.ts";
import { type DetectedChecks, detectChecks, inSubfolder } from "./detect/detect.ts";
import { inFolder } from "./detect/repo-files.ts";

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
  sandbox: openingsSchema.optional(),
  mutate: z.boolean().optional(),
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
  mutate?: boolean;
  /** For a team that only reads. It runs no command of the repo's, and so needs no trust. */
  onlyGiven?: boolean;
}

/** The one place that chooses the checks: for a run, a session, `check`, `eval` and `runs rebase`. */
export function resolveChecks(repo: Repo, choice: CheckChoice): ResolvedChecks {
  const { at, dir, verify: given = [], protect = [] } = choice;
  const text = at ? readFile(repo.root, at, CONFIG_FILE) : readConfigText(repo.root);
  const written = parseConfig(text ?? "").value;
  const config = choice.onlyGiven ? { ...written, verify: [], setup: [], sandbox: undefined } : written;
  const folder = dir && projectFolder(repo.root, dir);
  const detect = (root: string): DetectedChecks => detectIn(root, repo.root, given.length === 0, folder);
  const detectAt = (commit: string): DetectedChecks =>
    inScratchFolder((scratch) => withCheckout(openStore(repo, scratch), commit, ({ cwd }) => detect(cwd)));
  const detected = config.verify !== undefined ? undefined : at ? detectAt(at) : detect(repo.root);
  const own = {
    setup: toArray(config.setup ?? detected?.setup),
    verify: toArray(config.verify ?? (given.length > 0 ? [] : detected?.verify)),
  };
  const origin = (key: "setup" | "verify"): string => (config[key] ? CONFIG_FILE : "detected in the repo");
  const supplied = (["setup", "verify"] as const).flatMap((key) =>
    own[key].map((text) => ({ from: `${origin(key)} (${key})`, text })),
  );
  if (config.sandbox)
    supplied.push({ from: `${CONFIG_FILE} (sandbox)`, text: JSON.stringify(config.sandbox) });
  return {
    config: {
      verify: [...new Set([...own.verify, ...given])],
      setup: own.setup,
      isSetupDetected: config.setup === undefined,
      copy: toArray(config.copy),
      tests: config.tests === undefined ? undefined : toArray(config.tests),
      protect: [...toArray(config.protect), ...protect],
      allowSecrets: toArray(config.allowSecrets),
      checkMemory: config.checkMemory ?? readPersonalConfig().checkMemory,
      sandbox: config.sandbox,
      mutate: choice.mutate || config.mutate,
    },
    supplied,
    notes: detected?.notes ?? [],
  };
}

/** A manifest that cannot be read may hide a check, and a change must not pass for lack of it. */
function detectIn(root: string, origin: string, isNeeded: boolean, folder?: string): DetectedChecks {
  const own =
    folder && existsSync(join(root, folder)) && detectChecks(join(root, folder), join(origin, folder));
  const isOwn = own && own.verify.length + own.unreadable.length > 0;
  const found = isOwn ? inSubfolder(folder ?? "", own) : detectChecks(root, origin);
  if (!isNeeded || found.unreadable.length === 0) return found;
  const hint = 'Fix that file, or name the checks with --verify "<your test command>".';
  throw new UserError("invalid-file", `The checks cannot be detected. ${found.unreadable.join("\n")}`, hint);
}

const OTHER_PROJECT_FILES = ["tox.ini", "pytest.ini", "build.gradle*", "Makefile"];

/** The nearest folder from `dir` upwards, short of the root, that has a manifest. It is relative to `root`. */
export function projectFolder(root: string, dir: string): string | undefined {
  const folder = realPath(dir);
  if (!pathWithin(root, folder)) return undefined;
  const isProject = namesIn(folder).some((name) => isManifest(name, [...MANIFESTS, ...OTHER_PROJECT_FILES]));
  return isProject ? relative(root, folder) : projectFolder(root, dirname(folder));
}

/** A command that the person typed in `dir`, as it runs from the root. The paths that it names say where it belongs. */
export function fromRoot(root: string, dir: string, command: string): string {
  const here = realPath(dir);
  if (isSamePath(here, root)) return command;
  const named = command.match(/(?<=\bcd )[\w./-]+|[\w-]*[./][\w./-]+/g) ?? [];
  const isOnlyIn = (one: string, other: string): boolean =>
    named.some((path) => !isAbsolute(path) && existsSync(join(one, path)) && !existsSync(join(other, path)));
  if (isOnlyIn(here, root)) return inFolder(relative(root, here), command);
  const project = projectFolder(root, dir);
  return project && !isOnlyIn(root, join(root, project)) ? inFolder(project, command) : command;
}
