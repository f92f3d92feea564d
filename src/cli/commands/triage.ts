import type { Config } from "../../config/schema.ts";
import { openRepo } from "../../git/repo.ts";
import { thisRepository } from "../../github/repository.ts";
import { writerTest } from "../../github/writers.ts";
import { isGuarded } from "../../guard/marker.ts";
import { copilotHost } from "../../hosts/copilot/host.ts";
import { UserError } from "../../platform/errors.ts";
import { count, oneLine } from "../../platform/text.ts";
import { itemsOf } from "../../queue/item.ts";
import { mayApply } from "../../queue/policy.ts";
import type { ReviewService } from "../../queue/service.ts";
import { type Chosen, chooseIssues, claimTriage, issueNumbers, type Wanted } from "../../triage/choose.ts";
import { withTriager } from "../../triage/launch.ts";
import { nothingRead, type ReadResult, readIssues } from "../../triage/read.ts";
import type { Context } from "../arguments.ts";
import { interruptible } from "../interrupt.ts";
import { note } from "../output.ts";
import { configOf, decideEach, openReviewService } from "../review/service.ts";
import { reportTriage } from "../review/triage-report.ts";
import { wrap } from "../table.ts";

interface TriageOptions extends Context, Partial<Pick<Wanted, "limit" | "labelled" | "again">> {
  anyAuthor?: boolean;
  hold?: boolean;
  dryRun?: boolean;
  model?: string;
  maxTokens?: number;
  timeout?: number;
}

const DEFAULT_TIMEOUT_MS = 30 * 60_000;

export async function triage(options: TriageOptions, words: string[]): Promise<void> {
  const numbers = issueNumbers(words);
  const reviewService = openReviewService(openRepo(options.dir));
  const { queue, github } = reviewService;
  const config = configOf(reviewService.repo);
  const release = claimTriage(reviewService.repo);
  try {
    queue.log.refresh();
    const repo = (await thisRepository(github)).name;
    const anyAuthor = options.anyAuthor || config.triage.authors === "anyone";
    const mayRead = anyAuthor ? async () => true : writerTest(github, repo);
    const wanted = {
      ...options,
      repo,
      numbers,
      anyAuthor,
      mayRead,
      limit: options.limit ?? (numbers.length || config.triage.limit),
    };
    const chosen = await chooseIssues(github, queue, wanted);
    refuseMissing(chosen, repo);

    const read =
      chosen.issues.length > 0 ? await ask(reviewService, config, options, wanted, chosen) : nothingRead();
    if (!options.dryRun)
      queue.log.append(...chosen.previews.map((preview) => ({ ...preview, preview: undefined })));

    const readings = [...chosen.previews, ...read.readings].sort((a, b) => a.issue - b.issue);
    const proposed = readings.flatMap((reading) =>
      options.dryRun ? itemsOf(reading) : queue.itemsOf(reading),
    );
    // What an earlier triage held, or was killed before applying.
    const leftOver = chosen.skipped.flatMap(({ issue, reason }) =>
      reason === "unchanged" ? queue.historyOf({ repo, issue }).items : [],
    );
    const allowed = [
      ...proposed,
      ...leftOver.filter(({ reading }) => anyAuthor || !reading.anyAuthor),
    ].filter((item) => mayApply(config.triage.apply, item, queue));

    const applies = !options.dryRun && !options.hold && !read.interrupted && !isGuarded();
    const failures = applies
      ? await decideEach(allowed, (item) => reviewService.approve(item, "policy"))
      : [];
    reportTriage(options, {
      chosen,
      read,
      items: [...new Set([...proposed, ...allowed])],
      allowed,
      failures,
    });
  } finally {
    release();
  }
}

function ask(
  reviewService: ReviewService,
  config: Config,
  options: TriageOptions,
  wanted: Wanted,
  { issues }: Chosen,
): Promise<ReadResult> {
  note(`Reading ${count(issues.length, "issue")} of ${wanted.repo}…`);
  const { env, host = copilotHost(env), model } = options;
  return interruptible((signal) =>
    withTriager({ host, env, model, cwd: reviewService.repo.root }, config, (agent) =>
      readIssues(reviewService, agent, issues, {
        ...wanted,
        language: config.language,
        cap: config.triage.cap,
        maxTokens: options.maxTokens,
        timeoutMs: options.timeout ?? DEFAULT_TIMEOUT_MS,
        preview: options.dryRun,
        signal,
        onRead: ({ issue, title, proposals }) =>
          note(wrap(`#${issue} ${oneLine(title)}: ${count(proposals.length, "proposal")}`)),
      }),
    ),
  );
}

/** A slip of the finger is caught before anything is paid for. */
function refuseMissing({ skipped }: Chosen, repo: string): void {
  const missing = skipped.find(({ reason }) => reason === "missing");
  if (!missing) return;
  throw new UserError({
    code: "no-issue",
    message: `${repo} has no issue #${missing.issue}.`,
    hint: "Check the number.",
  });
}
