import * as z from "zod";
import type { TriageConfig } from "../config/triage.ts";
import { getIssue } from "../github/issues.ts";
import { thisRepository } from "../github/repository.ts";
import { writerTest } from "../github/writers.ts";
import { UserError } from "../platform/errors.ts";
import type { ReviewService } from "../queue/service.ts";
import { TEAM_LABEL } from "../queue/words.ts";
import { chooseIssues, issueNumbers, objectionTo, type SkipReason } from "./choose.ts";

/** One entry of the workflow's matrix. It holds no text of an issue's: only numbers and a pattern's name. */
export interface Job {
  /** Empty for triage. */
  pattern: string;
  /** Separated by spaces. */
  issues: string;
}

export interface JobPlan {
  jobs: Job[];
  skipped: { issue: number; reason: SkipReason }[];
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
const MOST_JOBS = 256;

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
    const limit = Math.min(numbers.length || config.limit, MOST_JOBS * ISSUES_PER_JOB);
    const { issues, skipped } = await chooseIssues(github, queue, { repo, numbers, limit, mayRead });
    return { jobs: triageJobs(issues.map(({ number }) => number)), skipped };
  }

  if (numbers.length === 0) {
    if (inputs?.request?.trim()) return { jobs: [{ pattern, issues: "" }], skipped: [] };
    throw new UserError({
      code: "usage",
      message: "The team has nothing to do.",
      hint: "Give issues or a request.",
    });
  }
  const plan: JobPlan = { jobs: [], skipped: [] };
  for (const number of new Set(numbers.slice(0, MOST_JOBS))) {
    // A team has a shell, so a stranger's text never becomes its request, whatever triage may read.
    const reason = await objectionTo(await getIssue(github, repo, number), isWriter);
    if (reason) plan.skipped.push({ issue: number, reason });
    else plan.jobs.push({ pattern, issues: String(number) });
  }
  return plan;
}

/** The issues that an event names, and the team that it hands them to. For triage that is empty. */
export function askedBy({ issue, label, inputs }: ActionsEvent): { numbers: number[]; pattern: string } {
  const numbers = issue ? [issue.number] : issueNumbers(inputs?.issues?.match(/[^\s,]+/g) ?? []);
  const labelled = label?.name.startsWith(TEAM_LABEL) ? label.name.slice(TEAM_LABEL.length) : undefined;
  return { numbers, pattern: (labelled ?? inputs?.pattern ?? "").trim() };
}

function triageJobs(numbers: number[]): Job[] {
  return Array.from({ length: Math.ceil(numbers.length / ISSUES_PER_JOB) }, (_, job) => ({
    pattern: "",
    issues: numbers.slice(job * ISSUES_PER_JOB, (job + 1) * ISSUES_PER_JOB).join(" "),
  }));
}
