import { evidenceView } from "../evidence/view.ts";
import { fenced, inert, inline } from "../platform/markdown.ts";
import { fill } from "../platform/templates.ts";
import { abridge, shorten } from "../platform/text.ts";
import type { CheckOutcome } from "./check.ts";

// GitHub takes 65,536 characters in a comment.
const MOST = { failures: 10, output: 2500, reason: 1500 };

/** For a comment on a pull request, or a job summary. */
export function checkMarkdown(outcome: CheckOutcome): string {
  const { status, reasons, failures, files, language } = outcome;
  return fill(`${language}/check.md`, {
    passed: status === "passed",
    reasons: reasons.map((reason) => inline(shorten(reason, MOST.reason))),
    evidence: evidenceView(outcome),
    fileCount: files.length,
    base: outcome.base?.slice(0, 12) ?? false,
    failures: failures.slice(0, MOST.failures).map(({ name, output }) => ({
      name: inline(name),
      output: fenced(inert(abridge(output, MOST.output))),
    })),
  }).trim();
}
