// A project may be a subfolder of its repository. Checks run at the root, so its own commands get a `cd`.

import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import { isInside, isSamePath, realPath, withSlashes } from "../platform/paths.ts";
import { quote } from "../platform/shell.ts";

const MANIFESTS = [
  ...["package.json", "pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "requirements.txt"],
  ...[
    "Cargo.toml",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "Gemfile",
    "composer.json",
    "Makefile",
  ],
];

/** The nearest folder from `dir` upwards, short of the root, that has a manifest. It is relative to `root`. */
export function projectFolder(root: string, dir: string): string | undefined {
  for (
    let folder = realPath(dir);
    !isSamePath(folder, root) && isInside(root, folder);
    folder = dirname(folder)
  )
    if (MANIFESTS.some((name) => existsSync(join(folder, name)))) return relative(root, folder);
  return undefined;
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

export function inFolder(folder: string, command: string): string {
  return `cd ${quote(withSlashes(folder).replace(/^-/, "./-"))} && ${command}`;
}
