import { createHash } from "node:crypto";
import { join } from "node:path";
import { type AgentFile, agentPath, agentsIn, CLAUDE_FOLDER, parseAgent } from "../agents/agent-file.ts";
import { toSubagent } from "../agents/claude.ts";
import { withFrontmatter } from "../agents/frontmatter.ts";
import { renderAgents } from "../agents/render.ts";
import type { Project } from "../config/project.ts";
import { withoutOwnHooks } from "../guard/agent-hooks.ts";
import { UserError } from "../platform/errors.ts";
import { readText } from "../platform/files.ts";
import { normalize, savedLike } from "../platform/text.ts";
import { Changeset } from "./changeset.ts";
import type { Notice, Plan } from "./plan.ts";

export interface ExportPlan extends Plan {
  /** The leads, by Claude Code's names. */
  leads: string[];
  lost: { path: string; what: string[] }[];
}

// Each file carries its own checksum, so an export needs no lock and outlives `remove`.
const STAMP = /^# Exported by agent-patterns: ([0-9a-f]{12})\n/m;

/** What it takes to bring .claude/agents up to date. A file that the user wrote or edited is never changed. */
export function planExport(project: Project): ExportPlan {
  const { root } = project.repo;
  const changeset = new Changeset(root);
  const generated = renderAgents(project);
  const roles = generated.flatMap(({ name, role }) => (role ? [name] : []));
  const subagents = generated.map(({ name, role }) => ({
    ...toSubagent(withoutOurHooks(installedAgent(root, name)), roles, project.config.language),
    // Copilot reads this folder too, and skips a file that is named like one of its own.
    path: `${CLAUDE_FOLDER}/${name}.md`,
    role,
  }));
  const wanted = new Map(subagents.map((agent) => [agent.path, stamped(withFrontmatter(agent))]));
  refuseClashes(root, changeset, subagents);

  const notices: Notice[] = [];
  for (const path of new Set([...wanted.keys(), ...exportedFiles(root)])) {
    const [saved, text] = [changeset.read(path), wanted.get(path)];
    if (saved !== undefined && isEdited(normalize(saved))) notices.push({ kind: "kept", path });
    else changeset.write(path, text && savedLike(saved ?? "", text));
  }
  return {
    changes: changeset.changes(),
    notices,
    leads: subagents.flatMap(({ name, role }) => (role ? [] : [name])),
    lost: subagents.flatMap(({ path, lost }) => (lost.length > 0 ? [{ path, what: lost }] : [])),
  };
}

/** The files that an earlier export wrote. */
export function exportedFiles(root: string): string[] {
  const isTheirs = (file: string): boolean => file.slice(CLAUDE_FOLDER.length + 1).includes("/");
  return agentsIn(join(root, CLAUDE_FOLDER), CLAUDE_FOLDER, isTheirs)
    .map(({ file }) => file)
    .filter((file) => isStamped(readText(join(root, file))));
}

function withoutOurHooks(agent: AgentFile): AgentFile {
  return { ...agent, data: withoutOwnHooks(agent.data) };
}

/** From the file and not the pattern, so that the user's edits carry over. */
function installedAgent(root: string, name: string): AgentFile {
  const file = agentPath(name);
  const text = readText(join(root, file), file);
  if (text !== undefined) return parseAgent(file, text);
  const hint = `Run \`agent-patterns sync --take ${file}\`.`;
  throw new UserError({ code: "invalid-agent", message: `${file} is missing. Nothing was written.`, hint });
}

function refuseClashes(
  root: string,
  changeset: Changeset,
  subagents: { name: string; path: string }[],
): void {
  const ours = new Set([...subagents.map(({ path }) => path), ...exportedFiles(root)]);
  const theirs = agentsIn(join(root, CLAUDE_FOLDER), CLAUDE_FOLDER, (file) => ours.has(file));
  const owners = new Map(theirs.map(({ name, file }) => [name, file]));
  const clashes = subagents.flatMap(({ name, path }) => {
    const [saved, owner] = [changeset.read(path), owners.get(name)];
    owners.set(name, path);
    if (saved !== undefined && !isStamped(saved))
      return [`${path} is yours, and a generated file has the same name.`];
    return owner ? [`${owner} and ${path} would both be named "${name}".`] : [];
  });
  if (clashes.length === 0) return;
  throw new UserError({
    code: "name-clash",
    message: `${clashes.join("\n")}\nNothing was written.`,
    hint: "Rename yours (the file, and the `name` in it).",
  });
}

function stamped(text: string): string {
  const sum = createHash("sha256").update(text).digest("hex").slice(0, 12);
  return text.replace("---\n", `---\n# Exported by agent-patterns: ${sum}\n`);
}

function isStamped(saved = ""): boolean {
  return STAMP.test(normalize(saved));
}

function isEdited(text: string): boolean {
  return stamped(text.replace(STAMP, "")) !== text;
}
