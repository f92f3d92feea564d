import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { parseArgs } from "node:util";
import { Branches, currentBranch, isAncestor } from "../../git/branches.ts";
import { setting } from "../../git/config.ts";
import { resolveCommit } from "../../git/git.ts";
import { copiesAmong, priorTipsIn, type Unpushed, unpushedCommits } from "../../git/prior-commits.ts";
import { type PullTarget, pullRef } from "../../git/pulls.ts";
import { resolveTree } from "../../git/trees.ts";
import type { Words } from "../../github/pulls.ts";
import { CREATE_FLAGS } from "../../guard/gh-commands.ts";
import { GUARD_VARIABLE } from "../../guard/variables.ts";
import { compact } from "../../platform/collections.ts";
import { misuse, UserError } from "../../platform/errors.ts";
import { escapeMarkdown, escapeMentions } from "../../platform/markdown.ts";
import { redactor } from "../../platform/secrets.ts";
import { commandLine } from "../../platform/shell.ts";
import { oneLine, shorten, stripControls } from "../../platform/text.ts";
import { type Draft, newId, now } from "../events.ts";
import type { DraftItem, Queue } from "../queue.ts";
import { fittedBody, withoutClosing } from "./body.ts";
import { type Commit, draftCommits } from "./changes.ts";

export interface DraftRequest
  extends Partial<Omit<Draft, "type" | "id" | "at" | "launch" | "imported" | "ownCommits" | "describes">> {
  /** How a missing title or body is made from the commits. */
  fill?: "first" | "verbose";
  branches?: Branches;
}

// GitHub refuses a longer one.
const MAX_TITLE_LENGTH = 256;

/** Pins a request to a commit, by default its branch's present one, with no network. `launch` is the folder of its journal. */
export function prepareDraft(root: string, request: DraftRequest, launch?: string): Draft {
  const branch = request.branch ?? currentBranch(root);
  const makeBranch = "Make a branch first, with `git switch -c <name>`, commit there, and ask again.";
  if (branch === undefined) throw refusal("HEAD is not on a branch.", makeBranch);
  const { branches = new Branches(root) } = request;
  const base = request.base || setting(root, `branch.${branch}.gh-merge-base`);
  if (branch === branches.default) throw refusal(`${branch} is the default branch.`, makeBranch);
  if (branch === base) throw refusal(`${branch} cannot be its own base.`, makeBranch);

  const commit = request.commit ?? resolveCommit(root, `refs/heads/${branch}`);
  if (!commit) throw refusal(`There is no commit on a branch named ${branch}.`, makeBranch);
  const { startedFrom, closes, concerns, needsPerson, passed, into, flags = [] } = request;
  const pull = request.pull && beneath(root, request.pull, branch, commit);
  if (!pull && base && !branches.baseCommit(branch, base))
    throw refusal(`There is no branch ${base} to use as the base.`, "Fetch it, or leave --base out.");

  const commits = draftCommits(root, { branch, commit, base, pull }, branches);
  const lacking = `${branch} has no commit that ${pull?.url ?? "its base"} lacks.`;
  if (commits.length === 0) throw refusal(lacking, "Commit your work, then ask again.");

  const filled = describe(branch, commits, request.fill);
  const tips = compact([startedFrom, ...priorTipsIn(process.env[GUARD_VARIABLE])]);
  const originals = unpushedIn(root, { branch, pull }, tips);
  const ownCommits =
    originals.length > 0 ? copiesAmong(unpushedIn(root, { branch, pull }, [commit]), originals) : [];
  const staysOpen = closes && base && base !== branches.default ? true : undefined;
  const redact = redactor();
  const pinned = { branch, commit, base, into, flags, passed, startedFrom, closes, staysOpen, pull };
  return {
    ...pinned,
    id: newId(),
    at: now(),
    type: "drafted",
    title: shorten(escapeMentions(oneLine(redact(request.title?.trim() || filled.title))), MAX_TITLE_LENGTH),
    body: fittedBody(escapeMarkdown(stripControls(redact(request.body ?? filled.body))), closes, staysOpen),
    launch: launch && basename(launch),
    concerns: concerns?.map(({ code, message }) => ({ code, message: redact(message) })),
    needsPerson: needsPerson && redact(needsPerson),
    ownCommits: ownCommits.length > 0 ? ownCommits : undefined,
  };
}

export function draftsOfLaunch(queue: Queue, launch: string): DraftItem[] {
  return queue.drafts.filter(({ draft }) => draft.launch === basename(launch));
}

/** The pull request with the latest of its known heads that the commit is on top of: we may have added to it since. */
function beneath(root: string, pull: PullTarget, branch: string, commit: string): PullTarget {
  const heads = [pull.head, resolveCommit(root, pullRef(pull.number, "head")) ?? pull.head];
  const [first, second] = heads.filter((head) => isAncestor(root, head, commit));
  if (!first)
    throw refusal(`${branch} is not on top of ${pull.url}.`, `Rebase it on ${heads[1]}, then ask again.`);
  return { ...pull, head: second && !isAncestor(root, second, first) ? second : first };
}

