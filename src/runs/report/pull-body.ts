import { evidenceView } from "../../checks/view.ts";
import { personsRequest } from "../../engine/title.ts";
import { pullTemplateOf } from "../../git/pull-template.ts";
import type { Stop } from "../../journal/events.ts";
import type { StoredRun } from "../../journal/store.ts";
import { fenced, inline, quoted } from "../../platform/markdown.ts";
import { redactDeep } from "../../platform/secrets.ts";
import { fill } from "../../platform/templates.ts";
import { abridge, shorten } from "../../platform/text.ts";
import { fillTemplate, type Parts, type Supported } from "./fill-template.ts";

const MOST = { report: 4000, request: 4000, account: 4000, files: 10, path: 200 };

/** The description of a passed run's pull request. `earlier` are the runs that it continues, latest first. */
export function pullRequestBody(run: StoredRun, stop: Stop, earlier: readonly StoredRun[]): string {
  const { start, journal } = run;
  const { language, closes, origin } = start;
  const standing = earlier.filter((each) => !each.journal.state.files.undone).reverse();
  const lastTurns = [...standing, run].map((each) => [...each.journal.state.turns.values()].at(-1));
  const last = lastTurns.findLast(Boolean);
  // Secrets are blanked first, while they are whole: cutting or escaping would disguise them.
  const { reports, request, account, evidence, files } = redactDeep(journal.redact, {
    reports: [...standing.map((each) => each.journal.state.stop?.answer), stop.answer].filter(Boolean),
    request: personsRequest(start),
    account: last?.step === "finally" ? last.answer?.text : undefined,
    evidence: stop.evidence,
    files: stop.files,
  });

  const parts: Parts = {
    report: reports.map((text) => abridge(text ?? "", MOST.report)).join("\n\n"),
    evidence: fill(`${language}/pull-evidence.md`, {
      evidence: evidence ? { ...evidenceView(evidence), tree: false } : false,
      files: files.slice(0, MOST.files).map((file, index) => ({
        ...file,
        path: inline(shorten(file.path, MOST.path)),
        isFirst: index === 0,
      })),
      unlisted: Math.max(0, files.length - MOST.files),
      wasMovedBack:
        journal.state.files.wasMovedBack ||
        standing.some(({ journal: { state } }) => state.files.wasMovedBack && state.stop?.answer),
    }).trim(),
    request: closes
      ? `${closes}: ${inline(journal.redact(start.subject ?? ""))}`
      : request && fenced(abridge(request, MOST.request)),
    issue: closes,
  };
  // A comment on somebody's pull request is no place for the template.
  const template = start.pull ? undefined : pullTemplateOf(origin, start.workspace?.head);
  const { text, rest } = template
    ? fillTemplate(template, parts, supportedBy(stop))
    : { text: "", rest: { ...parts, report: parts.report && quoted(parts.report) } };

  const details = fill(`${language}/pull-request.md`, {
    id: start.id,
    pattern: start.pattern,
    request: request && fenced(abridge(request, MOST.request)),
    account: account && quoted(abridge(account, MOST.account)),
  });
  return [rest.report, rest.evidence, text, details].filter(Boolean).join("\n\n");
}

function supportedBy({ evidence }: Stop): Supported {
  const { checks = [], concerns = [], proven } = evidence ?? {};
  const testsPass = checks.length > 0 && checks.every(({ after }) => after === 0) && concerns.length === 0;
  return { testsPass, isProven: testsPass && proven === true };
}
