import { unpushedCommits } from "../../git/prior-commits.ts";
import { count } from "../../platform/text.ts";
import type { Draft } from "../events.ts";

/** The person's own commits in the draft, less those that they have pushed since. */
export function ownCommitsOf(root: string, { branch, ownCommits = [] }: Draft): string[] {
  if (ownCommits.length === 0) return [];
  const unpushed = new Set(unpushedCommits(root, branch, ownCommits).map(({ id }) => id));
  return ownCommits.filter((id) => unpushed.has(id));
}

export function ownCommitsWarning(amount: number): string {
  return `It would also push ${count(amount, "commit")} of your own that the remote does not have.`;
}

/** Why no policy may publish the draft, if so. It takes no network. */
export function holdOn(root: string, draft: Draft): string | undefined {
  const { needsPerson, concerns = [] } = draft;
  if (needsPerson) return needsPerson;
  if (concerns.length > 0) {
    return `It has ${count(concerns.length, "concern")}: ${concerns.map(({ code }) => code).join(", ")}.`;
  }
  if (draft.describes) return "It was queued again by hand.";
  const { length } = ownCommitsOf(root, draft);
  return length > 0 ? ownCommitsWarning(length) : undefined;
}
