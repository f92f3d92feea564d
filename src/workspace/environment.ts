import { spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { NO_REPOSITORY } from "../git/git.ts";
import { isInside } from "../platform/paths.ts";
import { pythonCommand } from "../platform/system.ts";
import { type Move, movedPath } from "./relocate.ts";

// Shells, npm and direnv note here where a command was given.
const WHEREABOUTS = /^(PWD|OLDPWD|INIT_CWD|npm_config_local_prefix|npm_package_json|DIRENV_.*)$/;
// Each names one folder for all checkouts, in which one tree's build or packages would serve for another's.
const SHARED_OUTPUT = /^(UV_PROJECT_ENVIRONMENT|CARGO_BUILD_BUILD_DIR)$/;
// Ours, and those that say where the person's own settings are. Their repository may be their home folder.
const STAYS =
  /^(AGENT_PATTERNS_.*|COPILOT_.*|GIT_CONFIG.*|GH_CONFIG_DIR|XDG_.*|HOME|USERPROFILE|TMPDIR|TEMP|TMP)$/;

const PYTHON_PROJECT = ["pyproject.toml", "setup.py", "setup.cfg"];
const LIST_IMPORTS = `import os, sys
finders = [m for name, m in list(sys.modules.items()) if name.startswith("__editable__")]
print(*sys.path, *(os.path.dirname(p) for m in finders for p in getattr(m, "MAPPING", {}).values()), sep="\\n")`;

/** The virtual environment that the person has activated. */
export function activeEnvironment({ VIRTUAL_ENV: folder }: NodeJS.ProcessEnv): string | undefined {
  return folder && existsSync(join(folder, "pyvenv.cfg")) ? folder : undefined;
}

/** The folders of the work tree that the person's Python imports from, as after `pip install -e .` outside a virtual environment. */
export function importPaths(origin: string, env: NodeJS.ProcessEnv): string[] {
  if (activeEnvironment(env) || !PYTHON_PROJECT.some((name) => existsSync(join(origin, name)))) return [];
  const { stdout } = spawnSync(pythonCommand(), ["-B", "-c", LIST_IMPORTS], {
    cwd: tmpdir(),
    env,
    encoding: "utf8",
  });
  return (stdout ?? "")
    .split(/\r?\n/)
    .filter((path) => isAbsolute(path) && existsSync(path) && isInside(origin, realpathSync(path)));
}

/** The environment for commands in the checkout at `root`. A path that `moves` covers leads into the checkout. */
export function environmentFor(
  root: string,
  outer: NodeJS.ProcessEnv,
  moves: readonly Move[],
  imports: readonly string[],
): NodeJS.ProcessEnv {
  const move = (name: string, path: string): string => {
    const moved = isAbsolute(path) ? movedPath(path, moves) : path;
    // Programs in an ignored folder that has no copy are still of use.
    return /^path$/i.test(name) && !existsSync(moved) && !/node_modules|venv/.test(path) ? path : moved;
  };
  const given = {
    ...outer,
    PYTHONPATH: [...imports, outer.PYTHONPATH].filter(Boolean).join(delimiter) || undefined,
  };
  const entries = Object.entries(given).map(([name, value]) => {
    if (value === undefined || WHEREABOUTS.test(name) || SHARED_OUTPUT.test(name)) return [name, undefined];
    if (STAYS.test(name)) return [name, value];
    return [
      name,
      value
        .split(delimiter)
        .map((path) => move(name, path))
        .join(delimiter),
    ];
  });
  // Cargo's config files can name a shared folder too, and the variable overrides them.
  const usesCargo =
    existsSync(join(root, "Cargo.toml")) || outer.CARGO_TARGET_DIR || outer.CARGO_BUILD_TARGET_DIR;
  return {
    ...Object.fromEntries(entries),
    ...NO_REPOSITORY,
    CARGO_TARGET_DIR: usesCargo ? join(root, "target") : undefined,
    // Otherwise Poetry leaves an environment in its cache for every checkout.
    POETRY_VIRTUALENVS_IN_PROJECT: "true",
  };
}
