import { mkdirSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import { withFrontmatter } from "../agents/frontmatter.ts";
import { modelOf, type Project } from "../config/project.ts";
import { firstLineTitle } from "../engine/title.ts";
import { asPlanner } from "../engine/walk/plan.ts";
import { currentRef } from "../git/branches.ts";
import { commitOf } from "../git/git.ts";
import { uncommittedPaths } from "../git/status.ts";
import { readFile } from "../git/trees.ts";
import { withoutOwnHooks } from "../guard/agent-hooks.ts";
import type { RunStart } from "../journal/events.ts";
import { isRecord } from "../journal/folders.ts";
import type { Journal, NewEvent } from "../journal/journal.ts";
import { canAct, patternsUnder, rolesUnder } from "../patterns/pattern.ts";
import { messageOf, UserError } from "../platform/errors.ts";
import { readText } from "../platform/files.ts";
import { CONFIG_FILE, INSTRUCTIONS_FILE } from "../platform/places.ts";
import { listOf } from "../platform/shape.ts";
import { normalize, slug, someOf } from "../platform/text.ts";
import { branchFor } from "../workspace/branch.ts";
import { openStore } from "../workspace/store.ts";
import { isToolOutput } from "../workspace/tool-output.ts";
import { COMPARER, comparerFile } from "./attempts/compare.ts";
import type { RunPlan } from "./plan.ts";
import { fromCommit, fromWorkTree } from "./starting-point.ts";
import { mayChange } from "./team.ts";

/** Finds the run's starting point, and freezes everything that a resume will need. `root` is the place for its copy. */
export function prepareStart(
  request: RunPlan,
  id: string,
  { folder, redact }: Journal,
  root: string,
): { start: RunStart; events: NewEvent[] } {
  const { team, settings, source } = request;
  const { project, pattern, servers } = team;
  const { repo, config, catalog } = project;
  const { verify } = request.checks;
  const endsOnBranch = request.worktree || (settings.pr && mayChange(team));
  const head = commitOf(repo.root, "HEAD");
  const commit = source.commit ?? head;

  const topic = slug(redact(settings.title ?? source.subject ?? firstLineTitle(request.text)));
  const record = posix.join(config.records, `${id}-${topic || pattern.name}.md`);

  const store = openStore(repo, folder);
  const attempts = request.attempts && commit ? { count: request.attempts, topic, commit } : undefined;
  const plain =
    !endsOnBranch && (mayChange(team) || verify.length > 0) ? fromWorkTree(store, root, record) : undefined;
  const onBranch =
    endsOnBranch && commit && !attempts
      ? fromCommit(
          store,
          root,
          commit,
          branchFor(id, topic),
          source.commit ? undefined : currentRef(repo.root),
        )
      : undefined;
  const leftOut = endsOnBranch
    ? uncommittedPaths(repo.root).filter((path) => !isRecord(path, record) && !isToolOutput(path))
    : [];
  const guardrails = endsOnBranch && commit && !source.pull ? uncommittedInstructions(repo.root, commit) : "";
  const { base, reviewBase, material, subject, closes, needsPerson, pull } = source;
  const start: RunStart = {
    id,
    pattern: pattern.name,
    request: request.text,
    language: config.language,
    specs: patternsUnder(catalog, pattern).map(({ spec }) => spec),
    agents: frozenAgents(request, guardrails),
    servers,
    ...request.checks,
    alwaysVerify: request.verify.length > 0,
    prove: request.prove,
    plan: request.plan,
    attempts,
    ghAllow: config.gh.allow,
    publish: config.publish,
    origin: repo.root,
    record,
    head,
    workspace: (plain ?? onBranch)?.workspace,
    commitsUnresolved: request.worktree,
    ...{ base, reviewBase, material, subject, closes, needsPerson, pull },
  };
  const notes = [
    ...request.notices,
    leftOut.length > 0 &&
      `The run started from a commit, without your uncommitted changes to: ${someOf(leftOut, 20)}`,
    plain?.leftOut.length &&
      `The team did not get what is in a nested repository, is uncommitted in a submodule, or cannot be read: ${someOf(plain.leftOut)}`,
  ];
  return { start, events: notes.flatMap((text) => (text ? { type: "noted" as const, text } : [])) };
}

function frozenAgents(
  { team: { project, pattern, agents }, plan, attempts, personal }: RunPlan,
  guardrails: string,
): RunStart["agents"] {
  const entries = rolesUnder(project.catalog, pattern).flatMap((role) =>
    agents
      .filter(({ name }) => name === role.agent)
      .flatMap(({ data, body }) => {
        const model =
          modelOf(project.config, role) ??
          listOf(data.model).find((each) => typeof each === "string") ??
          (personal && modelOf(personal, role)) ??
          personal?.model;
        const frozen = (keys: object): object => ({
          file: withFrontmatter({ data: { ...withoutOwnHooks(data), ...keys }, body: body + guardrails }),
          model,
        });
        const { agent: name, tools } = asPlanner(role);
        return [[role.agent, frozen({})], ...(plan && canAct(role) ? [[name, frozen({ name, tools })]] : [])];
      }),
  );
  const { language, models } = project.config;
  const model = models.reviewer ?? personal?.models.reviewer ?? personal?.model;
  const comparer = { file: comparerFile(language), model };
  return Object.fromEntries([...entries, ...(attempts ? [[COMPARER.agent, comparer]] : [])]);
}

/** Before anything is paid for: a run that cannot write its record cannot end. */
export function makeRecordsFolder({ repo, config }: Project): void {
  try {
    mkdirSync(resolve(repo.root, config.records), { recursive: true });
  } catch (cause) {
    throw new UserError({
      code: "no-records",
      message: `The folder for records, ${config.records}, cannot be made: ${messageOf(cause)}`,
      hint: `Name another as \`records\` in ${CONFIG_FILE}.`,
      cause,
    });
  }
}

/** A copy that starts from a commit has AGENTS.md as it was committed, which may be without the guardrails. */
function uncommittedInstructions(origin: string, commit: string): string {
  const current = normalize(readText(join(origin, INSTRUCTIONS_FILE)) ?? "");
  const committed = normalize(readFile(origin, commit, INSTRUCTIONS_FILE) ?? "");
  return current.trim() === committed.trim() ? "" : `\n${current}`;
}
