import wrapAnsi from "wrap-ansi";
import { codeBlocks, escapeMentions, inCodeBlock } from "../platform/markdown.ts";
import { normalize, oneLine, shorten, stripControls } from "../platform/text.ts";
import { canEdit, isJudge } from "../teams/patterns/pattern.ts";
import type { RunStart } from "./journal/events.ts";
import type { Journal } from "./journal/journal.ts";
import type { TurnRequest } from "./walk/state.ts";

const MAX_LENGTH = 72;
const TITLE_LINE = /^[#*_ ]*(?:Title|제목)[*_]*:[*_]* *(.+?)[*_]*\r?$/;

/** Whether the role speaks for the whole change: an author, or the planner of its tasks. */
export function namesChange({ role, step, task }: TurnRequest): boolean {
  return !task && step !== undefined && !isJudge(step, role) && (canEdit(role) || step.returns === "tasks");
}

/** Takes the `Title:` line out of a role's report. One in a code block is a quotation. */
export function splitTitle(text: string): { text: string; title?: string } {
  const lines = text.split("\n");
  const isCode = inCodeBlock(codeBlocks(text));
  const at = lines.findIndex((line, index) => !isCode(index) && TITLE_LINE.test(line));
  const title = TITLE_LINE.exec(lines[at] ?? "")?.[1];
  return title ? { text: lines.toSpliced(at, 1).join("\n").trim() || title, title } : { text };
}

/** The author's own name for the change. */
export function givenTitle({ state, redact }: Journal): string | undefined {
  const title = state.lastTurn(({ answer }) => answer?.title)?.answer?.title;
  return title && fitted(redact(title));
}

/** What the whole work is called: in the record and on the pull request. */
export function runTitle(journal: Journal): string {
  const { start, settings, files } = journal.state;
  if (settings?.title) return oneLine(journal.redact(settings.title));
  // A project that checks its commits' subjects checks its pull requests' titles too.
  if (files.committed?.reworded && !start?.parent?.work)
    return fitted(files.committed.reworded.split("\n")[0] ?? "");
  if (files.requestedDraft?.title && !settings?.pr) return fitted(journal.redact(files.requestedDraft.title));
  if (start?.subject) return fitted(journal.redact(start.subject));
  const described = describe(journal, start ? personsRequest(start) : "");
  return described || (start?.pull ? `Update #${start.pull.number}` : "");
}

/** What this run's commit is called. A follow-up is about its own change, in the author's words and never the person's. */
export function commitSubject(journal: Journal): string {
  const { start, settings } = journal.state;
  return (start?.parent?.work && !settings?.title && describe(journal, "")) || runTitle(journal);
}

/** The issue or the pull request that the run works on, as `#12`. */
export function issueOf({ closes, pull }: RunStart): string | undefined {
  return closes ?? (pull && `#${pull.number}`);
}

/** The request without the words that we put first for an issue or a pull request. */
export function personsRequest({ request, closes, pull }: RunStart): string {
  return closes || pull ? request.split("\n\n").slice(1).join("\n\n") : request;
}

/** What the author last said of the whole change. For a plan of tasks, the planner speaks for it. */
export function authorsReport({ state, redact }: Journal): string {
  const turn = state.lastTurn(({ acts, answer, task }) => answer && !task && (acts || answer.title));
  return redact(turn?.answer?.text ?? "");
}

/** A role's own title, or else the first sentence of the request or of the author's report, where one fits. */
function describe(journal: Journal, request: string): string {
  const given = givenTitle(journal);
  if (given) return given;
  const [asked, reported] = [firstSentence(journal.redact(request)), firstSentence(authorsReport(journal))];
  const isSummary = reported.length <= MAX_LENGTH && reported.split(" ").length >= 3;
  return fitted((asked === "" || asked.length > MAX_LENGTH) && isSummary ? reported : asked);
}

/** A title for a request, before any role has spoken. */
export function firstLineTitle(request: string): string {
  return fitted(firstSentence(request));
}

function firstSentence(text: string): string {
  const [line = ""] = text.trim().replace(/^#+ /, "").split("\n");
  const sentence = oneLine(line).replace(/(?<=(?:[^.\s]{3}|#\d)[.!?])\s.*/, "");
  return sentence.replace(/[.:]$/, "");
}

/** Cut at a clause, or else at a word. */
function fitted(title: string): string {
  const text = oneLine(title);
  if (text.length <= MAX_LENGTH) return escapeMentions(text);
  const head = [...text].slice(0, MAX_LENGTH).join("");
  const clause = /^(.{20,}?)(?:[,;:] | (?:so that|because|which|since|so|but|when|while) )/.exec(head)?.[1];
  const words = head.replace(/(?<=.{20})\s+\S*$/, "");
  return escapeMentions(clause ?? words.replace(/( (a|an|the|and|or|of|to|in|on|for|with|that|by))+$/, ""));
}

const CONVENTIONAL = /^\w+(\([^)]*\))?!?: /;
// Only the person can certify a commit, or name who else did.
const CERTIFICATE = /^[\w-]+-by:.*$/gim;

/** The first paragraph of prose in the author's report, as a commit's body. */
export function commitBody(journal: Journal, subject: string): string {
  const paragraphs = stripControls(normalize(authorsReport(journal)))
    .replace(CERTIFICATE, "")
    .replace(/^#.*|```[\s\S]*/gm, "")
    .split(/\n\s*\n/);
  const first =
    paragraphs.map(oneLine).find((text) => text.split(" ").length > 3 && text !== `${subject}.`) ?? "";
  return wrapAnsi(escapeMentions(shorten(first, 1000)), 72);
}

/** The message in a role's reply: its code block, or its title, or its only line. */
export function messageIn(reply: string): string | undefined {
  const text = stripControls(normalize(reply)).trim();
  const block = codeBlocks(text).find(({ language, isClosed }) => isClosed && language !== "json")?.body;
  const message = block ?? splitTitle(text).title ?? (text.includes("\n") ? "" : text);
  return escapeMentions(message.replace(CERTIFICATE, "").trim()) || undefined;
}

/** The subject alone, in case the body was the trouble, and then as Conventional Commits have it. */
export function conventionalForms(subject: string, fixes: boolean): string[] {
  const lowered = subject.replace(/^\p{Lu}(?!\p{Lu})/u, (letter) => letter.toLowerCase());
  return CONVENTIONAL.test(subject) ? [subject] : [subject, `${fixes ? "fix" : "chore"}: ${lowered}`];
}
