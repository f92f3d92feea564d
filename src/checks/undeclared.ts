// Checkouts get a copy of the person's packages. A change may thus pass with one that a fresh install would lack.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join, posix } from "node:path";
import { git } from "../git/git.ts";
import { grepTree, readFile } from "../git/trees.ts";
import { packagePath } from "../package.ts";
import { pythonCommand, venvPython } from "../platform/system.ts";
import type { Store } from "../workspace/store.ts";
import { addedLines, type EditedFile, removedLines } from "./edited-file.ts";
import type { Change } from "./trials/mixtures.ts";
import { CODE_FILE, COMMENT } from "./verdict/signs.ts";

const JS_IMPORT = /(?:\bfrom|\bimport|\brequire)\s*\(?\s*["']((?:@[\w.-]+\/)?\w[\w.-]*)(?:\/[^"']*)?["']/g;
const PYTHON_IMPORT = /^\s*(?:from\s+(\w+)[\w.]*\s+import\b|import\s+(\w+))/g;
const JS_LOCKS = ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"];
const PYTHON_LISTS =
  /(^|\/)(pyproject\.toml|setup\.(py|cfg)|tox\.ini|Pipfile|environment\.ya?ml|(uv|poetry|pdm|Pipfile)\.lock|[^/]*requirements[^/]*\.(txt|in)|requirements\/[^/]+)$/;

/** Each as `package (file)`: it is installed, it is imported, and because of the change no install would bring it. */
export function findUndeclared(
  store: Store,
  change: Change,
  files: readonly EditedFile[],
  env: NodeJS.ProcessEnv,
): string[] {
  const importsIn = (kind: RegExp, statement: RegExp): { name: string; path: string }[] =>
    files
      .filter(({ path }) => kind.test(path))
      .flatMap((file) => {
        const namesIn = (lines: string[]): string[] =>
          lines.flatMap((line) =>
            COMMENT.test(line)
              ? []
              : [...line.matchAll(statement)].map(([, one, other]) => one ?? other ?? ""),
          );
        const old = namesIn(removedLines(file));
        const names = new Set(namesIn(addedLines(file).map(({ text }) => text)));
        return [...names].flatMap((name) => (old.includes(name) ? [] : { name, path: file.path }));
      });
  const texts = new Map<string, string | undefined>();
  const read = (path: string): string | undefined =>
    (texts.has(path) ? texts : texts.set(path, readFile(store, change.candidate, path))).get(path);
  const isNew = (pattern: string): boolean =>
    grepTree(store, change.base, ["-E", "-e", pattern]).length === 0;

  /** The imports that remain of the packages that a list has lost. */
  const dropped = (
    list: RegExp,
    word: RegExp,
    pattern: (name: string) => string,
  ): { name: string; path: string }[] =>
    files
      .filter(({ path }) => list.test(path))
      .flatMap((file) => {
        const kept = new Set(addedLines(file).flatMap(({ text }) => text.match(word) ?? []));
        return removedLines(file)
          .flatMap((line) => line.match(word) ?? [])
          .filter((name) => !kept.has(name));
      })
      .flatMap((name) =>
        grepTree(store, change.candidate, ["-E", "-e", pattern(name)])
          .filter((path) => CODE_FILE.test(path))
          .map((path) => ({ name, path })),
      );
  const inJs = (name: string): string => `(from|import|require)[ (]*["']${name}["'/]`;
  const inPy = (name: string): string => `^[[:space:]]*(from|import) +${name}([ .,]|$)`;

  const ofJs = [
    ...importsIn(/\.([cm]?[jt]sx?|vue|svelte)$/, JS_IMPORT).filter(
      ({ name }) => !isBuiltin(name) && isNew(inJs(name)),
    ),
    ...dropped(/(^|\/)package\.json$/, /(?<=")[@\w./-]+(?="\s*:)/g, inJs),
  ].filter(({ name, path }) => isStrayPackage(store.repo.root, name, path, read));
  const inPython = [
    ...importsIn(/\.py$/, PYTHON_IMPORT).filter(({ name }) => isNew(inPy(name))),
    ...dropped(/(^|\/)(pyproject\.toml|[^/]*requirements[^/]*\.txt)$/, /(?<=^|["'])[a-z]\w+/g, inPy),
  ];
  const modules = [...new Set(inPython.map(({ name }) => name))];
  const stray = modules.length > 0 ? strayModules(store, change.candidate, modules, read, env) : [];
  return [...ofJs, ...inPython.filter(({ name }) => stray.includes(name))].map(
    ({ name, path }) => `${name} (${path})`,
  );
}

function isStrayPackage(
  root: string,
  name: string,
  path: string,
  read: (path: string) => string | undefined,
): boolean {
  const folders = path.split("/").map((_, index, parts) => parts.slice(0, index).join("/"));
  if (!folders.some((folder) => existsSync(join(root, folder, "node_modules", name)))) return false;
  const readAll = (names: string[]): string[] =>
    folders.flatMap((folder) => names.flatMap((each) => read(posix.join(folder, each)) ?? []));
  const literal = name.replaceAll(".", "\\.");
  // A lock file also lists what other packages bring.
  const locks = readAll(JS_LOCKS);
  const isListed =
    locks.length > 0
      ? locks.some((text) =>
          new RegExp(`node_modules/${literal}"|(^|[\\s"'/])${literal}(@|['"]?:)`, "m").test(text),
        )
      : readAll(["package.json"]).some((text) => new RegExp(`"${literal}"\\s*:`).test(text));
  return (
    !isListed &&
    !readAll(["package.json"]).some((text) => new RegExp(`"name"\\s*:\\s*"${literal}"`).test(text))
  );
}

/** Only Python knows which of its packages has a module, and which others that one brings. */
function strayModules(
  store: Store,
  tree: string,
  modules: string[],
  read: (path: string) => string | undefined,
  env: NodeJS.ProcessEnv,
): string[] {
  const paths = git(store, ["ls-tree", "-r", "-z", "--name-only", tree]).split("\0");
  const isOwn = (name: string): boolean =>
    paths.some((path) => `/${path}`.includes(`/${name}/`) || posix.basename(path) === `${name}.py`);
  const declared = paths.flatMap((path) => (PYTHON_LISTS.test(path) ? (read(path) ?? []) : [])).join("\n");
  const venv = join(store.repo.root, ".venv");
  const python = existsSync(join(venv, "pyvenv.cfg")) ? join(venv, venvPython()) : pythonCommand();
  const input = JSON.stringify({ modules: modules.filter((name) => !isOwn(name)), declared });
  const { stdout } = spawnSync(python, ["-B", packagePath("templates", "runners", "undeclared.py")], {
    env,
    input,
    encoding: "utf8",
  });
  return stdout?.match(/\w+/g) ?? [];
}
