import { inert } from "../platform/markdown.ts";
import { fill } from "../platform/templates.ts";
import { abridge, normalize, plain } from "../platform/text.ts";
import { type AgentRequest, ModelFailure } from "./agent.ts";
import { requireTokens, withinTurnTime } from "./budget.ts";
import { currentTree } from "./files.ts";
import { asText } from "./prompts/material.ts";
import { modelFor, type Run } from "./run.ts";
import { givenTitle, splitTitle } from "./title.ts";
import { untilAnswered } from "./turns/retry.ts";

const MOST_REQUESTS = 2;
const CONVENTIONAL = /^\w+(\([^)]*\))?!?: /;
// Only the person can certify a commit, or name who else did.
const CERTIFICATE = /^[\w-]+-by:.*$/gim;

/** A run's commit message, and others to try if a hook refuses it. */
export class CommitMessage {
  readonly text: string;
  /** The latest that was given in place of ours. */
  reworded?: string;
  readonly #run: Run;
  readonly #subject: string;
  readonly #refused = new Set<string>();
  #requests = 0;

  constructor(run: Run, subject: string) {
    const { start, settings, journal } = run;
    this.#run = run;
    this.#subject = subject;
    this.reworded = settings.title ? undefined : journal.state.files.committed?.reworded;
    this.text =
      this.reworded ??
      `${subject}\n\nWritten by the ${start.pattern} team of agent-patterns, in run ${start.id}.`;
  }

  /** The author's own title costs nothing. Then the author is asked, and last comes the most usual convention. */
  async reword(refused: string, complaint: string): Promise<string | undefined> {
    const { journal, start } = this.#run;
    const isNew = (text: string | undefined): boolean => Boolean(text && !this.#refused.has(text));
    this.#refused.add(refused);
    const title = givenTitle(journal);
    let next = title === this.#subject ? undefined : title;
    while (!isNew(next) && this.#requests++ < MOST_REQUESTS) next = await this.#askAuthor(refused, complaint);
    const fixes = start.closes !== undefined || /\b(fix|bug|crash)/i.test(this.#subject);
    this.reworded = [next, ...conventionalForms(this.#subject, fixes)].find(isNew);
    return this.reworded;
  }

  async #askAuthor(refused: string, complaint: string): Promise<string | undefined> {
    const run = this.#run;
    const { journal, start, settings } = run;
    const turns = [...journal.state.turns.values()];
    const author = turns.findLast(({ answer }) => answer?.title) ?? turns.find(({ acts }) => acts);
    if (!author) return undefined;
    const { key, agent, answer } = author;
    const prompt = fill(`${start.language}/commit-message.md`, {
      message: asText(refused),
      complaint: asText(abridge(plain(complaint).trim(), 4000)),
      report: asText(abridge(answer?.text ?? "", 4000)),
      issue: start.closes,
    });
    const observe: AgentRequest["observe"] = (event) => {
      if (event.type === "spent" || event.type === "delayed") journal.record({ ...event, key });
    };
    const request = { key, agent, model: modelFor(run, agent), cwd: run.root, prompt, observe };
    const tree = currentTree(run);
    requireTokens(run);
    try {
      const { text } = await untilAnswered(run, key, () =>
        withinTurnTime(settings, run.signal, (signal) => run.agent(request, signal)),
      );
      return messageIn(journal.redact(text));
    } catch (error) {
      if (error instanceof ModelFailure) return undefined;
      throw error;
    } finally {
      // The files have been judged.
      if (tree) run.copy?.restore(tree);
    }
  }
}

/** The message in a role's reply: its code block, or its title, or its only line. */
export function messageIn(reply: string): string | undefined {
  const text = plain(normalize(reply)).trim();
  const block = /^(`{3,})(?!json).*\n([\s\S]*?)\n\1\s*$/m.exec(text)?.[2];
  const message = block ?? splitTitle(text).title ?? (text.includes("\n") ? "" : text);
  return inert(message.replace(CERTIFICATE, "").trim()) || undefined;
}

/** The subject alone, in case the body was the trouble, and then as Conventional Commits have it. */
function conventionalForms(subject: string, fixes: boolean): string[] {
  const lowered = subject.replace(/^\p{Lu}(?!\p{Lu})/u, (letter) => letter.toLowerCase());
  return CONVENTIONAL.test(subject) ? [subject] : [subject, `${fixes ? "fix" : "chore"}: ${lowered}`];
}
