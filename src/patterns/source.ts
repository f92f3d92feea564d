import { join } from "node:path";
import matter from "gray-matter";
import { packagePath } from "../package.ts";
import { FileError } from "../platform/errors.ts";
import { namesIn, readText } from "../platform/files.ts";
import { OWN_PATTERNS } from "../platform/places.ts";
import type { SchemaError } from "../platform/shape.ts";
import type { Language } from "../platform/templates.ts";
import { asListed, normalize } from "../platform/text.ts";
import { parseYaml, type YamlFile } from "../platform/yaml.ts";
import { checkWords, spellAsDeclared } from "./check-words.ts";
import { LIMITS } from "./limits.ts";
import { type PatternSpec, patternSchema } from "./schema.ts";

/** A folder that holds a pattern.yaml and its prompts. */
export interface PatternFolder {
  path: string;
  /** The path to show: from the repo's root, for a pattern of the user's own. */
  shownAs: string;
  own: boolean;
}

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
    throw new FileError("invalid-file", [{ file, line: 1, message: "There is no pattern.yaml.", fix }]);
  }

  const parse = (): YamlFile<PatternSpec> => parseYaml(file, text, patternSchema);
  if (!folder.own) return { ...folder, spec: builtInSpec(text), refuse: (errors) => parse().refuse(errors) };

  const { value: spec, refuse } = parse();
  spec.name = asListed(spec.name, [name]);
  spellAsDeclared(spec);
  const errors = checkWords(spec);
  if (spec.name !== name) {
    errors.unshift({
      path: ["name"],
      message: `The name differs from the folder's.`,
      fix: `Write name: ${name}`,
    });
  }
  if (errors.length > 0) throw refuse(errors);
  return { ...folder, spec, refuse };
}

/** The tests hold our own files to the schema. gray-matter's parser keeps no positions, and is much quicker. */
function builtInSpec(text: string): PatternSpec {
  return matter(`---\n${text}\n---`, {}).data as PatternSpec;
}

/** `<role>.<language>.md`, or `<role>.md` where there is no translation. */
export function readPrompt(source: PatternSource, role: string, language: Language): string {
  const read = (file: string): string | undefined =>
    readText(join(source.path, file), `${source.shownAs}/${file}`);
  const prompt = normalize(read(`${role}.${language}.md`) ?? read(`${role}.md`) ?? "").trim();
  const refuse = (message: string, fix: string): FileError =>
    source.refuse([{ path: ["roles", role], message, fix }]);
  if (prompt === "") throw refuse(`Role "${role}" has no prompt.`, `Write ${role}.md beside this file.`);
  if (prompt.length > LIMITS.promptCharacters) {
    throw refuse(`The prompt of "${role}" is over the limit of 25,000 characters.`, "Shorten it.");
  }
  return prompt;
}
