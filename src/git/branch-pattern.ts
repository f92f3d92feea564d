const PLACEHOLDERS = /\{(slug|id|issue)\}/g;
// What git refuses in a ref's name, and what would pass for a flag or for another kind of ref.
const REFUSED =
  /[\p{Cc}\s~^:?*[\\{}]|\.\.|\/\/|^[-/]|(^|\/)\.|\.lock(\/|$)|[/.]$|^(@|HEAD|refs\/.*|.{201,})$|^$/u;

export const BRANCH_RULE =
  "Give a name that git allows for a branch. It may hold {slug}, {id} and {issue}, as in fix/{slug}";

export interface BranchFacts {
  slug: string;
  id: string;
  issue?: string;
}

export function isBranchPattern(pattern: string): boolean {
  return !REFUSED.test(expanded(pattern).replace(PLACEHOLDERS, "x"));
}

/** A placeholder with no value goes, and takes its separator with it. */
export function branchFromPattern(pattern: string, facts: BranchFacts): string {
  const name = expanded(pattern)
    .replace(/([-_.]?)\{(\w+)\}/g, (_, before: string, key: keyof BranchFacts) =>
      facts[key] ? before + facts[key] : "\0",
    )
    .replace(/(?<=^|\/)\0[\0_./-]*/g, "")
    .replaceAll("\0", "");
  return /(^|[/.])$/.test(name) ? name + facts.id : name;
}

/** `fix/` and `fix/*` give only the start of the name. */
function expanded(pattern: string): string {
  return pattern.replace(/(?<=\/)$|\*$/, "{slug}-{id}");
}
