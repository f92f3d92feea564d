import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseConfig } from "../config/project.ts";
import type { Config } from "../config/schema.ts";
import { type DetectedChecks, detectChecks } from "../evidence/detect/detect.ts";
import type { Repo } from "../git/repo.ts";
import { ignoredPaths } from "../git/status.ts";
import { inScratchFolder, readFile, treeOf } from "../git/trees.ts";
import { CONFIG_FILE } from "../platform/places.ts";
import { quote } from "../platform/shell.ts";
import { Repositories } from "../workspace/repository.ts";
import { openStore } from "../workspace/store.ts";

export interface BaseConfig {
  config: Config;
  /** The config names no check, so `verify` is our reading of the files. */
  isDetected: boolean;
}

/** The config and the checks as the base has them, so that a change cannot choose its own. `folder` is the project that the person is in. */
export function configAt(repo: Repo, commit: string | undefined, folder?: string): BaseConfig {
  const config = parseConfig((commit && readFile(repo.root, commit, CONFIG_FILE)) ?? "{}").value;
  if (config.verify !== undefined || !commit) return { config, isDetected: false };
  const { verify, setup } = detectAt(repo, commit, folder);
  return { config: { ...config, verify, setup: config.setup ?? setup }, isDetected: true };
}

function detectAt(repo: Repo, commit: string, folder: string | undefined): DetectedChecks {
  return inScratchFolder((scratch) => {
    const store = openStore(repo, scratch);
    const root = join(scratch, "base");
    new Repositories(store).create(root, treeOf(store, commit), { commit }, store.borrowed);
    // The checks will have a copy of the person's virtual environments, so they should use them.
    for (const path of new Set(
      ignoredPaths(repo.root).flatMap((each) => /^(.*\/)?\.venv(?=\/|$)/.exec(each)?.[0] ?? []),
    )) {
      if (
        !existsSync(join(repo.root, path, "pyvenv.cfg")) ||
        !existsSync(dirname(join(root, path))) ||
        existsSync(join(root, path))
      )
        continue;
      mkdirSync(join(root, path));
      writeFileSync(join(root, path, "pyvenv.cfg"), "");
    }
    const own = folder && existsSync(join(root, folder)) ? detectChecks(join(root, folder)) : undefined;
    if (!folder || !own?.verify.length) return detectChecks(root);
    const there = (command: string): string => `cd ${quote(folder.replace(/^-/, "./-"))} && ${command}`;
    return { ...own, verify: own.verify.map(there), setup: own.setup.map(there) };
  });
}
