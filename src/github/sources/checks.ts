// What a commit's failed checks say.

import * as z from "zod";
import type { Material } from "../../engine/journal/events.ts";
import { failingPart } from "../../platform/excerpt.ts";
import { joinParts, normalize, stripControls } from "../../platform/text.ts";
import { GitHubError, unless } from "../api.ts";
import { asMaterial, type Reference } from "./reference.ts";

const RED = ["failure", "timed_out", "action_required", "startup_failure", "error"];
const MAX_LOG_LENGTH = 8000;
// A matrix can fail fifty times for one reason, so the logs share this much.
const ALL_LOGS = 40_000;
const SHORTEST_LOG = 1500;
const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/gm;

const text = z.string().nullish();
const status = z.object({ context: z.string(), state: z.string(), description: text, target_url: text });

/** What each failed check of the commit says: the failing part of its log, or else its own report. */
export async function redChecks(reference: Reference, commit: string): Promise<Material[]> {
  const { github, repo } = reference;
  const path = `repos/${repo}/commits/${commit}`;
  const latest = await latestCheckRuns(reference, commit);
  const runs = latest && (await Promise.all(latest.map((run) => withTimeOut(reference, run))));
  const statuses = await github.all(`${path}/status`, status, "statuses").catch(unless(403, 404));

  const failed = runs?.filter(({ conclusion }) => RED.includes(conclusion ?? "")) ?? [];
  const most = Math.max(SHORTEST_LOG, Math.min(MAX_LOG_LENGTH, Math.floor(ALL_LOGS / failed.length)));
  const material = [];
  for (const run of failed) {
    const output = failingPart(await fetchOutput(reference, run), most);
    material.push(asMaterial(`the check "${run.name}", which ended in ${run.conclusion}`, output));
  }
  for (const { context, state, description, target_url } of statuses ?? []) {
    if (!RED.includes(state)) continue;
    const report = joinParts([description, "Its log is not on GitHub.", target_url], "\n\n");
    material.push(asMaterial(`the check "${context}", which ended in ${state}`, report));
  }
  const cancelled = runs?.flatMap(({ name, conclusion }) => (conclusion === "cancelled" ? name : [])) ?? [];
  if (cancelled.length > 0)
    material.push(asMaterial("the checks that were cancelled, and have no result", cancelled.join("\n")));
  if (!runs)
    material.push(asMaterial("the checks", "This token may not read them, so some may have failed."));
  return material;
}

async function fetchOutput(reference: Reference, run: CheckRun): Promise<string> {
  const { github, repo } = reference;
  const { id, app, output, details_url } = run;
  let lack = "Its log is not on GitHub.";
  if (app?.slug === "github-actions") {
    try {
      // A job has the id of its check run.
      return failedSteps(await github.text(`repos/${repo}/actions/jobs/${id}/logs`));
    } catch (error) {
      if (!(error instanceof GitHubError) || error.status === 401) throw error;
      lack =
        error.status === 410 ? "Its log has expired." : `Its log could not be read (HTTP ${error.status}).`;
    }
  }
  const located = await fetchAnnotations(reference, run);
  const { title, summary, text } = output ?? {};
  return joinParts([lack, details_url, title, summary, text, located.join("\n")], "\n\n");
}

/** From the step with the first error to the last error, without the runner's set-up, clean-up and timestamps. */
function failedSteps(log: string): string {
  const lines = stripControls(normalize(log)).replace(TIMESTAMP, "").split("\n");
  const isError = (line: string): boolean => line.startsWith("##[error]");
  const first = lines.findIndex(isError);
  if (first < 0) return lines.join("\n");
  const step = lines.slice(0, first).findLastIndex((line) => line.startsWith("##[group]Run "));
  return lines.slice(Math.max(0, step), lines.findLastIndex(isError) + 1).join("\n");
}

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

type CheckRun = z.infer<typeof checkRun>;

/** The latest result of each job. GitHub also lists the earlier ones if a workflow has started again. Undefined if the token may not read them. */
async function latestCheckRuns({ github, repo }: Reference, commit: string): Promise<CheckRun[] | undefined> {
  const path = `repos/${repo}/commits/${commit}/check-runs`;
  const listed = await github.all(path, checkRun, "check_runs").catch(unless(403));
  // A job that was skipped says nothing about its earlier failure.
  const runs = listed?.filter(({ conclusion }) => conclusion !== "skipped").sort((a, b) => a.id - b.id);
  if (!runs || new Set(runs.map(({ name }) => name)).size === runs.length) return runs;

  // Two workflows may each have a job named `test`.
  const started = `repos/${repo}/actions/runs?head_sha=${commit}`;
  const workflows = await github.all(started, workflowRun, "workflow_runs").catch(unless(403, 404));
  const jobOf = ({ app, name, check_suite: suite }: CheckRun): string => {
    const workflow = suite && workflows?.find(({ check_suite_id }) => check_suite_id === suite.id);
    return JSON.stringify([app?.slug, workflow?.workflow_id, workflow?.event, name]);
  };
  return [...new Map(runs.map((run) => [jobOf(run), run])).values()];
}

async function fetchAnnotations({ github, repo }: Reference, { id, output }: CheckRun): Promise<string[]> {
  if (!output?.annotations_count) return [];
  const notes = await github.all(`repos/${repo}/check-runs/${id}/annotations`, annotation);
  return notes.map((note) => `${note.path}:${note.start_line}: ${note.annotation_level}: ${note.message}`);
}

/** Actions reports a job that ran out of time as cancelled. Only an annotation tells it from one that was stopped. */
async function withTimeOut(reference: Reference, run: CheckRun): Promise<CheckRun> {
  const notes = run.conclusion === "cancelled" ? await fetchAnnotations(reference, run) : [];
  const isTimedOut = notes.some((note) => /exceeded the maximum execution time/i.test(note));
  return isTimedOut ? { ...run, conclusion: "timed_out" } : run;
}
