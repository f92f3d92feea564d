import { type AgentFile, CLAUDE_FOLDER, idOf } from "../agents/agent-file.ts";
import { BUILT_IN_AGENTS } from "../agents/catalogue.ts";
import { type Finding, finding } from "./finding.ts";

/** Agents that lose their file name or their `name` to another. Both lists are in Copilot's order. */
export function lintNames(agents: readonly AgentFile[], personal: readonly AgentFile[]): Finding[] {
  const byId = new Map<string, AgentFile>();
  const byName = new Map<string, AgentFile>();

  return [...personal, ...agents].flatMap((agent) => {
    const { file, name, lineOf } = agent;
    const twin = byId.get(idOf(file));
    const rival = twin ?? byName.get(name);
    if (!twin) byId.set(idOf(file), agent);
    if (!rival) byName.set(name, agent);

    const warn = (rule: "duplicate-name" | "shadowed-name", message: string): Finding[] => [
      finding(rule, file, lineOf("name"), message),
    ];
    if (!rival) {
      const message = `"${name}" is also the name of a built-in agent. Rename yours.`;
      return BUILT_IN_AGENTS.includes(name) ? warn("shadowed-name", message) : [];
    }
    if (personal.includes(rival)) {
      return warn("shadowed-name", `Your personal ${rival.file} is used in its place. Rename one of them.`);
    }
    if (!twin)
      return warn("duplicate-name", `${rival.file} is also named "${name}", and wins. Rename one of them.`);
    return isCopyForClaude(file, twin.file)
      ? []
      : warn(
          "shadowed-name",
          `${twin.file} has the same file name, and is loaded instead. Rename one of them.`,
        );
  });
}

/** One agent kept for both programs under one file name, so that Copilot sees it once. */
export function isCopyForClaude(file: string, original: string): boolean {
  return file.includes(`${CLAUDE_FOLDER}/`) && !original.includes(`${CLAUDE_FOLDER}/`);
}
