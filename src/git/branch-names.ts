import { Branches } from "./branches.ts";

const PLACEHOLDERS = /\{(slug|id|issue)\}/g;
// What git refuses in a ref's name, and what would pass for a flag or for another kind of ref.
const REFUSED =
  /[\p{Cc}\s~^:?*[\\{}]|\.\.|\/\/|^[-/]|(^|\/)\.|\.lock(\/|$)|[/.]$|^(@|HEAD|refs\/.*|.{201,})$|^$/u;

export const BRANCH_RULE =
  "Give a name that git allows for a branch. It may hold {slug}, {id} and {issue}, as in fix/{slug}";

type BranchFacts = { slug: string; id: string; issue?: string };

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

export function branchFor(id: string, topic: string): string {
  return `agent/${[topic, id.slice(-6)].filter(Boolean).join("-")}`;
}

/** `wanted`, or a name like it that no branch is in the way of, here or on a remote. Some disks ignore case. */
export function freeBranchName(root: string, wanted: string): string {
  const branches = new Branches(root);
  const namesUnder = (prefix: string): string[] =>
    branches.namesUnder(prefix).map((name) => name.toLowerCase());
  const local = namesUnder("refs/heads/");
  const taken = [...local, ...branches.remotes.flatMap((remote) => namesUnder(`refs/remotes/${remote}/`))];
  // A remote's branch of the very name is no obstacle: the draft is for that branch.
  const isFree = (name: string): boolean =>
    !local.includes(name) &&
    !taken.some((other) => name.startsWith(`${other}/`) || other.startsWith(`${name}/`));
  const numbered = (name: string): string[] => [name, ...taken.map((_, index) => `${name}-${index + 2}`)];
  // Its folder stays if it can, since a project may ask for it.
  const names = [...numbered(wanted), ...numbered(wanted.replaceAll("/", "-"))];
  return names.find((name) => isFree(name.toLowerCase())) ?? wanted;
}
