import { join } from "node:path";
import { isMap, isNode, isScalar, parseDocument, stringify } from "yaml";
import { inLanguage } from "../agents/views.ts";
import { PATTERN_SCHEMA_FILE } from "../config/json-schemas.ts";
import type { Project } from "../config/project.ts";
import { packagePath } from "../package.ts";
import { unknownPattern } from "../patterns/load.ts";
import { name as nameSchema } from "../patterns/schema.ts";
import { type PatternFolder, patternFolders, readPattern, readPrompt } from "../patterns/source.ts";
import { UserError } from "../platform/errors.ts";
import { readText } from "../platform/files.ts";
import { OWN_PATTERNS } from "../platform/places.ts";
import { normalize } from "../platform/text.ts";
import { Changeset } from "./changeset.ts";
import type { Plan } from "./plan.ts";

const STARTER: PatternFolder = {
  path: packagePath("templates", "new"),
  shownAs: "templates/new",
  own: false,
};
const SCHEMA_LINE = `# yaml-language-server: $schema=../../schemas/${PATTERN_SCHEMA_FILE}\n`;

/** The files of a new pattern: a copy of `from`, or of a small team of two. */
export function planNewPattern({ repo, config }: Project, name: string, from?: string): Plan {
  const folders = patternFolders(repo.root);
  refuseName(name, from, folders);
  const folder = from === undefined ? STARTER : folders.get(from);
  if (!folder) throw unknownPattern(from ?? "", [...folders.keys()]);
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
  // One prompt for each role, in the repo's language, so that the file which is edited is the one in use.
  for (const role of Object.keys(source.spec.roles ?? {})) {
    changeset.write(`${OWN_PATTERNS}/${name}/${role}.md`, `${readPrompt(source, role, config.language)}\n`);
  }
  return { changes: changeset.changes(), notices: [] };
}

function refuseName(name: string, from: string | undefined, folders: Map<string, PatternFolder>): void {
  const [issue] = nameSchema.safeParse(name).error?.issues ?? [];
  if (issue) {
    throw new UserError({
      code: "usage",
      message: `"${name}" cannot name a pattern.`,
      hint: `${issue.message}.`,
    });
  }
  const [taken, folder] = [...folders].find(([known]) => known.toLowerCase() === name.toLowerCase()) ?? [];
  if (!folder || (!folder.own && name === from)) return;
  throw new UserError({
    code: "name-clash",
    message: folder.own ? `${folder.shownAs} already exists.` : `"${taken}" is a built-in pattern.`,
    hint: folder.own
      ? "Edit it, or choose another name."
      : `Choose another name, or replace it with a copy: agent-patterns new ${taken} --from ${taken}`,
  });
}

/** Rewrites one top-level entry in place, so that comments and layout stay. */
function withEntry(text: string, key: string, change: (entry: string) => string): string {
  const { contents } = parseDocument(text);
  const pair = isMap(contents) && contents.items.find((item) => isScalar(item.key) && item.key.value === key);
  if (!pair || !isNode(pair.value)) return text;
  const start = pair.key.range[0];
  const entry = text.slice(start, pair.value.range[1]).trimEnd();
  return text.slice(0, start) + change(entry) + text.slice(start + entry.length);
}
