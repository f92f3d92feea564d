import type { Material } from "../../engine/journal/events.ts";
import { misuse } from "../../platform/errors.ts";
import { formatList, normalize, oneLine, shorten, stripControls } from "../../platform/text.ts";
import { GitHub } from "../api.ts";
import { isSameName } from "../pulls.ts";
import { thisRepository, type WriterTest, writerTest } from "../repository.ts";

export interface Reference {
  github: GitHub;
  /** As `owner/name`. */
  repo: string;
  defaultBranch: string;
  number: number;
  authors: Authors;
}

const NUMBER = /^#?([1-9]\d{0,9})$/;
// What follows the number is a tab, a query or a comment's anchor.
const LINK = /^https?:\/\/(?:www\.)?([^/]+)\/([^/]+\/[^/]+)\/(?:issues|pull)\/([1-9]\d{0,9})(?:[/?#].*)?$/i;

/** Reads `12`, `#12` or a URL in this repository. What is none of them is refused before GitHub is asked. */
export async function resolveReference(root: string, given: string, kind: string): Promise<Reference> {
  const [, host, named, digits = NUMBER.exec(given.trim())?.[1]] = LINK.exec(given.trim()) ?? [];
  if (!digits)
    throw misuse(`"${shorten(oneLine(given), 100)}" does not name ${kind}.`, "Write 12, #12 or its URL.");

  const github = new GitHub(root);
  const { name, defaultBranch, host: ownHost = host } = await thisRepository(github);
  const [theirs, ours] = [`${host}/${named}`, `${ownHost}/${name}`];
  const hint = "Go to a clone of that repository, or choose it with `gh repo set-default`.";
  if (named && !isSameName(theirs, ours))
    throw misuse(oneLine(`That URL is in ${theirs}, but this clone belongs to ${ours}.`), hint);

  return { github, repo: name, defaultBranch, number: Number(digits), authors: new Authors(github, name) };
}

export function asMaterial(from: string, text: string): Material {
  return { from: oneLine(from), text: stripControls(normalize(text)).trim() };
}

/** Signs texts with their authors, and remembers those who have no write access. */
class Authors {
  readonly #isWriter: WriterTest;
  readonly #outsiders = new Set<string>();
  #isWithheld = false;

  constructor(github: GitHub, repo: string) {
    // Somebody who works from a fork is not told, and can still start from an issue.
    this.#isWriter = writerTest(github, repo, () => {
      this.#isWithheld = true;
    });
  }

  /** `login` is absent when the account is gone. */
  async signed(what: string, login: string | undefined, text: string): Promise<Material> {
    const name = login ?? "a deleted account";
    if (await this.hasAccess(login)) return asMaterial(`${what}, by ${name}`, text);
    this.#outsiders.add(name);
    return asMaterial(`${what}, by ${name}, who has ${this.#lack()}`, text);
  }

  /** Why work that is made from these texts must wait for a person, if so. */
  needsPerson(subject: string): string | undefined {
    const names = [...this.#outsiders];
    if (names.length === 0) return undefined;
    return `${subject} has text by somebody with ${this.#lack()}: ${formatList(names, 3)}.`;
  }

  #lack(): string {
    return this.#isWithheld ? "no write access that GitHub will confirm" : "no write access";
  }

  async hasAccess(login: string | undefined): Promise<boolean> {
    return !this.#isWithheld && this.#isWriter(login);
  }
}
