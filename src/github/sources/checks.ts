import * as z from "zod";
import { failingPart } from "../../platform/excerpt.ts";
import { normalize, plain } from "../../platform/text.ts";
import { GitHubError, unless } from "../api.ts";
import { annotationsOf, type GitHubCheck, latestCheckRuns, withTimeOut } from "./check-runs.ts";
import { type Material, materialOf } from "./material.ts";
import type { Reference } from "./reference.ts";

const RED = ["failure", "timed_out", "action_required", "startup_failure", "error"];
const LONGEST_LOG = 8000;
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
  const most = Math.max(SHORTEST_LOG, Math.min(LONGEST_LOG, Math.floor(ALL_LOGS / failed.length)));
  const material = [];
  for (const run of failed) {
    const output = await outputOf(reference, run);
    material.push(
      materialOf(`the check "${run.name}", which ended in ${run.conclusion}`, failingPart(output, most)),
    );
  }
  for (const { context, state, description, target_url } of statuses ?? []) {
    if (!RED.includes(state)) continue;
    const report = paragraphs(description, "Its log is not on GitHub.", target_url);
    material.push(materialOf(`the check "${context}", which ended in ${state}`, report));
  }
  const cancelled = runs?.flatMap(({ name, conclusion }) => (conclusion === "cancelled" ? name : [])) ?? [];
  if (cancelled.length > 0)
    material.push(materialOf("the checks that were cancelled, and have no result", cancelled.join("\n")));
  if (!runs)
    material.push(materialOf("the checks", "This token may not read them, so some may have failed."));
  return material;
}

async function outputOf(reference: Reference, run: GitHubCheck): Promise<string> {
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
  const located = await annotationsOf(reference, run);
  return paragraphs(lack, details_url, output?.title, output?.summary, output?.text, located.join("\n"));
}

/** From the step with the first error to the last error, without the runner's set-up, clean-up and timestamps. */
function failedSteps(log: string): string {
  const lines = plain(normalize(log)).replace(TIMESTAMP, "").split("\n");
  const isError = (line: string): boolean => line.startsWith("##[error]");
  const first = lines.findIndex(isError);
  if (first < 0) return lines.join("\n");
  const stepBefore = (end: number): number =>
    lines.slice(0, end).findLastIndex((line) => line.startsWith("##[group]Run "));
  return lines.slice(Math.max(0, stepBefore(first)), lines.findLastIndex(isError) + 1).join("\n");
}

function paragraphs(...parts: (string | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}
