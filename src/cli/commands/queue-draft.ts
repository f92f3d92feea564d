import { commitOf, git } from "../../git/git.ts";
import { openRepo } from "../../git/repo.ts";
import { openJournal } from "../../journal/journal.ts";
import { RUN_VARIABLE } from "../../journal/variable.ts";
import { misuse } from "../../platform/errors.ts";
import { fill } from "../../platform/templates.ts";
import { FROM_SESSION } from "../../queue/drafts/holds.ts";
import { draftOf } from "../../queue/drafts/propose.ts";
import { openQueue } from "../../queue/queue.ts";
import { requestOf } from "../../queue/shim/create.ts";
import type { Flags } from "../../queue/shim/flags.ts";
import { ruleOn } from "../../queue/shim/rules.ts";
import { startOfCopy } from "../../workspace/workspace.ts";
import type { Context } from "../arguments.ts";
import { print } from "../output.ts";

/** What the committed hook's gh calls for `gh pr create --draft`. */
export function queueDraft({ passed }: Context): void {
  const ruling = ruleOn(passed);
  if (ruling.kind !== "queue")
    throw misuse("That is not a request for a draft.", "Write: gh pr create --draft --fill");
  queueFrom(ruling.flags);
}

export function queueFrom(flags: Flags): void {
  const repo = openRepo(".");
  const request = requestOf(flags);
  const dryRun = flags.isOn("dry-run");
  const folder = process.env[RUN_VARIABLE];
  const journal = folder ? openJournal(folder, process.env) : undefined;
  // In a private copy there is no queue. The run asks for the draft itself, for the work that passes.
  if (journal?.state.start && !journal.state.start.isSession) {
    // Roles are told to leave their work uncommitted, and then there is no commit to take the words from.
    const hasCommitted = commitOf(repo.root, request.branch ?? "HEAD") !== startOfCopy(repo.root);
    const draft = hasCommitted ? draftOf(repo.root, request, folder) : request;
    const { branch, title, body, base, into, flags: more = [] } = draft;
    if (!dryRun) journal.record({ type: "draft-requested", branch, title, body, base, into, flags: more });
    return print(fill("review/requested.txt", { title }).trimEnd());
  }
  const draft = draftOf(repo.root, { ...request, needsPerson: FROM_SESSION }, folder);
  if (!dryRun) openQueue(repo).log.append(draft);
  const dirty = git(repo.root, ["status", "--porcelain"]) !== "";
  print(fill("review/queued.txt", { ...draft, commit: draft.commit.slice(0, 7), dryRun, dirty }).trimEnd());
}
