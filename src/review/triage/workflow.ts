// The workflow's first and last job: which jobs an event starts, and the comment on how each went.

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { getIssue, issuePath, listComments } from "../../github/issues.ts";
import { thisRepository, writerTest } from "../../github/repository.ts";
import { chunk } from "../../platform/collections.ts";
import { readLoosely } from "../../platform/data-files.ts";
import { misuse } from "../../platform/errors.ts";
import { namesIn } from "../../platform/files.ts";
import { codeList, escapeMentions, fenced } from "../../platform/markdown.ts";
import { OUTCOME_MARK } from "../../platform/paths.ts";
import { redactor } from "../../platform/secrets.ts";
import { fill } from "../../platform/templates.ts";
import { oneLine, shorten, stripControls } from "../../platform/text.ts";
import type { TriageConfig } from "../../teams/config.ts";
import type { Project } from "../../teams/project.ts";
import { reasonsToWait } from "../drafts/waits.ts";
import { TEAM_LABEL } from "../events.ts";
import { isInEffect, type Queue } from "../queue.ts";
import type { ReviewService } from "../service.ts";
import { type Chosen, chooseIssues, issueNumbers, objectionTo } from "./choose.ts";

/** One entry of the workflow's matrix. It holds no text of an issue's: only numbers and a pattern's name. */
export interface Job {
  /** Empty for triage. */
  pattern: string;
  /** Separated by spaces. */
  issues: string;
}

export interface JobPlan {
  jobs: Job[];
  skipped: Chosen["skipped"];
  /** Why the event is ignored, if it is. */
  ignored?: string;
}

/** What we read of an `issues`, `schedule` or `workflow_dispatch` payload. */
export const actionsEvent = z.object({
  schedule: z.string().optional(),
  sender: z.object({ login: z.string() }).optional(),
  issue: z.object({ number: z.int() }).optional(),
  label: z.object({ name: z.string() }).optional(),
  inputs: z.record(z.string(), z.string().nullish()).nullish(),
});

export type ActionsEvent = z.infer<typeof actionsEvent>;

const ISSUES_PER_JOB = 10;
// GitHub's limit for one matrix.
const MAX_JOBS = 256;

export async function planJobs(
  { github, queue }: ReviewService,
  config: TriageConfig,
  event: ActionsEvent,
): Promise<JobPlan> {
  const { schedule, sender, label, inputs } = event;
  const ignore = (ignored: string): JobPlan => ({ jobs: [], skipped: [], ignored });
  const repo = (await thisRepository(github)).name;
  const isWriter = writerTest(github, repo);
  if (!schedule && !(await isWriter(sender?.login))) return ignore("Its sender has no write access.");
  if (label && !label.name.startsWith(TEAM_LABEL)) return ignore("Its label names no team.");

  const { numbers, pattern } = askedBy(event);
  if (!pattern) {
    const mayRead = config.authors === "anyone" ? async () => true : isWriter;
    const limit = Math.min(numbers.length || config.limit, MAX_JOBS * ISSUES_PER_JOB);
    const { issues, skipped } = await chooseIssues(github, queue, { repo, numbers, limit, mayRead });
    const batches = chunk(issues, ISSUES_PER_JOB).map((batch) => batch.map(({ number }) => number).join(" "));
    return { jobs: batches.map((issues) => ({ pattern, issues })), skipped };
  }

  if (numbers.length === 0) {
    if (inputs?.request?.trim()) return { jobs: [{ pattern, issues: "" }], skipped: [] };
    throw misuse("The team has nothing to do.", "Give issues or a request.");
  }
  const plan: JobPlan = { jobs: [], skipped: [] };
  for (const number of new Set(numbers)) {
    // A team has a shell, so a stranger's text never becomes its request, whatever triage may read.
    const reason = await objectionTo(await getIssue(github, repo, number), isWriter);
    if (reason) plan.skipped.push({ issue: number, reason });
    else plan.jobs.push({ pattern, issues: String(number) });
  }
  return plan;
}

/** The issues that an event names, and the team that it hands them to. For triage that is empty. */
function askedBy({ issue, label, inputs }: ActionsEvent): { numbers: number[]; pattern: string } {
  const numbers = issue ? [issue.number] : issueNumbers(inputs?.issues?.match(/[^\s,]+/g) ?? []);
  const labelled = label?.name.startsWith(TEAM_LABEL) ? label.name.slice(TEAM_LABEL.length) : undefined;
  const pattern = (labelled ?? inputs?.pattern ?? "").trim();
  if (!pattern || numbers.length <= MAX_JOBS) return { numbers, pattern };
  throw misuse(`A workflow can start a team on at most ${MAX_JOBS} issues.`, "Give the rest to another run.");
}

const MAX_REASON_LENGTH = 2000;

/** What we read of `run --json`. An agent could have written it, so its text is shown only as code. */
const runResult = z.object({
  status: z.string().optional(),
  reason: z.string().optional(),
  work: z.object({ commit: z.string() }).optional(),
  error: z.object({ message: z.string() }).optional(),
});
type RunResult = z.infer<typeof runResult>;

export interface Outcomes {
  event: ActionsEvent;
  /** The jobs' artifacts. */
  folder: string;
  /** The address of the workflow's log. */
  log?: string;
}

/** Comments once on each issue that the event hands to a team, and gives their numbers. */
export async function commentOnOutcomes(
  { github, queue }: ReviewService,
  { config, catalog, repo: { root } }: Project,
  { event, folder, log }: Outcomes,
): Promise<number[]> {
  const { numbers, pattern } = askedBy(event);
  if (!pattern) return [];
  const repo = (await thisRepository(github)).name;
  const isWriter = writerTest(github, repo);
  if (!(await isWriter(event.sender?.login))) return [];

  const commented = [];
  for (const number of new Set(numbers)) {
    const issue = await getIssue(github, repo, number);
    if (!issue || issue.pull_request) continue;
    const result = resultIn(folder, number);
    const objection = !result && (catalog.has(pattern) ? await objectionTo(issue, isWriter) : "unknown");
    const outcome = result ? outcomeView(result, queue, root) : { [objection || "lost"]: true };
    const view = { team: codeList([shorten(oneLine(pattern), 100)]), log, ...outcome };
    const body = `${OUTCOME_MARK}\n${fill(`${config.language}/outcome.md`, view).trim()}`;
    // The job may be run again after GitHub has failed to answer.
    if ((await listComments(github, repo, issue)).some((comment) => comment.body === body)) continue;
    await github.write("POST", `${issuePath(repo, number)}/comments`, { body });
    commented.push(number);
  }
  return commented;
}

/** `download-artifact` gives each job a folder, unless there is only one. */
function resultIn(folder: string, issue: number): RunResult | undefined {
  const name = `result-${issue}.json`;
  const path = ["", ...namesIn(folder)].map((job) => join(folder, job, name)).find(existsSync);
  return path ? runResult.safeParse(readLoosely(path)).data : undefined;
}

function outcomeView({ status, reason, work, error }: RunResult, queue: Queue, root: string): object {
  const asCode = (text: string | undefined): string | undefined =>
    text && fenced(escapeMentions(shorten(stripControls(redactor()(text)), MAX_REASON_LENGTH)));
  if (status !== "passed") return { failed: true, reason: asCode(error?.message ?? reason ?? status) };
  const item = queue.drafts.findLast(({ draft }) => draft.commit === work?.commit);
  if (!item) return work ? { lost: true } : { unchanged: true };
  if (isInEffect(item)) return { url: item.note };
  return { waiting: item.id, reason: asCode(reasonsToWait(root, item)[0]?.message) };
}
