import { intentOf, type RequestIntent } from "./intent.ts";
import { type Pattern, readsDiff, teamEdits } from "./pattern.ts";

export interface Match {
  pattern: string;
  trigger: string;
  /** The request's own words. */
  text: string;
}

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
  const text = endsOf(request)
    .normalize("NFC")
    .replace(/\bvs ?code\b/gi, "editor");
  const intent = intentOf(text);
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
  const winners = isClear
    ? level
    : level.filter(({ spec }) => spec.preferred && (best > 0 || intent === "changes"));
  return {
    pattern: (winners.length === 1 && winners[0]?.name) || null,
    matches: distinct.map(({ pattern, trigger, text }) => ({ pattern, trigger, text })),
  };
}

export function onlyAsks(request: string): boolean {
  return intentOf(endsOf(request)) === "asks";
}

function endsOf(request: string): string {
  return request.length > 2 * ENDS ? `${request.slice(0, ENDS)}\n${request.slice(-ENDS)}` : request;
}

/** A question is not for a team that edits, and "review and fix" is not for one that only reads a diff. */
function fitFor(intent: RequestIntent, patterns: readonly Pattern[]): readonly Pattern[] {
  const catalog = new Map(patterns.map((pattern) => [pattern.name, pattern]));
  const edits = (pattern: Pattern): boolean => teamEdits(catalog, pattern);
  if (intent === "asks") return patterns.filter((pattern) => !edits(pattern));
  return intent === "changes"
    ? patterns.filter((pattern) => edits(pattern) || !readsDiff(pattern))
    : patterns;
}

function find(text: string, pattern: string, trigger: string): Found[] {
  return [...text.matchAll(expressionFor(trigger))].map(({ 0: words, index: start }) => {
    const end = start + words.length;
    return {
      pattern,
      trigger,
      text: words,
      start,
      end,
      weight: PARTICLE.test(text.slice(end, end + 3)) ? 1 : 2,
    };
  });
}

function expressionFor(trigger: string): RegExp {
  const words = trigger.normalize("NFC").toLowerCase().split(/\s+/);
  const parts = words.map((word, index) => {
    const following = words[index + 1];
    return inflected(word) + (following === undefined ? "" : gapBetween(word, following));
  });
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
