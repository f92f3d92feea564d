import { CommandShell } from "../checks/shell.ts";
import { branchFor, branchFromPattern, freeBranchName } from "../git/branch-names.ts";
import { isAncestor } from "../git/branches.ts";
import { changedPaths, resolveTree, treeChanges, withEntries } from "../git/trees.ts";
import { UserError } from "../platform/errors.ts";
import { fill } from "../platform/templates.ts";
import { abridge, asText, formatList, joinParts, slug, stripControls } from "../platform/text.ts";
import { type CommitRequest, commitTree } from "../workspace/commit.ts";
import { type AgentEvent, ModelFailure, type Turn } from "./agent.ts";
import { currentTree } from "./evidence.ts";
import type { Committed } from "./journal/events.ts";
import { modelFor, type Run, requireTokens, withinTurnTime } from "./run.ts";
import { commitBody, commitSubject, conventionalForms, givenTitle, messageIn, runTitle } from "./title.ts";
import { untilAnswered } from "./turns/retry.ts";

/**
 * Commits the team's changes in `tree`, and only those. The commit is in the run's store until the run ends.
 * What a hook rewrites goes into the copy, and so voids the verdict. Undefined when there is nothing to commit.
 */
export async function commitWork(run: Run, tree: string): Promise<Committed | undefined> {
  const { journal, start, store, copy, checker } = run;
  if (!copy || !checker) return undefined;
  const { head, baseline } = copy.workspace;
  if (!head)
    throw new UserError("no-commit", "A draft PR needs a commit to start from.", "Resume with --no-pr.");
  const headTree = resolveTree(store, head);
  const changes = treeChanges(store, baseline, tree);
  const uncommitted = new Set(changedPaths(store, headTree, baseline));
  const mixed = changes.map(({ path }) => path).filter((path) => uncommitted.has(path));
  const mixes = `The work is not committed, since a draft PR would also publish your own edits to: ${formatList(mixed, 50)}`;
  const byHand =
    "Resume with --no-pr and commit what you want by hand. A run that starts with --pr keeps the two apart.";
  if (mixed.length > 0) throw new UserError("mixed-work", mixes, byHand);
  const from = uncommitted.size === 0 ? tree : withEntries(store, headTree, changes);

  const earlier = journal.state.files.committed;
  if (earlier?.tree === from) return earlier;
  const work = start.parent?.work;
  // After `runs rebase`, the branch is still on its old base.
  const rebased =
    work && start.rebased && !isAncestor(start.origin, head, work.commit) ? start.rebased : undefined;
  const parent = rebased && !rebased.merges ? (rebased.commit ?? head) : (work?.commit ?? head);
  const merges = rebased?.merges ? head : undefined;
  const isCommitted = !merges && from === resolveTree(store, parent);
  if (isCommitted && !work) return undefined;

  const branch = work?.branch ?? earlier?.branch ?? freeBranchName(start.origin, wantedBranch(run));
  const title = rebased && !rebased.commit ? runTitle(journal) : commitSubject(journal);
  const subject = merges ? `Merge ${head.slice(0, 12)} into ${branch}` : title;
  const message = new CommitMessage(run, subject);
  const runIn: CommitRequest["run"] = (checkout, commands) => {
    const shell = new CommandShell(checkout, { ...checker.limits, signal: run.signal });
    return shell.runUntilFailure(commands).finally(() => shell.close());
  };
  const request = { tree: from, parent, merges, branch, message, signoff: run.settings.signoff, run: runIn };
  const commit = isCommitted ? parent : await commitTree(checker.checkouts, request);
  const { reworded } = message;
  const committed = { branch, commit, parent, from, tree: resolveTree(store, commit), reworded };
  const rewritten = treeChanges(store, from, committed.tree);
  if (rewritten.length > 0) {
    copy.restore(withEntries(store, tree, rewritten));
    const added = changedPaths(store, withEntries(store, tree, rewritten), copy.snapshot().tree);
    const fault = `The work is not committed, since a hook added files that are no part of it: ${formatList(added, 50)}`;
    if (added.length > 0) throw new UserError("commit-refused", fault, "Change the hook, then resume.");
  }
  journal.record({ type: "committed", ...committed });
  return committed;
}

function wantedBranch({ journal, start, settings, copy }: Run): string {
  const asked = journal.state.files.requestedDraft?.branch;
  const topic = slug(runTitle(journal));
  const issue = start.closes?.replace(/.*#/, "");
  if (settings.branch)
    return branchFromPattern(settings.branch, { slug: topic, id: start.id.slice(-6), issue });
  return asked && !settings.pr && copy?.workspace.ending === "files" ? asked : branchFor(start.id, topic);
}

const MAX_REQUESTS = 2;

/** A run's commit message, and others to try if a hook refuses it. */
class CommitMessage {
  readonly text: string;
  /** The latest that was given in place of ours. */
  reworded?: string;

  readonly #refused = new Set<string>();
  #requests = 0;

  constructor(
    private run: Run,
    private subject: string,
  ) {
    const { start, settings, journal } = run;
    this.reworded = settings.title ? undefined : journal.state.files.committed?.reworded;
    const credit = `Written by the ${start.pattern} team of agent-patterns, in run ${start.id}.`;
    this.text = this.reworded ?? joinParts([subject, commitBody(journal, subject), credit], "\n\n");
  }

  /** The author's own title costs nothing. Then the author is asked, and last comes the most usual convention. */
  async reword(refused: string, complaint: string): Promise<string | undefined> {
    const { journal, start } = this.run;
    const isNew = (text: string | undefined): boolean => Boolean(text && !this.#refused.has(text));
    this.#refused.add(refused);
    const title = givenTitle(journal);
    let next = title === this.subject ? undefined : title;
    while (!isNew(next) && this.#requests++ < MAX_REQUESTS) next = await this.#askAuthor(refused, complaint);
    const fixes = start.closes !== undefined || /\b(fix|bug|crash)/i.test(this.subject);
    this.reworded = [next, ...conventionalForms(this.subject, fixes)].find(isNew);
    return this.reworded;
  }

  async #askAuthor(refused: string, complaint: string): Promise<string | undefined> {
    const { run } = this;
    const { journal, state, start } = run;
    const author = state.lastTurn(({ answer }) => answer?.title) ?? state.lastTurn(({ acts }) => acts);
    if (!author) return undefined;
    const { key, agent, answer } = author;
    const prompt = fill(`${start.language}/commit-message.md`, {
      message: asText(refused),
      complaint: asText(abridge(stripControls(complaint).trim(), 4000)),
      report: asText(abridge(answer?.text ?? "", 4000)),
      issue: start.closes,
    });
    const observe = (event: AgentEvent): void => {
      if (event.type === "spent" || event.type === "delayed") journal.record({ ...event, key });
    };
    const request = { key, agent, model: modelFor(run, agent), cwd: run.root, prompt, observe };
    const tree = currentTree(run);
    requireTokens(run);
    try {
      const ask = (): Promise<Turn> => withinTurnTime(run, (signal) => run.agent(request, signal));
      return messageIn(journal.redact((await untilAnswered(run, key, ask)).text));
    } catch (error) {
      if (error instanceof ModelFailure) return undefined;
      throw error;
    } finally {
      // The files have been judged.
      if (tree) run.copy?.restore(tree);
    }
  }
}
