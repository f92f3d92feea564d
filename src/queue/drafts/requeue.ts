import { askGit, commitOf } from "../../git/git.ts";
import { copiesAmong, unpushedCommits } from "../../git/prior-commits.ts";
import { UserError } from "../../platform/errors.ts";
import { commandLine } from "../../platform/shell.ts";
import type { Draft } from "../events.ts";
import { withoutClosing } from "./body.ts";
import { draftOf } from "./propose.ts";

const NOTICE = /^> \[!WARNING\]\n> The branch was changed after this was written\..*(\n\n|$)/;

/** The same request for the commit that its branch has now. It always waits for a person. */
export function requeued(root: string, draft: Draft): Draft {
  const { branch, commit: old } = draft;
  const commit = commitOf(root, `refs/heads/${branch}`);
  if (!commit) {
    throw new UserError({
      code: "no-draft",
      message: `No draft was queued. This clone has no branch ${branch}.`,
      hint: `Make it with \`${commandLine(["git", "branch", branch, old.slice(0, 12)])}\`, commit there, and ask again.`,
    });
  }
  const treeOf = (id: string): string | undefined =>
    askGit(root, ["rev-parse", "--verify", "--quiet", `${id}^{tree}`]);
  const describes = draft.describes ?? old;
  const isOutdated = treeOf(describes) !== treeOf(commit);
  const about = `Any checks and reviews below are about the files of ${describes.slice(0, 7)}, not of ${commit.slice(0, 7)}.`;
  const notice = isOutdated
    ? `> [!WARNING]\n> The branch was changed after this was written. ${about}\n\n`
    : "";
  const body = notice + withoutClosing(draft).replace(NOTICE, "");

  const fresh = draftOf(root, { ...draft, commit, body });
  // Whatever the team did not write is the person's, wherever they took it from.
  const unpushed = (tip: string): ReturnType<typeof unpushedCommits> =>
    unpushedCommits(root, branch, fresh.pull ? [tip, `^${fresh.pull.head}`] : [tip]);
  const added = unpushed(commit);
  const teams = copiesAmong(
    added,
    unpushed(old).filter(({ id }) => !draft.ownCommits?.includes(id)),
  );
  const ownCommits = added
    .map(({ id }) => id)
    .filter((id) => !teams.includes(id) || draft.ownCommits?.includes(id));
  return { ...fresh, launch: draft.launch, describes, ownCommits };
}
