// The comment in which the workflow tells an issue what became of the team that it was handed to.

import { join } from "node:path";
import * as z from "zod";
import type { Project } from "../config/project.ts";
import { commentsOf, getIssue, issuePath } from "../github/issues.ts";
import { thisRepository } from "../github/repository.ts";
import { writerTest } from "../github/writers.ts";
import { namesIn } from "../platform/files.ts";
import { readLoosely } from "../platform/jsonc.ts";
import { codeList, fenced, inert } from "../platform/markdown.ts";
import { OUTCOME_MARK } from "../platform/places.ts";
import { redactor } from "../platform/secrets.ts";
import { fill } from "../platform/templates.ts";
import { oneLine, plain, shorten } from "../platform/text.ts";
import { reasonsToWait } from "../queue/drafts/holds.ts";
import { isDraft, isInEffect } from "../queue/item.ts";
import type { Queue } from "../queue/queue.ts";
import type { ReviewService } from "../queue/service.ts";
import { objectionTo } from "./choose.ts";
import { type ActionsEvent, askedBy } from "./jobs.ts";

const LONGEST_REASON = 2000;

/** What we read of `run --json`. An agent could have written it, so its text is shown only as code. */
const runResult = z.object({
  status: z.string().optional(),
  reason: z.string().optional(),
  work: z.object({ commit: z.string() }).optional(),
  error: z.object({ message: z.string() }).optional(),
});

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
    const objection = result
      ? undefined
      : catalog.has(pattern)
        ? await objectionTo(issue, isWriter)
        : "unknown";
    const view = {
      team: codeList([shorten(oneLine(pattern), 100)]),
      log,
      ...(result ? outcomeView(result, queue, root) : { [objection ?? "lost"]: true }),
    };
    const body = `${OUTCOME_MARK}\n${fill(`${config.language}/outcome.md`, view).trim()}`;
    // The job may be run again after GitHub has failed to answer.
    if ((await commentsOf(github, repo, issue)).some((comment) => comment.body === body)) continue;
    await github.write("POST", `${issuePath(repo, number)}/comments`, { body });
    commented.push(number);
  }
  return commented;
}

/** `download-artifact` gives each job a folder, unless there is only one. */
function resultIn(folder: string, issue: number): z.infer<typeof runResult> | undefined {
  const name = `result-${issue}.json`;
  const holder = [folder, ...namesIn(folder).map((job) => join(folder, job))].find((path) =>
    namesIn(path).includes(name),
  );
  return holder ? runResult.safeParse(readLoosely(join(holder, name))).data : undefined;
}

function outcomeView(
  { status, reason, work, error }: z.infer<typeof runResult>,
  queue: Queue,
  root: string,
): object {
  const asCode = (text: string | undefined): string | undefined =>
    text && fenced(inert(shorten(plain(redactor(process.env)(text)), LONGEST_REASON)));
  if (status !== "passed") return { failed: true, reason: asCode(error?.message ?? reason ?? status) };
  const item = [...queue.items.values()]
    .filter(isDraft)
    .findLast(({ draft }) => draft.commit === work?.commit);
  if (!item) return work ? { lost: true } : { unchanged: true };
  if (isInEffect(item)) return { url: item.note };
  return { waiting: item.id, reason: asCode(reasonsToWait(root, item)[0]?.message) };
}
