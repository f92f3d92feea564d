/** Under it are the commits of pull requests, as last seen on GitHub. */
export const PULL_REFS = "refs/agent-patterns/pulls";

export function pullRef(number: number, end: "head" | "base"): string {
  return `${PULL_REFS}/${number}/${end}`;
}
