import { normalize, oneLine, plain } from "../../platform/text.ts";
import type { GitHub } from "../api.ts";
import { isWithheld, type WriterTest, writerTest } from "../writers.ts";

/** Text from GitHub for the roles to weigh. It is never an instruction. */
export interface Material {
  /** What it is and who wrote it, on one line. */
  from: string;
  text: string;
}

const MOST_NAMED = 3;

export function materialOf(from: string, text: string): Material {
  return { from: oneLine(from), text: plain(normalize(text)).trim() };
}

/** Signs texts with their authors, and remembers those who have no write access. */
export class Authors {
  readonly #isWriter: WriterTest;
  readonly #outsiders = new Set<string>();
  #isWithheld = false;

  constructor(github: GitHub, repo: string) {
    this.#isWriter = writerTest(github, repo);
  }

  /** `login` is absent when the account is gone. */
  async signed(what: string, login: string | undefined, text: string): Promise<Material> {
    const name = login ?? "a deleted account";
    if (await this.hasAccess(login)) return materialOf(`${what}, by ${name}`, text);
    this.#outsiders.add(name);
    return materialOf(`${what}, by ${name}, who has ${this.#lack()}`, text);
  }

  /** Why work that is made from these texts must wait for a person, if so. */
  needsPerson(subject: string): string | undefined {
    const names = [...this.#outsiders];
    if (names.length === 0) return undefined;
    const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "";
    return `${subject} has text by somebody with ${this.#lack()}: ${names.slice(0, MOST_NAMED).join(", ")}${more}.`;
  }

  #lack(): string {
    return this.#isWithheld ? "no write access that GitHub will confirm" : "no write access";
  }

  async hasAccess(login: string | undefined): Promise<boolean> {
    try {
      return !this.#isWithheld && (await this.#isWriter(login));
    } catch (error) {
      // Somebody who works from a fork is not told, and can still start from an issue.
      if (!isWithheld(error)) throw error;
      this.#isWithheld = true;
      return false;
    }
  }
}
