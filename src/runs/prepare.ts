import { mkdirSync, realpathSync } from "node:fs";
import { join, posix, relative, resolve } from "node:path";
import { withFrontmatter } from "../agents/frontmatter.ts";
import { modelOf, type Project } from "../config/project.ts";
import { firstLineTitle } from "../engine/title.ts";
import { asPlanner } from "../engine/walk/plan.ts";
import { resolveBase } from "../git/base.ts";
import { snapshotWorkTree, useWorkTree } from "../git/in-place.ts";
import { headOf } from "../git/roles/state.ts";
import type { Snapshot } from "../git/snapshot.ts";
import { branchFor, runRef, type Workspace } from "../git/workspace.ts";
import { createWorktree } from "../git/worktree.ts";
import type { RunStart } from "../journal/events.ts";
import type { Journal, NewEvent } from "../journal/journal.ts";
import { canAct, canEdit, hasRunStep, patternsUnder, rolesUnder } from "../patterns/pattern.ts";
import { messageOf, misuse, UserError } from "../platform/errors.ts";
import { readText } from "../platform/files.ts";
import { CONFIG_FILE, INSTRUCTIONS_FILE } from "../platform/places.ts";
import { listOf } from "../platform/shape.ts";
import { normalize, slug } from "../platform/text.ts";
import { COMPARER, comparerFile } from "./attempts/compare.ts";
import { backUpWorkTree } from "./backups.ts";
import { type RunRequest, verifyCommands } from "./request.ts";
import { type Team, usesChecks } from "./team.ts";

/** Makes the run's workspace, backs the person's files up, and freezes everything that a resume will need. */
export function prepareStart(
  request: RunRequest,
  id: string,
  { folder, redact }: Journal,
): { start: RunStart; events: NewEvent[]; files?: Snapshot } {
  const { team, settings, source } = request;
  const { project, pattern, servers } = team;
  const { repo, config, catalog } = project;
  const verify = verifyCommands(request);
  if (request.prove && verify.length === 0)
    throw misuse("--prove needs a check to run.", 'Add --verify "<your test command>".');
  const head = headOf(repo.root).commit;
  if (!head && !source.commit && (request.attempts || (settings.pr && mayChange(team))))
    throw new UserError({
      code: "no-commit",
      message: `${request.attempts ? "--attempts" : "--pr"} needs a commit to start from.`,
      hint: "Make a first commit.",
    });
  makeRecordsFolder(project);
  const topic = slug(redact(settings.title ?? source.subject ?? firstLineTitle(request.text)));
  const record = posix.join(config.records, `${id}-${topic || pattern.name}.md`);
  const copy = listOf(config.copy);

  const persons = mayChange(team) ? snapshotWorkTree(repo.root, folder, record) : undefined;
  const attempts = request.attempts ? planAttempts(request, request.attempts, topic) : undefined;
  const inPlace = (): Workspace =>
    persons && !attempts ? useWorkTree(repo.root, persons) : { root: repo.root, head };
  const workspace =
    request.worktree && !attempts
      ? createWorktree(repo, branchFor(id, topic), source.commit ?? "HEAD", copy)
      : inPlace();
  const { base, reviewBase, material, subject, closes, needsPerson, pull } = source;
  const start: RunStart = {
    id,
    pattern: pattern.name,
    request: request.text,
    language: config.language,
    specs: patternsUnder(catalog, pattern).map(({ spec }) => spec),
    agents: frozenAgents(request, source.pull ? "" : uncommittedInstructions(repo.root, workspace.root)),
    servers,
    verify,
    alwaysVerify: request.verify.length > 0,
    setup: usesChecks(team) ? listOf(config.setup) : [],
    copy,
    tests: config.tests === undefined ? undefined : listOf(config.tests),
    protect: [...listOf(config.protect), ...request.protect],
    prove: request.prove,
    plan: request.plan,
    attempts,
    ghAllow: config.gh.allow,
    publish: config.publish,
    origin: repo.root,
    record,
    subfolder: (request.verify.length > 0 && relative(repo.root, realpathSync(request.dir))) || undefined,
    workspace,
    ...{ base, reviewBase, material, subject, closes, needsPerson, pull },
  };
  return {
    start,
    files: workspace.headRef ? persons : undefined,
    events: persons ? backUpWorkTree(repo.root, folder, runRef("before", id), persons) : [],
  };
}

function planAttempts(
  { team, plan, source }: RunRequest,
  count: number,
  topic: string,
): RunStart["attempts"] {
  const { repo, catalog } = team.project;
  if (plan)
    throw misuse(
      "--attempts cannot be used with --plan: each attempt would have a plan of its own.",
      "Put the plan in the request.",
    );
  if (
    !rolesUnder(catalog, team.pattern).some(canEdit) ||
    patternsUnder(catalog, team.pattern).some(hasRunStep)
  )
    throw misuse(
      `--attempts is for a team that edits files and has no \`run:\` step, unlike ${team.pattern.name}.`,
      "Try it with solo.",
    );
  return { count, topic, commit: source.commit ?? resolveBase(repo.root, "HEAD").commit };
}

export function mayChange({ project: { catalog }, pattern }: Team): boolean {
  return rolesUnder(catalog, pattern).some(canAct) || patternsUnder(catalog, pattern).some(hasRunStep);
}

function frozenAgents(
  { team: { project, pattern, agents }, plan, attempts }: RunRequest,
  guardrails: string,
): RunStart["agents"] {
  const entries = rolesUnder(project.catalog, pattern).flatMap((role) =>
    agents
      .filter(({ name }) => name === role.agent)
      .flatMap(({ data, body }) => {
        const model =
          modelOf(project.config, role) ?? listOf(data.model).find((each) => typeof each === "string");
        const frozen = (keys: object): object => ({
          file: withFrontmatter({ data: { ...data, ...keys }, body: body + guardrails }),
          model,
        });
        const { agent: name, tools } = asPlanner(role);
        return [[role.agent, frozen({})], ...(plan && canAct(role) ? [[name, frozen({ name, tools })]] : [])];
      }),
  );
  const { language, models } = project.config;
  const comparer = { file: comparerFile(language), model: models.reviewer };
  return Object.fromEntries([...entries, ...(attempts ? [[COMPARER.agent, comparer]] : [])]);
}

/** Before anything is paid for: a run that cannot write its record cannot end. */
function makeRecordsFolder({ repo, config }: Project): void {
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

/** A fresh worktree has AGENTS.md only as it was committed, which may be without the guardrails. */
function uncommittedInstructions(origin: string, root: string): string {
  const [current, committed] = [origin, root].map((folder) =>
    normalize(readText(join(folder, INSTRUCTIONS_FILE)) ?? ""),
  );
  return current === committed ? "" : `\n${current}`;
}
