import { mkdirSync } from "node:fs";
import { join, posix } from "node:path";
import { withFrontmatter } from "../agents/frontmatter.ts";
import { modelOf, type Project } from "../config/project.ts";
import { branchFor, type Workspace } from "../git/workspace.ts";
import { createWorktree, useWorkTree } from "../git/worktree.ts";
import type { RunStart } from "../journal/events.ts";
import type { Journal } from "../journal/journal.ts";
import { canAct, hasRunStep, patternsUnder, rolesUnder } from "../patterns/pattern.ts";
import { messageOf, UserError } from "../platform/errors.ts";
import { readText } from "../platform/files.ts";
import { CONFIG_FILE, INSTRUCTIONS_FILE } from "../platform/places.ts";
import { listOf } from "../platform/shape.ts";
import { normalize, slug } from "../platform/text.ts";
import { type RunRequest, verifyCommands } from "./request.ts";
import type { Team } from "./team.ts";

/** Makes the run's workspace, and freezes everything that a resume will need. */
export function prepareStart(request: RunRequest, id: string, { folder, redact }: Journal): RunStart {
  const { project, pattern, servers } = request.team;
  const { repo, config, catalog } = project;
  const topic = slug(redact(request.text));
  makeRecordsFolder(project);
  const inPlace = (): Workspace =>
    mayChange(request.team) ? useWorkTree(repo, id, folder) : { root: repo.root };
  const workspace = request.worktree ? createWorktree(repo, branchFor(id, topic)) : inPlace();
  return {
    id,
    pattern: pattern.name,
    request: request.text,
    language: config.language,
    specs: patternsUnder(catalog, pattern).map(({ spec }) => spec),
    agents: frozenAgents(request.team, uncommittedInstructions(repo.root, workspace.root)),
    servers,
    verify: verifyCommands(request),
    alwaysVerify: request.verify.length > 0,
    publish: config.publish,
    origin: repo.root,
    record: posix.join(config.records, `${id}-${topic || pattern.name}.md`),
    workspace,
  };
}

function mayChange({ project: { catalog }, pattern }: Team): boolean {
  return rolesUnder(catalog, pattern).some(canAct) || patternsUnder(catalog, pattern).some(hasRunStep);
}

function frozenAgents({ project, pattern, agents }: Team, guardrails: string): RunStart["agents"] {
  const entries = rolesUnder(project.catalog, pattern).flatMap((role) =>
    agents
      .filter(({ name }) => name === role.agent)
      .map(({ data, body }) => {
        const model =
          modelOf(project.config, role) ?? listOf(data.model).find((each) => typeof each === "string");
        return [role.agent, { file: withFrontmatter({ data, body: body + guardrails }), model }];
      }),
  );
  return Object.fromEntries(entries);
}

/** Before anything is paid for: a run that cannot write its record cannot end. */
function makeRecordsFolder({ repo, config }: Project): void {
  try {
    mkdirSync(join(repo.root, config.records), { recursive: true });
  } catch (cause) {
    throw new UserError({
      code: "no-records",
      message: `The folder for records, ${config.records}, cannot be made: ${messageOf(cause)}`,
      hint: `Name another as \`records\` in ${CONFIG_FILE}.`,
      cause,
    });
  }
}

/** A fresh worktree has AGENTS.md only as it was committed, which may be without the guardrails. */
function uncommittedInstructions(origin: string, root: string): string {
  const [current, committed] = [origin, root].map((folder) =>
    normalize(readText(join(folder, INSTRUCTIONS_FILE)) ?? ""),
  );
  return current === committed ? "" : `\n${current}`;
}
