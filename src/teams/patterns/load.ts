// Reads patterns from their folders: the built-in ones, and the user's own.

import { join } from "node:path";
import matter from "gray-matter";
import { packagePath } from "../../package.ts";
import { parseYaml, type YamlFile } from "../../platform/data-files.ts";
import { FileError, fileError, misuse, type UserError } from "../../platform/errors.ts";
import { namesIn, readText } from "../../platform/files.ts";
import { OWN_PATTERNS } from "../../platform/paths.ts";
import { mistake, type SchemaError } from "../../platform/schema.ts";
import { asListed, suggest } from "../../platform/spelling.ts";
import type { Language } from "../../platform/templates.ts";
import { normalize } from "../../platform/text.ts";
import { checkFlow, checkWords, spellAsDeclared } from "./check.ts";
import { compile, listStepSpecs, specRoutes } from "./compile.ts";
import { type Catalog, patternNamed } from "./pattern.ts";
import { LIMITS, type PatternSpec, patternSchema } from "./schema.ts";

/** A folder that holds a pattern.yaml and its prompts. */
export interface PatternFolder {
  path: string;
  /** The path to show: from the repo's root, for a pattern of the user's own. */
  shownAs: string;
  own: boolean;
}

export type PatternFolders = Map<string, PatternFolder>;

export interface PatternSource extends PatternFolder {
  spec: PatternSpec;
  refuse(errors: SchemaError[]): FileError;
}

/** Every pattern there is, by name, unread. One of the user's own replaces a built-in of its name. */
export function patternFolders(root?: string): Map<string, PatternFolder> {
  const under = (base: string, shownAs: string, own: boolean): [string, PatternFolder][] =>
    namesIn(base)
      .filter((name) => !name.startsWith(".") && namesIn(join(base, name)).length > 0)
      // macOS may hand back Korean file names decomposed.
      .map((name) => [name.normalize("NFC"), { path: join(base, name), shownAs: `${shownAs}/${name}`, own }]);
  return new Map([
    ...under(packagePath("templates", "patterns"), "templates/patterns", false),
    ...(root ? under(join(root, OWN_PATTERNS), OWN_PATTERNS, true) : []),
  ]);
}

export function readPattern(name: string, folder: PatternFolder): PatternSource {
  const file = `${folder.shownAs}/pattern.yaml`;
  const text = readText(join(folder.path, "pattern.yaml"), file);
  if (text === undefined) {
    const fix = "Give the file exactly that name, or move the folder out of patterns/.";
    throw fileError(file, 1, "There is no pattern.yaml.", fix);
  }

  const parse = (): YamlFile<PatternSpec> => parseYaml(file, text, patternSchema);
  if (!folder.own) {
    // The tests hold our own files to the schema. gray-matter's parser keeps no positions, and is much quicker.
    const spec = matter(`---\n${text}\n---`, {}).data as PatternSpec;
    return { ...folder, spec, refuse: (errors) => parse().refuse(errors) };
  }

  const { value: spec, refuse } = parse();
  spec.name = asListed(spec.name, [name]);
  spellAsDeclared(spec);
  const misnamed =
    spec.name === name ? [] : mistake(["name"], "The name differs from the folder's.", `Write name: ${name}`);
  const errors = [...misnamed, ...checkWords(spec)];
  if (errors.length > 0) throw refuse(errors);
  return { ...folder, spec, refuse };
}

/** `<role>.<language>.md`, or `<role>.md` where there is no translation. */
export function readPrompt(source: PatternSource, role: string, language: Language): string {
  const read = (file: string): string | undefined =>
    readText(join(source.path, file), `${source.shownAs}/${file}`);
  const prompt = normalize(read(`${role}.${language}.md`) ?? read(`${role}.md`) ?? "").trim();
  const refuse = (message: string, fix: string): FileError =>
    source.refuse(mistake(["roles", role], message, fix));
  if (prompt === "") throw refuse(`Role "${role}" has no prompt.`, `Write ${role}.md beside this file.`);
  if (prompt.length > LIMITS.promptCharacters)
    throw refuse(`The prompt of "${role}" is over the limit of 25,000 characters.`, "Shorten it.");

  return prompt;
}

/** Reads the named patterns, and every pattern that they use. */
export function readPatterns(folders: PatternFolders, names: readonly string[]): Map<string, PatternSource> {
  const sources = new Map<string, PatternSource>();
  const wanted = new Set(names);
  for (const name of wanted) {
    const source = readPattern(name, folderNamed(folders, name));
    sources.set(name, source);
    for (const { spec, path } of listStepSpecs(source.spec.steps)) {
      if (spec.use === undefined) continue;
      const fix = folders.has(spec.use) || suggest(spec.use, [...folders.keys()]);
      if (fix !== true) throw source.refuse(mistake([...path, "use"], `Unknown pattern "${spec.use}".`, fix));
      wanted.add(spec.use);
    }
  }
  return sources;
}

/** Compiles the patterns together, and refuses any whose flow is wrong. */
export function buildCatalog(sources: ReadonlyMap<string, PatternSource>): Catalog {
  const catalog = compile(specsIn(sources));
  for (const [name, source] of sources) {
    const errors = checkFlow(patternNamed(catalog, name), catalog);
    if (errors.length > 0) throw source.refuse(errors);
  }
  return catalog;
}

/** Refuses a name that no pattern has. */
export function folderNamed(folders: PatternFolders, name: string): PatternFolder {
  const folder = folders.get(name);
  if (folder) return folder;
  throw unknownPattern(name, [...folders.keys()]);
}

export function unknownPattern(name: string, known: string[]): UserError {
  return misuse(`There is no pattern "${name}".`, suggest(name, known));
}

/** The user's own patterns that cannot be loaded, or that use one which cannot, each with the reason. */
export function brokenPatterns(folders: PatternFolders, language: Language): Map<string, FileError> {
  const broken = new Map<string, FileError>();
  for (const [name, { own }] of folders) {
    if (!own) continue;
    try {
      const sources = readPatterns(folders, [name]);
      for (const source of sources.values())
        for (const role of Object.keys(source.spec.roles ?? {})) readPrompt(source, role, language);
      // A router needs a team to choose.
      const routes = specsIn(sources).some(specRoutes);
      buildCatalog(new Map([...(routes ? readPatterns(patternFolders(), ["solo"]) : []), ...sources]));
    } catch (error) {
      if (!(error instanceof FileError)) throw error;
      broken.set(name, error);
    }
  }
  return broken;
}

export function leftOutWarning(name: string): string {
  return `The pattern "${name}" has a mistake and is left out. \`agent-patterns show ${name}\` says where.`;
}

export function specsIn(sources: ReadonlyMap<string, PatternSource>): PatternSpec[] {
  return [...sources.values()].map(({ spec }) => spec);
}
