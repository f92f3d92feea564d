import type { Pattern } from "./pattern.ts";

/** `text` is the request's own words. */
export type Match = { pattern: string; trigger: string; text: string };

export interface Route {
  /** Null when nothing matched, or when two patterns matched equally well. */
  pattern: string | null;
  matches: Match[];
}

type Found = Match & { start: number; end: number; weight: number };

// What is asked for stands at the start or the end; a long middle is pasted material.
const ENDS = 2000;
// In 구현을 리뷰해줘, the particle shows that 구현 is what is talked about and not what is asked for.
const PARTICLE = /^(?:을|를|의|이|가|은|는|된|한|했던|에)(?:\s|$)/;

/** Matches a request against the patterns' triggers, with no model. Any pattern that they use is among them. */
export function route(request: string, all: readonly Pattern[]): Route {
  const text = headAndTail(request)
    .normalize("NFC")
    .replace(/\bvs ?code\b/gi, "editor");
  const intent = readIntent(text);
  const patterns = fitFor(intent, all);
  const found = patterns.flatMap(({ name, spec }) =>
    (spec.triggers ?? []).flatMap((trigger) => find(text, name, trigger)),
  );
  const isInside = (inner: Found, outer: Found): boolean =>
    outer.start <= inner.start && inner.end <= outer.end && outer.text.length > inner.text.length;
  const kept = found
    .filter((match) => !found.some((other) => isInside(match, other)))
    .sort((a, b) => a.start - b.start);
  const distinct = [...new Map(kept.map((match) => [`${match.pattern} ${match.trigger}`, match])).values()];

  const scores = new Map<string, number>();
  for (const { pattern, weight } of distinct) scores.set(pattern, (scores.get(pattern) ?? 0) + weight);
  const best = Math.max(0, ...scores.values());
  const level = patterns.filter(({ name }) => (scores.get(name) ?? 0) === best);
  const isClear = best > 0 && level.length === 1;
  const preferred = level.filter(({ spec }) => spec.preferred && (best > 0 || intent === "changes"));
  const winners = isClear ? level : preferred;
  return {
    pattern: (winners.length === 1 && winners[0]?.name) || null,
    matches: distinct.map(({ pattern, trigger, text }) => ({ pattern, trigger, text })),
  };
}

export function onlyAsks(request: string): boolean {
  return readIntent(headAndTail(request)) === "asks";
}

function headAndTail(request: string): string {
  return request.length > 2 * ENDS ? `${request.slice(0, ENDS)}\n${request.slice(-ENDS)}` : request;
}

/** A question is not for a team that edits, and "review and fix" is not for one that only reads a diff. */
function fitFor(intent: RequestIntent, patterns: readonly Pattern[]): readonly Pattern[] {
  if (intent === "asks") return patterns.filter((pattern) => !pattern.edits);
  return patterns.filter((pattern) => intent !== "changes" || pattern.edits || !pattern.readsDiff);
}

function find(text: string, pattern: string, trigger: string): Found[] {
  return [...text.matchAll(expressionFor(trigger))].map(({ 0: words, index: start }) => {
    const end = start + words.length;
    const weight = PARTICLE.test(text.slice(end, end + 3)) ? 1 : 2;
    return { pattern, trigger, text: words, start, end, weight };
  });
}

function expressionFor(trigger: string): RegExp {
  const words = trigger.normalize("NFC").toLowerCase().split(/\s+/);
  const gap = (at: number): string => (at > 0 ? gapBetween(words[at - 1] ?? "", words[at] ?? "") : "");
  const parts = words.map((word, at) => gap(at) + inflected(word));
  // Korean endings attach to the word, so only Latin letters make a boundary.
  const before = /^\w/.test(trigger) ? "(?<![\\w/.])" : "";
  const after = /\w$/.test(trigger) ? "(?![\\w/-])" : "";
  return new RegExp(before + parts.join("") + after, "gi");
}

function inflected(word: string): string {
  if (!/^[a-z]{3,}$/.test(word)) return word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return word.endsWith("e")
    ? `${word.slice(0, -1)}(?:e|es|ed|ing)`
    : `${word}(?:s|${word.at(-1)}?(?:ed|ing))?`;
}

/** Two verbs may each have their object between them: "design the API and implement it". */
function gapBetween(word: string, following: string): string {
  if (following === "and" || word.endsWith("하고")) return ",?(?:\\s+[^\\s.?!]+){0,5}?\\s*";
  return word === "and" ? "\\s+(?:then\\s+)?" : "[\\s-]*(?:더\\s*)?";
}

/** What a request wants, as far as its wording shows. Anything doubtful is `unclear`. */
export type RequestIntent = "asks" | "changes" | "unclear";

const anyOf = (words: string): string => `(?:${words.trim().split(/\s+/).join("|").replaceAll("_", " ")})`;

const CHANGE = anyOf(`add address adjust apply build bump change clean convert correct create delete design
  disable document drop edit enable extract fix generate handle implement improve install make merge migrate
  move optimi[sz]e patch port refactor remove rename repair replace resolve revert rewrite set_up simplify
  speed_up split support switch tidy update upgrade write`);
const ASK = anyOf(`review code_review explain describe summari[sz]e compare audit analy[sz]e assess evaluate
  critique tell_me show_me walk_me let_me_know look_(?:at|over|through) (?:take|have)_a_look understand know
  (?:double-)?check_(?:whether|if|my|our|this) find_(?:out|where) do_a_(?:code_)?review thoughts
  give_(?:me_)?(?:an?_|your_|some_)?(?:feedback|opinion|overview|review|summary|advice) suggest recommend`);
