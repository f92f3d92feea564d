import { resolveCommit } from "../../git/git.ts";
import { count, joinParts, oneLine, shorten, stripControls } from "../../platform/text.ts";
import { behindBase, draftCommits, draftDiff, listOwnCommits } from "../../review/drafts/changes.ts";
import { reasonsToWait, type WaitReason } from "../../review/drafts/waits.ts";
import { startsTeam } from "../../review/issues/policy.ts";
import { type DraftItem, type IssueItem, type Item, isDraft } from "../../review/queue.ts";
import { color, prefixed, table, wrap } from "../output.ts";

const MAX_COMMITS = 20;
const MAX_BODY_LINES = 8;
const VERBS = {
  add_label: "label",
  set_type: "type",
  add_field: "",
  add_assignee: "assign",
  close_issue: "close as",
};

export function itemJson(item: Item, root: string): object {
  const common = { id: item.id, action: item.action, state: item.state, since: item.since, note: item.note };
  if (isDraft(item)) {
    const { branch, commit, base, title, body, pull, staysOpen } = item.draft;
    const { concerns = [], needsPerson, ownCommits = [], closes } = item.draft;
    const proposed = { branch, commit, base, title, body, pull, closes: staysOpen ? undefined : closes };
    const holds = { concerns, needsPerson, ownCommits, waits: reasonsToWait(root, item) };
    const place = { run: item.draft.launch, behind: behindBase(root, item) };
    return { ...holds, ...common, ...proposed, ...place, rationale: title, confidence: null };
  }
  const { rationale, confidence = null, suggest = false, value, field, duplicateOf, reading } = item;
  const about = { repo: reading.repo, issue: reading.issue, title: reading.title, field: field?.name };
  return { concerns: [], ...common, ...about, rationale, confidence, suggest, value, duplicateOf };
}

/** What the item would do, in a few words: `#12 label bug`. */
export function itemSummary(item: Item): string {
  if (isDraft(item)) {
    const { pull, branch } = item.draft;
    return oneLine(`${pull ? `push to #${pull.number}` : "draft PR"} from ${branch}`);
  }
  const verb = item.field ? `${item.field.name}:` : VERBS[item.action];
  const original = item.duplicateOf ? ` of #${item.duplicateOf}` : "";
  return oneLine(`#${item.reading.issue} ${verb} ${item.value}${original}`);
}

export function itemTable(items: Item[], root: string, stateOf = (item: Item): string => item.state): string {
  const row = (item: Item): string[] => [
    ...[color.dim(item.id), stateOf(item), shorten(itemSummary(item), 48)],
    isDraft(item) ? "" : (item.confidence ?? "none"),
    oneLine(isDraft(item) ? `${draftMarks(root, item)}${item.draft.title}` : item.rationale),
  ];
  return table(items.map(row));
}

function draftMarks(root: string, item: DraftItem): string {
  const codes = new Set(reasonsToWait(root, item).map(({ code }) => code));
  return codes.size > 0 ? `[${[...codes].join(", ")}] ` : "";
}

/** One line on what has just become of the item. */
export function outcomeLine(item: Item): string {
  const remark = item.note ? `: ${oneLine(item.note)}` : "";
  return `${color.dim(item.id)}  ${item.state}  ${itemSummary(item)}${remark}`;
}

/** All that a person needs to decide. */
export function itemDetail(root: string, item: Item, { whole = false } = {}): string {
  const facts = isDraft(item) ? draftFacts(root, item) : issueFacts(item);
  return [
    wrap(`${color.bold(itemSummary(item))}  ${color.dim(item.id)}`),
    ...(isDraft(item) ? waitLines(root, item).map((line) => prefixed("  ", line)) : []),
    table(facts.map(([name, text]) => [`  ${name}:`, oneLine(text)])),
    ...(isDraft(item) ? draftContent(root, item, whole) : []),
  ].join("\n");
}

type Fact = [name: string, text: string];

function issueFacts(item: IssueItem): Fact[] {
  const { reading, rationale, confidence = "none given", suggest } = item;
  const Confidence = suggest ? `${confidence}, but the model asks that a person decide` : confidence;
  const Issue = `${reading.title} (${reading.repo})`;
  const facts = Object.entries({ Issue, Reason: rationale, Confidence });
  if (startsTeam(item)) facts.push(["Note", "This label starts a team, where the workflow is installed."]);
  // Why policy left it to a person.
  if (item.state === "pending" && item.note) facts.push(["Note", item.note]);
  return facts;
}

/** What a person should know before all else. */
export function waitLines(root: string, item: DraftItem): string[] {
  return reasonsToWait(root, item).map(waitLine);
}

export function waitLine({ code, message }: WaitReason): string {
  return `${color.yellow(`Waits, ${oneLine(code)}:`)} ${oneLine(message)}`;
}

function draftFacts(root: string, item: DraftItem): Fact[] {
  const { pull, into, base = "the default branch", title, flags, launch: Run } = item.draft;
  const target = [joinParts([into, base], ", "), ...flags].join(" ");
  const place = pull ? { Into: `${pull.url}, on its branch ${pull.branch}` } : { Title: title, Into: target };
  const facts = Object.entries({ ...place, Run, Base: behindBase(root, item) });
  return facts.filter((fact): fact is Fact => Boolean(fact[1]));
}

function draftContent(root: string, { draft }: DraftItem, whole: boolean): string[] {
  const lines = draft.body.trim() === "" ? [] : stripControls(draft.body).trim().split("\n");
  // Markdown is half blank lines, which would use the preview up.
  const body = whole ? lines : lines.filter((line) => line.trim() !== "");
  const preview = atMost(whole ? body.length : MAX_BODY_LINES, body, "more line");
  const words = preview.map((line) => prefixed("  > ", line) || "  >");
  if (!resolveCommit(root, draft.commit)) return words;
  const own = listOwnCommits(root, draft);
  const commits = draftCommits(root, draft).map(({ id, subject }) =>
    oneLine(`${id} ${own.some((full) => full.startsWith(id)) ? "(your own) " : ""}${subject}`),
  );
  const shown = atMost(whole ? commits.length : MAX_COMMITS, commits, "more commit");
  const stat = stripControls(draftDiff(root, draft, "--stat")).replace(/^ */gm, "  ");
  return [...words, "", prefixed("  ", shown.join("\n")), "", stat];
}

function atMost(most: number, lines: string[], noun: string): string[] {
  const more = lines.length - most;
  return more > 0 ? [...lines.slice(0, most), `… and ${count(more, noun)}`] : lines;
}
