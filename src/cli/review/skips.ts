import type { Chosen, SkipReason } from "../../triage/choose.ts";

const MOST_NAMED = 10;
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
    const others = numbers.length > MOST_NAMED ? ` and ${numbers.length - MOST_NAMED} more` : "";
    return numbers.length > 0 ? `Skipped ${numbers.slice(0, MOST_NAMED).join(", ")}${others}: ${words}.` : [];
  });
}
