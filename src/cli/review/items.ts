import { commitOf } from "../../git/git.ts";
import { count, oneLine, plain, shorten } from "../../platform/text.ts";
import { commitsOf, diffOf } from "../../queue/drafts/changes.ts";
import { ownCommitsOf, reasonsToWait, type WaitReason } from "../../queue/drafts/holds.ts";
import { type DraftItem, type IssueItem, type Item, isDraft } from "../../queue/item.ts";
import { startsTeam } from "../../queue/policy.ts";
import { listing, prefixed } from "../layout.ts";
import { color } from "../output.ts";
import { table, wrap } from "../table.ts";

const MOST_COMMITS = 20;
const MOST_BODY_LINES = 8;

export function itemJson(item: Item, root: string): object {
  const common = { id: item.id, action: item.action, state: item.state, since: item.since, note: item.note };
  if (isDraft(item)) {
    const {
      branch,
      commit,
      base,
      title,
      body,
      concerns = [],
      needsPerson,
      ownCommits = [],
      pull,
    } = item.draft;
    const closes = item.draft.staysOpen ? undefined : item.draft.closes;
    const proposed = { rationale: title, confidence: null, branch, commit, base, title, body, closes, pull };
    return { concerns, needsPerson, ownCommits, waits: reasonsToWait(root, item), ...common, ...proposed };
  }
  const { rationale, confidence = null, suggest = false, value, field, duplicateOf, reading } = item;
  const { repo, issue, title } = reading;
  return {
    concerns: [],
    ...common,
    rationale,
    confidence,
    suggest,
    repo,
    issue,
    title,
    field: field?.name,
    value,
    duplicateOf,
  };
}

/** What the item would do, in a few words: `#12 label bug`. */
export function summaryOf(item: Item): string {
  if (isDraft(item)) {
    const { pull, branch } = item.draft;
    return oneLine(`${pull ? `push to #${pull.number}` : "draft PR"} from ${branch}`);
  }
  const verb = {
    add_label: "label",
    set_type: "type",
    add_field: `${item.field?.name}:`,
    add_assignee: "assign",
    close_issue: "close as",
  }[item.action];
  const original = item.duplicateOf ? ` of #${item.duplicateOf}` : "";
  return oneLine(`#${item.reading.issue} ${verb} ${item.value}${original}`);
}

export function itemTable(items: Item[], root: string, stateOf = (item: Item): string => item.state): string {
  return listing(
    items.map((item) => [
      color.dim(item.id),
      stateOf(item),
      shorten(summaryOf(item), 48),
      isDraft(item) ? "" : (item.confidence ?? "none"),
      oneLine(isDraft(item) ? `${marksOf(root, item)}${item.draft.title}` : item.rationale),
    ]),
  );
}

function marksOf(root: string, item: DraftItem): string {
  const codes = new Set(reasonsToWait(root, item).map(({ code }) => code));
  return codes.size > 0 ? `[${[...codes].join(", ")}] ` : "";
}

/** One line on what has just become of the item. */
export function outcomeLine(item: Item): string {
  const remark = item.note ? `: ${oneLine(item.note)}` : "";
  return `${color.dim(item.id)}  ${item.state}  ${summaryOf(item)}${remark}`;
}

/** All that a person needs to decide. */
export function itemDetail(root: string, item: Item, { whole = false } = {}): string {
  const facts = isDraft(item) ? draftFacts(item) : issueFacts(item);
  return [
    wrap(`${color.bold(summaryOf(item))}  ${color.dim(item.id)}`),
    ...(isDraft(item) ? waitLines(root, item).map((line) => prefixed("  ", line)) : []),
    table(facts.map(([name, text]) => [`  ${name}:`, oneLine(text)])),
    ...(isDraft(item) ? draftContent(root, item, whole) : []),
  ].join("\n");
}

type Fact = [name: string, text: string];

function issueFacts(item: IssueItem): Fact[] {
  const { reading, rationale, confidence = "none given", suggest } = item;
  const facts: Fact[] = [
    ["Issue", `${reading.title} (${reading.repo})`],
    ["Reason", rationale],
    ["Confidence", suggest ? `${confidence}, but the model asks that a person decide` : confidence],
  ];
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

function draftFacts({ draft }: DraftItem): Fact[] {
  if (draft.pull) return [["Into", `${draft.pull.url}, on its branch ${draft.pull.branch}`]];
  const target = [draft.into, draft.base ?? "the default branch"].filter(Boolean).join(", ");
  return [
    ["Title", draft.title],
    ["Into", [target, ...draft.flags].join(" ")],
  ];
}

function draftContent(root: string, { draft }: DraftItem, whole: boolean): string[] {
  const lines = draft.body.trim() === "" ? [] : plain(draft.body).trim().split("\n");
  // Markdown is half blank lines, which would use the preview up.
  const body = whole ? lines : lines.filter((line) => line.trim() !== "");
  const words = atMost(whole ? body.length : MOST_BODY_LINES, body, "more line").map(
    (line) => prefixed("  > ", line) || "  >",
  );
  if (!commitOf(root, draft.commit)) return words;
  const own = ownCommitsOf(root, draft);
  const commits = commitsOf(root, draft).map(({ id, subject }) =>
    oneLine(`${id} ${own.some((full) => full.startsWith(id)) ? "(your own) " : ""}${subject}`),
  );
  const shown = atMost(whole ? commits.length : MOST_COMMITS, commits, "more commit");
  const stat = plain(diffOf(root, draft, "--stat")).replace(/^ */gm, "  ");
  return [...words, "", prefixed("  ", shown.join("\n")), "", stat];
}

function atMost(most: number, lines: string[], noun: string): string[] {
  return lines.length <= most
    ? lines
    : [...lines.slice(0, most), `… and ${count(lines.length - most, noun)}`];
}
