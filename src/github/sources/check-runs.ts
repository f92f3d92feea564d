// Which of a commit's check runs stand, and what they noted.
import * as z from "zod";
import { unless } from "../api.ts";
import type { Reference } from "./reference.ts";

const text = z.string().nullish();
const checkRun = z.object({
  id: z.number(),
  name: z.string(),
  conclusion: text,
  details_url: text,
  app: z.object({ slug: text }).nullish(),
  check_suite: z.object({ id: z.number() }).nullish(),
  output: z.object({ title: text, summary: text, text, annotations_count: z.int().default(0) }).nullish(),
});
const workflowRun = z.object({ check_suite_id: z.number().optional(), workflow_id: z.number(), event: text });
const annotation = z.object({ path: z.string(), start_line: z.int(), annotation_level: text, message: text });

export type GitHubCheck = z.infer<typeof checkRun>;

/** The latest result of each job. GitHub also lists the earlier ones if a workflow has started again. Undefined if the token may not read them. */
export async function latestCheckRuns(
  { github, repo }: Reference,
  commit: string,
): Promise<GitHubCheck[] | undefined> {
  const path = `repos/${repo}/commits/${commit}/check-runs`;
  const listed = await github.all(path, checkRun, "check_runs").catch(unless(403));
  // A job that was skipped says nothing about its earlier failure.
  const runs = listed?.filter(({ conclusion }) => conclusion !== "skipped").sort((a, b) => a.id - b.id);
  if (!runs || new Set(runs.map(({ name }) => name)).size === runs.length) return runs;

  // Two workflows may each have a job named `test`.
  const workflows = await github
    .all(`repos/${repo}/actions/runs?head_sha=${commit}`, workflowRun, "workflow_runs")
    .catch(unless(403, 404));
  const jobOf = ({ app, name, check_suite: suite }: GitHubCheck): string => {
    const workflow = suite && workflows?.find(({ check_suite_id }) => check_suite_id === suite.id);
    return JSON.stringify([app?.slug, workflow?.workflow_id, workflow?.event, name]);
  };
  return [...new Map(runs.map((run) => [jobOf(run), run])).values()];
}

export async function annotationsOf(
  { github, repo }: Reference,
  { id, output }: GitHubCheck,
): Promise<string[]> {
  if (!output?.annotations_count) return [];
  const notes = await github.all(`repos/${repo}/check-runs/${id}/annotations`, annotation);
  return notes.map((note) => `${note.path}:${note.start_line}: ${note.annotation_level}: ${note.message}`);
}

/** Actions reports a job that ran out of time as cancelled. Only an annotation tells it from one that was stopped. */
export async function withTimeOut(reference: Reference, run: GitHubCheck): Promise<GitHubCheck> {
  const notes = run.conclusion === "cancelled" ? await annotationsOf(reference, run) : [];
  return notes.some((note) => /exceeded the maximum execution time/i.test(note))
    ? { ...run, conclusion: "timed_out" }
    : run;
}
