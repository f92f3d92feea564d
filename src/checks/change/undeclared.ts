// Checkouts get a copy of the person's packages. A change may thus pass with one that a fresh install would lack,
// or with a client that was generated from the old schema.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join, posix } from "node:path";
import { grepTree, listTree, readIfListed } from "../../git/trees.ts";
import { packagePath } from "../../package.ts";
import { unique, without } from "../../platform/collections.ts";
import { pythonCommand, venvProgram } from "../../platform/system.ts";
import { joinParts } from "../../platform/text.ts";
import type { Dependencies } from "../../workspace/dependencies.ts";
import { findVenv, LOCKS } from "../../workspace/ecosystems.ts";
import type { Store } from "../../workspace/store.ts";
import { expand, type Read, scriptsIn } from "../detect/commands.ts";
import type { Change } from "./change.ts";
import { addedLines, CODE_FILE, COMMENT, type EditedFile, removedLines } from "./files.ts";

const TEXT_LOCKS = without(Object.values(LOCKS).flat(), ["bun.lockb"]);

interface Imports {
  sources: RegExp;
  /** Captures the package that a line imports. */
  statement: RegExp;
  /** The files that list packages, and the name of one in such a line. */
  list: RegExp;
  listed: RegExp;
  /** An import of one package, for `git grep`. */
  grep(name: string): string;
}

