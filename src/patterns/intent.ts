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
export function intentOf(request: string): RequestIntent {
  const prose = request
    .normalize("NFC")
    .toLowerCase()
    .replaceAll("’", "'")
    .replace(/```[\s\S]*?```|`[^`\n]*`/g, "code");
  const found = prose
    .split(/(?<=[.?!;:])\s+|\n/)
    .map((sentence) =>
      sentence
        .replace(/^[\s*>\d.)-]+/, "")
        .replace(/\s+/g, " ")
        .replace(/[ .!]$/, ""),
    )
    .flatMap((sentence) => (/\p{Script=Hangul}/u.test(sentence) ? ofKorean(sentence) : ofEnglish(sentence)));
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