/** The title and body that gh's `--fill` flags would give. */
function describe(branch: string, commits: Commit[], fill?: string): Words {
  const [first] = commits;
  if (first && (commits.length === 1 || fill === "first"))
    return { title: first.subject || branch, body: first.body };

  const entries = commits.map(({ subject, body }) =>
    fill === "verbose" && body ? `- ${subject}\n\n${body.replace(/^(?=.)/gm, "  ")}\n` : `- ${subject}`,
  );
  return { title: branch.replace(/[-_]/g, " "), body: entries.join("\n") };
}

function refusal(fault: string, hint: string): UserError {
  return new UserError("no-draft", `No draft was queued. ${fault}`, hint);
}

const NOTICE = /^> \[!WARNING\]\n> The branch was changed after this was written\..*(\n\n|$)/;

/** The same request for the commit that its branch has now. It always waits for a person. */
export function requeued(root: string, draft: Draft): Draft {
  const { branch, commit: old, describes = old, ownCommits: known = [] } = draft;
  const commit = resolveCommit(root, `refs/heads/${branch}`);
  const make = commandLine(["git", "branch", branch, old.slice(0, 12)]);
  const hint = `Make it with \`${make}\`, commit there, and ask again.`;
  if (!commit) throw refusal(`This clone has no branch ${branch}.`, hint);
  const isOutdated =
    !resolveCommit(root, describes) || resolveTree(root, describes) !== resolveTree(root, commit);
  const about = `Any checks and reviews below are about the files of ${describes.slice(0, 7)}, not of ${commit.slice(0, 7)}.`;
  const notice = `> [!WARNING]\n> The branch was changed after this was written. ${about}\n\n`;
  const body = (isOutdated ? notice : "") + withoutClosing(draft).replace(NOTICE, "");
  const fresh = prepareDraft(root, { ...draft, commit, body });
  // Whatever the team did not write is the person's, wherever they took it from.
  const added = unpushedIn(root, fresh, [commit]);
  const originals = unpushedIn(root, fresh, [old]).filter(({ id }) => !known.includes(id));
  const teams = copiesAmong(added, originals);
  const ownCommits = added.map(({ id }) => id).filter((id) => !teams.includes(id) || known.includes(id));
  return { ...fresh, launch: draft.launch, describes, ownCommits };
}

function unpushedIn(root: string, draft: Pick<Draft, "branch" | "pull">, tips: string[]): Unpushed[] {
  const { branch, pull } = draft;
  return tips.length > 0 ? unpushedCommits(root, branch, compact([...tips, pull && `^${pull.head}`])) : [];
}

const PASSED_ON = ["label", "assignee", "reviewer", "milestone", "project"];

/** What the words of a `gh pr create --draft …` ask for. */
export function readDraftRequest(args: string[]): DraftRequest & { dryRun: boolean } {
  const entries = ["repo,R=", ...CREATE_FLAGS].map((spec) => {
    const [name, short] = spec.replace("=", "").split(",");
    return [name, { type: spec.endsWith("=") ? "string" : "boolean", ...(short && { short }) }];
  });
  const options = Object.fromEntries(entries);
  // Strict parsing would refuse a value that starts with a dash, such as a body that is a list.
  const { tokens, positionals } = parseArgs({ args, options, strict: false, tokens: true });
  const flags = tokens.filter((token) => token.kind === "option");
  const stray = flags.find(({ name }) => !Object.hasOwn(options, name))?.rawName ?? positionals[2];
  const hint = "Leave it out, and quote any value that holds a space.";
  if (stray !== undefined) throw misuse(`A queued draft cannot take "${stray}".`, hint);

  // gh reads `-t=Title` as `Title`.
  const all = (wanted: string): string[] =>
    flags.flatMap(({ name, rawName, inlineValue, value = "" }) =>
      name !== wanted ? [] : inlineValue && rawName.length === 2 ? value.replace(/^=/, "") : value,
    );
  const last = (name: string): string | undefined => all(name).at(-1);
  const isOn = (name: string): boolean => !/^(0|f|false)$/i.test(last(name) ?? "false");
  if (!isOn("draft")) throw misuse("Only a draft can be queued.", "Add --draft.");
  const bodyFile = last("body-file");
  const passedOn = PASSED_ON.flatMap((name) => all(name).map((value) => `--${name}=${value}`));
  return {
    branch: last("head")?.replace(/^[^:]*:/, ""),
    base: last("base"),
    into: last("repo"),
    title: last("title"),
    body: bodyFile === undefined ? last("body") : readFileSync(bodyFile === "-" ? 0 : bodyFile, "utf8"),
    fill: isOn("fill-first") ? "first" : isOn("fill-verbose") ? "verbose" : undefined,
    flags: compact([...passedOn, isOn("no-maintainer-edit") && "--no-maintainer-edit"]),
    dryRun: isOn("dry-run"),
  };
}
