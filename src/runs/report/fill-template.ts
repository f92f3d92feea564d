// Puts what a run knows under the headings of a repository's pull request template.

import { quoted } from "../../platform/markdown.ts";
import { type Section, sectionsOf } from "../../platform/sections.ts";

/** Markdown that is ready for the page, except `report`, which is the author's own. */
export interface Parts {
  report: string;
  evidence: string;
  request: string;
  issue?: string;
}

/** What the evidence bears out. */
export interface Supported {
  testsPass: boolean;
  isProven: boolean;
}

type Topic = keyof Parts;

// The first match wins, since "Describe your tests" is about tests.
const TOPICS: [Topic | undefined, RegExp][] = [
  [
    undefined,
    /check ?list|breaking|\b(types?|kind) of\b|\bchange type|screenshot|release note|체크리스트|유형|스크린샷/,
  ],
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

/** `rest` is what no section has asked for. */
export function fillTemplate(
  template: string,
  parts: Parts,
  supported: Supported,
): { text: string; rest: Partial<Parts> } {
  const sections = sectionsOf(template.replace(/<!--.*?(-->|$)/gs, ""));
  const names = new Set(sections.flatMap(({ name }) => name || []));
  const written = sectionsOf(parts.report);
  const textOf = (some: Section[], withHeading: boolean): string =>
    some
      .flatMap(({ heading, lines }) => (withHeading && heading ? [heading, ...lines] : lines))
      .map((line) => line.replace(BOX, "$1[ ]$2"))
      .join("\n")
      .trim();
  const own = textOf(
    written.filter(({ name }) => !names.has(name)),
    true,
  );
  const rest: Partial<Parts> = { ...parts, report: own && quoted(own) };

  const filled = sections.flatMap(({ heading, name, lines }) => {
    const topic = TOPICS.find(([, sign]) => sign.test(name))?.[0];
    const answer =
      name &&
      textOf(
        written.filter((each) => each.name === name),
        false,
      );
    const fact = topic && rest[topic];
    if (topic) delete rest[topic];
    const kept = lines
      .filter((line) => !((answer || fact) && PROMPTING.test(line)))
      .map((line) => ticked(line, supported))
      .join("\n");
    return [heading, answer && quoted(answer), fact, kept.replace(/^\n+/, "").trimEnd()].filter(Boolean);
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
