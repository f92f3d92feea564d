import { isGuarded } from "../../guard/variables.ts";
import { withCleanup } from "../../platform/async.ts";
import { count, formatList, oneLine } from "../../platform/text.ts";
import type { State } from "../../review/events.ts";
import type { Item } from "../../review/queue.ts";
import { type Chosen, claimTriage, issueNumbers, type SkipReason } from "../../review/triage/choose.ts";
import { triageIssues } from "../../review/triage/triage.ts";
import { command } from "../command.ts";
import { decideEach, openReviewService } from "../decisions.ts";
import { duration, positiveInteger } from "../flags.ts";
import { EXIT, note, warn, wrap } from "../output.ts";
import { interruptible } from "../terminal.ts";
import { itemJson, itemTable } from "../views/items.ts";

export const triage = command({
  name: "triage [number...]",
  summary: "propose labels, types, fields, assignees or closing for issues, and apply what policy allows",
  operands: ["the issues (default: the open ones with no label)"],
  flags: {
    "--limit <n>": ["read at most this many (default: 20)", positiveInteger],
    "--labelled": "also read issues that have a label",
    "--any-author": "also read issues by people without write access",
    "--again": "read issues again although they have not changed",
    "--hold": "queue every proposal, and apply none",
    "--dry-run": "show the proposals, and neither queue nor apply them",
    "--model <model>": "the model",
    "--max-tokens <n>": ["start no more issues after this many tokens", positiveInteger],
    "--timeout <time>": ["stop reading after this long (default: 30m)", duration],
  },
  examples: ["triage --dry-run", "triage 12 15"],
  run: (options, words) =>
    withCleanup(async (defer) => {
      const { dir, dryRun, hold } = options;
      const numbers = issueNumbers(words);
      const service = openReviewService(dir);
      defer(claimTriage(service.repo));
      const request = { ...options, numbers, note: (text: string) => note(wrap(text)) };
      const [read, interrupted] = await interruptible(
        async (signal) => [await triageIssues(service, { ...request, signal }), signal.aborted] as const,
      );
      const { items, allowed, skipped, dropped, failed, unread, hasMore, tokens } = read;
      const applies = !dryRun && !hold && !interrupted && !isGuarded();
      const refused = await decideEach(applies ? allowed : [], (item) => service.approve(item, "policy"));
      const failures = [...failed, ...refused];

      for (const line of skipLines(skipped)) note(line);
      for (const { issue, reason } of dropped) warn(`A proposal for #${issue} is dropped. ${reason}`);
      for (const { issue, message, hint } of failed)
        warn(`#${issue} was not read. ${oneLine(message)} ${hint}`);
      if (unread.length > 0)
        note(`Stopped with ${count(unread.length, "issue")} unread. Run triage again to continue.`);
      else if (hasMore) note("The limit left issues out. Run triage again, or raise --limit.");
      const ended = failures.length > 0 ? EXIT.error : unread.length && EXIT.budget;
      const listed = items.map((item) => ({ ...itemJson(item, dir), allowed: allowed.includes(item) }));
      const json = { items: listed, skipped, dropped, failures, unread, hasMore, tokens };
      const inState = (wanted: State): number => items.filter(({ state }) => state === wanted).length;
      const stateOf = (item: Item): string =>
        dryRun ? `would ${allowed.includes(item) ? "apply" : "wait"}` : item.state;
      const ending = dryRun
        ? "This was a dry run. Nothing was queued or applied. Without --dry-run, these answers are reused."
        : `${inState("applied")} applied and ${inState("pending")} left for \`agent-patterns review\`; ${count(tokens, "token")}.`;
      const text = items.length > 0 ? `${itemTable(items, dir, stateOf)}\n\n${ending}` : "No new proposals.";
      return { json, text, exitCode: interrupted ? EXIT.interrupted : ended };
    }),
});

const REASONS: Record<SkipReason, string> = {
  missing: "no such issue",
  pull_request: "a pull request",
  closed: "closed",
  author: "the author has no write access (triage takes --any-author)",
  unchanged: "unchanged since it was read (triage takes --again)",
};

/** One line for each reason. */
export function skipLines(skipped: Chosen["skipped"]): string[] {
  return Object.entries(REASONS).flatMap(([key, words]) => {
    const numbers = skipped.filter(({ reason }) => reason === key).map(({ issue }) => `#${issue}`);
    return numbers.length > 0 ? `Skipped ${formatList(numbers, 10)}: ${words}.` : [];
  });
}