const POLITE = anyOf(`please kindly just also now then and so (?:can|could|would|will)_you (?:can|could)_we
  why_(?:don't_you|don't_we|not) let's help_me(?:_to)? go_ahead_and i(?:_want|_need|'d_like|_would_like)(?:_you)?_to`);
const OBJECT = anyOf(
  "it them the this that these those a an any all every what whatever anything everything",
);
const NO_VERB = anyOf("and at but by for from here's if in is of on to was what's when with without");

const OPENING = new RegExp(`^(?:${POLITE}[ ,]+)+`);
// In "Review comments are lost" and "Build fails on CI", the first word is a noun.
const AS_NOUN = /^\S+ (?:\S+ )?(?:is|are|isn't|aren't|doesn't|don't|fails?|crash(?:es)?|should|must)\b/;
const ASKS = new RegExp(`^${ASK}\\b`);
const CHANGES = new RegExp(`^${CHANGE}\\b(?![-./(]\\S)`);
const SOME_ORDER = new RegExp(`^(?!${NO_VERB} )[a-z]+ ${OBJECT}\\b`);
const QUESTION = /^(?:what|why|how|which|who|where|is|are|does|should)\b(?! about| possible| needed)/;
const WISH = /\b(?:should|must|needs? to|(?:i|we) (?:want|need))\b/;
const INTO_A_FILE =
  /^(?:explain|describe|summari[sz]e)\b.* (?:in|into) (?:the |a )?(?:readme|docs|comment|changelog)/;

const KOREAN_ASKS =
  /(?:(?:리뷰|검토|설명|비교|분석|요약|점검|평가|추천|확인)[을를만]? ?(?:좀 )?(?:해 ?(?:봐)?|부탁|$)|알려|말해|보여|봐) ?(?:줘|주[세시실]|줄)?|궁금/g;
const KOREAN_CHANGES =
  /(?:구현|수정|추가|삭제|변경|작성|생성|개선|적용|반영|제거|해결|교체|설계|업데이트|리팩[터토]링)(?:[을를도]|까지)? ?(?:좀 )?(?:하고|한 (?:뒤|후|다음)|하자|하세요|부탁|해(?! ?[야도봤]|\?)|$)|(?:고쳐|만들어|바꿔|지워|넣어|옮겨)(?! ?[야도진져졌]|\?)|고치고|만들고|바꾸고/;
const KOREAN_ORDER = /줘|주세요|주실|주시|줄래|줄 수/;
const KOREAN_QUESTION = /(?:\?|까요?|[나가]요|뭐야|뭐지)$/;

/** Reads English and Korean, with no model. One order among any number of questions is enough not to be `asks`. */
export function readIntent(request: string): RequestIntent {
  const lower = request.normalize("NFC").toLowerCase().replaceAll("’", "'");
  const prose = lower.replace(/```[\s\S]*?```|`[^`\n]*`/g, "code");
  const found = prose.split(/(?<=[.?!;:])\s+|\n/).flatMap((text) => {
    const sentence = text.replace(/^[\s*>\d.)-]+/, "").replace(/\s+/g, " ");
    return (/\p{Script=Hangul}/u.test(sentence) ? ofKorean : ofEnglish)(sentence.replace(/[ .!]$/, ""));
  });
  return (["changes", "unclear", "asks"] as const).find((intent) => found.includes(intent)) ?? "unclear";
}

/** Nothing, for a sentence that only states a fact. */
function ofEnglish(sentence: string): RequestIntent[] {
  const isPolite = OPENING.test(sentence);
  const opening = sentence.replace(OPENING, "");
  const isQuestion =
    QUESTION.test(opening) || (sentence.endsWith("?") && !isPolite && !/ about /.test(opening));
  // "How do I build and deploy it?" orders no deployment.
  const joinsTopics = (isQuestion && !CHANGES.test(opening)) || /\bhow (?:to|i|we)\b/.test(opening);
  const joints = joinsTopics ? /, | - | (?=please|(?:can|could) you)/ : /, | - | (?:and|then|&) | (?=please)/;
  const clauses = sentence.split(joints).flatMap((whole, index): RequestIntent[] => {
    const clause = whole.replace(OPENING, "");
    if (QUESTION.test(clause)) return ["asks"];
    if (INTO_A_FILE.test(clause)) return ["changes"];
    if (ASKS.test(clause)) return AS_NOUN.test(clause) && !/^\S+ (?:wh|how|me )/.test(clause) ? [] : ["asks"];
    if (CHANGES.test(clause) && !AS_NOUN.test(clause)) return ["changes"];
    if (isQuestion && index === 0) return ["asks"];
    const isOrder = SOME_ORDER.test(clause) || /^(?:please|(?:can|could|would) you) /.test(whole);
    return isOrder || WISH.test(clause) ? ["unclear"] : [];
  });
  return isQuestion ? [...clauses, "asks"] : clauses;
}

function ofKorean(sentence: string): RequestIntent[] {
  if (KOREAN_CHANGES.test(sentence)) return ["changes"];
  const rest = sentence.replace(KOREAN_ASKS, "");
  if (KOREAN_ORDER.test(rest)) return ["unclear"];
  return rest !== sentence || KOREAN_QUESTION.test(sentence) ? ["asks"] : [];
}