const JAVASCRIPT: Imports = {
  sources: /\.([cm]?[jt]sx?|vue|svelte)$/,
  statement: /(?:\bfrom|\bimport|\brequire)\s*\(?\s*["']((?:@[\w.-]+\/)?\w[\w.-]*)(?:\/[^"']*)?["']/g,
  list: /(^|\/)package\.json$/,
  listed: /(?<=")[@\w./-]+(?="\s*:)/g,
  grep: (name) => `(from|import|require)[ (]*["']${name}["'/]`,
};
const PYTHON: Imports = {
  sources: /\.py$/,
  statement: /^\s*(?:from\s+(\w+)[\w.]*\s+import\b|import\s+(\w+))/g,
  list: /(^|\/)(pyproject\.toml|[^/]*requirements[^/]*\.txt)$/,
  listed: /(?<=^|["'])[a-z]\w+/g,
  grep: (name) => `^[[:space:]]*(from|import) +${name}([ .,]|$)`,
};
const PYTHON_LISTS =
  /(^|\/)(pyproject\.toml|setup\.(py|cfg)|tox\.ini|Pipfile|environment\.ya?ml|(uv|poetry|pdm|Pipfile)\.lock|[^/]*requirements[^/]*\.(txt|in)|requirements\/[^/]+)$/;

type Import = { name: string; path: string };

/** Each as `package (file)`: it is installed, it is imported, and because of the change no install would bring it. */
export function findUndeclared(store: Store, { base, candidate }: Change, files: EditedFile[]): string[] {
  const read: Read = (path) => readIfListed(store, candidate, path);

  /** The imports that are new to the project, and those that remain of the packages that a list has lost. */
  const suspects = ({ sources, statement, list, listed, grep }: Imports): Import[] =>
    files.flatMap((file) => {
      const importers = (tree: string, name: string): string[] =>
        grepTree(store, tree, ["-E", "-e", grep(name)]);
      const [added, removed] = [addedLines(file).map(({ text }) => text), removedLines(file)];
      const onlyIn = (lines: string[], others: string[], find: (line: string) => string[]): string[] =>
        unique(lines.flatMap(find)).filter((name) => !others.flatMap(find).includes(name));
      if (list.test(file.path))
        return onlyIn(removed, added, (line) => line.match(listed) ?? []).flatMap((name) =>
          importers(candidate, name).flatMap((path) => (CODE_FILE.test(path) ? { name, path } : [])),
        );
      const imported = (line: string): string[] =>
        COMMENT.test(line) ? [] : [...line.matchAll(statement)].map(([, one, other]) => one ?? other ?? "");
      const names = sources.test(file.path) ? onlyIn(added, removed, imported) : [];
      const isNew = (name: string): boolean =>
        !(sources === JAVASCRIPT.sources && isBuiltin(name)) && importers(base, name).length === 0;
      return names.filter(isNew).map((name) => ({ name, path: file.path }));
    });

  const packages = suspects(JAVASCRIPT).filter((each) => isStrayPackage(store.repo.root, each, read));
  const modules = strayModules(store, candidate, suspects(PYTHON), read);
  return [...packages, ...modules].map(({ name, path }) => `${name} (${path})`);
}

function isStrayPackage(root: string, { name, path }: Import, read: Read): boolean {
  const folders = path.split("/").map((_, index, parts) => parts.slice(0, index).join("/"));
  if (!folders.some((folder) => existsSync(join(root, folder, "node_modules", name)))) return false;
  const readAll = (...names: string[]): string =>
    joinParts(folders.flatMap((folder) => names.map((each) => read(posix.join(folder, each)))));
  const [locks, manifests] = [readAll(...TEXT_LOCKS), readAll("package.json")];
  const literal = name.replaceAll(".", "\\.");
  // A lock file also lists what other packages bring.
  const entry = locks ? `node_modules/${literal}"|(^|[\\s"'/])${literal}(@|['"]?:)` : `"${literal}"\\s*:`;
  const isOwn = new RegExp(`"name"\\s*:\\s*"${literal}"`).test(manifests);
  return !isOwn && !new RegExp(entry, "m").test(locks || manifests);
}

/** Only Python knows which of its packages has a module, and which others that one brings. */
function strayModules(store: Store, tree: string, imports: Import[], read: Read): Import[] {
  if (imports.length === 0) return [];
  const paths = listTree(store, tree);
  const isOwn = (name: string): boolean =>
    paths.some((path) => `/${path}`.includes(`/${name}/`) || posix.basename(path) === `${name}.py`);
  const modules = unique(imports.map(({ name }) => name)).filter((name) => !isOwn(name));
  const declared = joinParts(paths.filter((path) => PYTHON_LISTS.test(path)).map(read));
  const venv = findVenv(store.repo.root);
  const python = venv ? join(store.repo.root, venvProgram(venv)) : pythonCommand();
  const script = packagePath("templates", "runners", "undeclared.py");
  const { stdout } = spawnSync(python, ["-B", script], { input: JSON.stringify({ modules, declared }) });
  return imports.filter(({ name }) => String(stdout).split(/\W+/).includes(name));
}

const SCHEMA = /\.(prisma|proto|graphql|gql|thrift|avsc)$|(^|\/)(openapi|swagger)[^/]*\.(json|ya?ml)$/;
const GENERATED = /(^|[/._-])(gen|generated|__generated__|pb|pb2|client)([/._-]|$)/i;
const GENERATES = /generate|codegen|protoc|\bgen\b/;

/** The changed schemas whose client the checks took from the person, who has generated it from the old one. */
export function findStaleClients(change: Change, person: Dependencies, read: Read): string[] {
  const { origin, installed, given, needs } = person;
  const schemas = change.paths.filter((path) => SCHEMA.test(path) && !change.coverage.isTest(path));
  if (schemas.length === 0) return [];
  const { postinstall = "", prepare = "" } = scriptsIn(read("package.json"));
  const installScripts = needs.setup.length > 0 ? [postinstall, prepare] : [];
  const lines = [...change.commands, ...needs.setup, ...needs.ownSetup, ...installScripts];
  if (lines.some((line) => GENERATES.test(Object.values(expand(line, read)).join()))) return [];
  const hasPrisma = [...installed.values()]
    .flat()
    .some((path) => [".prisma", "@prisma/client"].some((name) => existsSync(join(origin, path, name))));
  const hasCopy = given.some((path) => GENERATED.test(path));
  return schemas.filter((path) => hasCopy || (hasPrisma && path.endsWith(".prisma")));
}
