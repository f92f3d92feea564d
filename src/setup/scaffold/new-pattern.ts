import { join } from "node:path";
import { stringify } from "yaml";
import { packagePath } from "../../package.ts";
import { yamlEntryRange } from "../../platform/data-files.ts";
import { misuse, UserError } from "../../platform/errors.ts";
import { readText } from "../../platform/files.ts";
import { HOME, OWN_PATTERNS } from "../../platform/paths.ts";
import { normalize, splice } from "../../platform/text.ts";
import { inLanguage } from "../../teams/agents/views.ts";
import type { PatternFolder } from "../../teams/patterns/load.ts";
import { folderNamed, patternFolders, readPattern, readPrompt } from "../../teams/patterns/load.ts";
import { name as nameSchema } from "../../teams/patterns/schema.ts";
import type { Project } from "../../teams/project.ts";
import { Changeset, type Plan } from "./changeset.ts";
import { jsonSchemas, PATTERN_SCHEMA_FILE } from "./pack.ts";

const STARTER = { path: packagePath("templates", "new"), shownAs: "templates/new", own: false };
const SCHEMA_LINE = `# yaml-language-server: $schema=../../schemas/${PATTERN_SCHEMA_FILE}\n`;

/** The files of a new pattern: a copy of `from`, or of a small team of two. */
export function planNewPattern({ repo, config }: Project, name: string, from?: string): Plan {
  const folders = patternFolders(repo.root);
  refuseName(name, from, folders);
  const folder = from === undefined ? STARTER : folderNamed(folders, from);
  const source = readPattern(from ?? "starter", folder);

  const text = normalize(readText(join(folder.path, "pattern.yaml")) ?? "").replace(SCHEMA_LINE, "");
  const description = inLanguage(source.spec.description, config.language);
  const described = from ? text : withEntry(text, "description", () => stringify({ description }).trim());
  const renamed = withEntry(described, "name", () => stringify({ name }).trim());
  // Two patterns with the same triggers would leave routing unsure of both.
  const without = (yaml: string, key: string): string =>
    withEntry(yaml, key, (entry) => entry.replace(/^/gm, "# "));
  const yaml = name === from ? renamed : ["triggers", "preferred"].reduce(without, renamed);

  const changeset = new Changeset(repo.root);
  changeset.write(`${OWN_PATTERNS}/${name}/pattern.yaml`, SCHEMA_LINE + yaml);
  changeset.write(`${HOME}/schemas/${PATTERN_SCHEMA_FILE}`, jsonSchemas().get(PATTERN_SCHEMA_FILE));
  // One prompt for each role, in the repo's language, so that the file which is edited is the one in use.
  for (const role of Object.keys(source.spec.roles ?? {}))
    changeset.write(`${OWN_PATTERNS}/${name}/${role}.md`, `${readPrompt(source, role, config.language)}\n`);

  return { changes: changeset.changes(), notices: [] };
}

function refuseName(name: string, from: string | undefined, folders: Map<string, PatternFolder>): void {
  const [issue] = nameSchema.safeParse(name).error?.issues ?? [];
  if (issue) throw misuse(`"${name}" cannot name a pattern.`, `${issue.message}.`);

  const [taken, folder] = [...folders].find(([known]) => known.toLowerCase() === name.toLowerCase()) ?? [];
  if (!folder || (!folder.own && name === from)) return;
  const edit = "Edit it, or choose another name.";
  if (folder.own) throw new UserError("name-clash", `${folder.shownAs} already exists.`, edit);
  const hint = `Choose another name, or replace it with a copy: agent-patterns new ${taken} --from ${taken}`;
  throw new UserError("name-clash", `"${taken}" is a built-in pattern.`, hint);
}

/** Rewrites one top-level entry in place, so that comments and layout stay. */
function withEntry(text: string, key: string, change: (entry: string) => string): string {
  const range = yamlEntryRange(text, key);
  return range ? splice(text, ...range, change(text.slice(...range))) : text;
}
