import { evidenceView } from "../../checks/report.ts";
import type { Stop } from "../../engine/journal/events.ts";
import type { StoredRun } from "../../engine/run.ts";
import { personsRequest } from "../../engine/title.ts";
import { readPullTemplate } from "../../git/pulls.ts";
import { compact } from "../../platform/collections.ts";
import { embedded, fenced, inline, quoted, splitSections, tableCell } from "../../platform/markdown.ts";
import { redactDeep } from "../../platform/secrets.ts";
import { fill } from "../../platform/templates.ts";
import { abridge, joinParts, shorten } from "../../platform/text.ts";
import { runLineage } from "../store.ts";
import { judgesNotes } from "./summary.ts";

const LIMITS = { report: 4000, request: 4000, account: 4000, note: 1000, files: 10 };

/** The description of a passed run's pull request. It covers the runs that it continues, too. */
export function pullRequestBody(run: StoredRun, stop: Stop): string {
  const [, ...earlier] = runLineage(run);
  const { start, journal } = run;
  const { language, closes, origin } = start;
  const standing = earlier.filter((each) => !each.state.files.undone).reverse();
  const told = standing.filter(({ state }) => state.stop?.answer);
  const last = [...standing, run].map(({ state }) => state.lastTurn()).findLast(Boolean);
  // Secrets are blanked first, while they are whole: cutting or escaping would disguise them.
  const { reports, request, account, evidence, files } = redactDeep(journal.redact, {
    reports: [...standing.map((each) => each.state.stop?.answer), stop.answer].filter(Boolean),
    request: personsRequest(start),
    account: last?.step === "finally" ? last.answer?.text : undefined,
    evidence: stop.evidence,
    files: stop.files,
  });

  const listed = files.slice(0, LIMITS.files);
  const shownRequest = request && fenced(abridge(request, LIMITS.request));
  const parts: Parts = {
    report: reports.map((text) => abridge(text ?? "", LIMITS.report)).join("\n\n"),
    evidence: fill(`${language}/pull-evidence.md`, {
      evidence: evidence ? { ...evidenceView(evidence), tree: false } : false,
      files: listed.map((file, at) => ({ ...file, path: tableCell(file.path), isFirst: at === 0 })),
      notes: judgesNotes(journal.state).map((text) => inline(shorten(journal.redact(text), LIMITS.note))),
      unlisted: Math.max(0, files.length - LIMITS.files),
      wasMovedBack: journal.state.files.wasMovedBack || told.some(({ state }) => state.files.wasMovedBack),
    }).trim(),
    request: closes ? `${closes}: ${inline(journal.redact(start.subject ?? ""))}` : shownRequest,
    issue: closes,
  };
  // A comment on somebody's pull request is no place for the template.
  const template = start.pull ? undefined : readPullTemplate(origin, start.workspace?.head);
  const { text, rest } = template
    ? fillTemplate(template, parts, supportedBy(stop))
    : { text: "", rest: { ...parts, report: embedded(parts.report) } };

  const shownAccount = account && quoted(abridge(account, LIMITS.account));
  const view = { ...start, request: shownRequest, account: shownAccount };
  return joinParts([rest.report, rest.evidence, text, fill(`${language}/pull-request.md`, view)], "\n\n");
}

function supportedBy({ evidence }: Stop): Supported {
  const { checks = [], concerns = [], proven } = evidence ?? {};
  const testsPass = checks.length > 0 && checks.every(({ after }) => after === 0) && concerns.length === 0;
  return { testsPass, isProven: testsPass && proven === true };
}

/** Markdown that is ready for the page, except `report`, which is the author's own. */
type Parts = { report: string; evidence: string; request: string; issue?: string };

/** What the evidence bears out. */
type Supported = { testsPass: boolean; isProven: boolean };

type Filled = { text: string; rest: Partial<Parts> };

// The first match wins, since "Describe your tests" is about tests.
const TOPICS: [keyof Parts | undefined, RegExp][] = [
  [undefined, /check ?list|breaking|\b(types?|kind) of\b|\bchange type|screenshot|release note/],
  [undefined, /체크리스트|유형|스크린샷/],
  ["evidence", /\btest|verif|validat|evidence|\bqa\b|테스트|검증/],
  ["issue", /\b(issues?|tickets?|related|closes|fixes)\b|이슈/],
  ["report", /descri|summary|\bwhat\b|change|overview|solution|설명|요약|변경|개요|내용/],
  ["request", /\bwhy\b|motivation|context|background|problem|purpose|이유|배경|목적/],
];

const BOX = /^([\s>]*(?:[-*+]|\d+[.)])\s+)\[[ xX]\](.*)/;
// A line that only asks for the answer goes once there is one. Any other may be the project's terms.
const PROMPTING =
  /^[_*[(<> ]*(please |briefly )*(describe|explain|provide|include|summari[sz]e|replace this|write|list)\b|^[_*[(<> ]*.*(작성|적어|설명해) ?주세요/i;
// Whole sentences, since a box that also claims anything else, such as documentation, is not borne out.
const TESTS_PASS =
  /^(all |the )?(new and existing |existing |new )?(unit )?tests (still )?(pass|are passing)( locally)?( with my changes)?$|^(모든 )?테스트(가|를)? 통과(함|합니다|했습니다)?$/;
const TESTS_ADDED =
  /^(i have |i ve |i )?added (unit )?tests( that prove my fix is effective or that my feature works| (for|to cover|that cover) (my|the|this) changes?)?$|^tests (have been |were |are )?added( or updated| updated)?$|^테스트(를)? 추가(함|했습니다)?$/;

/** Puts the parts under the headings of a repository's template. `rest` is what no section has asked for. */
export function fillTemplate(template: string, parts: Parts, supported: Supported): Filled {
  const sections = splitSections(template.replace(/<!--.*?(-->|$)/gs, ""));
  const names = new Set(sections.flatMap(({ name }) => name || []));
  const written = splitSections(parts.report);
  const textOf = (wanted: (name: string) => boolean, withHeading: boolean): string => {
    const own = written.filter(({ name }) => wanted(name));
    const lines = own.flatMap(({ heading, lines }) => (withHeading && heading ? [heading, ...lines] : lines));
    const unticked = lines.map((line) => line.replace(BOX, "$1[ ]$2"));
    return unticked.join("\n").trim();
  };
  const own = textOf((name) => !names.has(name), true);
  const rest: Partial<Parts> = { ...parts, report: embedded(own) };

  const filled = sections.flatMap(({ heading, name, lines }) => {
    const topic = TOPICS.find(([, sign]) => sign.test(name))?.[0];
    const answer = name && textOf((each) => each === name, false);
    const fact = topic && rest[topic];
    if (topic) delete rest[topic];
    const kept = lines.filter((line) => !((answer || fact) && PROMPTING.test(line)));
    const text = kept.map((line) => ticked(line, supported)).join("\n");
    return compact([heading, embedded(answer), fact, text.replace(/^\n+/, "").trimEnd()]);
  });
  return { text: filled.join("\n\n"), rest };
}

/** A box that the template itself has ticked is a claim like any other. */
function ticked(line: string, { testsPass, isProven }: Supported): string {
  const [, marker, claim] = BOX.exec(line) ?? [];
  if (claim === undefined) return line;
  const words = (claim.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ");
  const isTrue = (testsPass && TESTS_PASS.test(words)) || (isProven && TESTS_ADDED.test(words));
  return `${marker}[${isTrue ? "x" : " "}]${claim}`;
}
