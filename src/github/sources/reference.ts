import { misuse } from "../../platform/errors.ts";
import { oneLine, shorten } from "../../platform/text.ts";
import { GitHub } from "../api.ts";
import { isSameName } from "../remotes.ts";
import { thisRepository } from "../repository.ts";

export interface SourceOptions {
  /** Hears of each pause for GitHub's rate limit. */
  onWait?: (ms: number) => void;
}

export interface Reference {
  github: GitHub;
  /** As `owner/name`. */
  repo: string;
  defaultBranch: string;
  number: number;
}

const NUMBER = /^#?([1-9]\d{0,9})$/;
// What follows the number is a tab, a query or a comment's anchor.
const LINK = /^https?:\/\/(?:www\.)?([^/]+)\/([^/]+\/[^/]+)\/(?:issues|pull)\/([1-9]\d{0,9})(?:[/?#].*)?$/i;

/** Reads `12`, `#12` or a URL in this repository. What is none of them is refused before GitHub is asked. */
export async function resolveReference(
  root: string,
  given: string,
  kind: "an issue" | "a pull request",
  { onWait = () => {} }: SourceOptions,
): Promise<Reference> {
  const [, host, named, digits = NUMBER.exec(given.trim())?.[1]] = LINK.exec(given.trim()) ?? [];
  if (!digits) {
    throw misuse(`"${shorten(oneLine(given), 100)}" does not name ${kind}.`, "Write 12, #12 or its URL.");
  }
  const github = new GitHub(root, onWait);
  const { name, defaultBranch, host: ownHost = host } = await thisRepository(github);
  if (named && !isSameName(`${host}/${named}`, `${ownHost}/${name}`)) {
    throw misuse(
      oneLine(`That URL is in ${host}/${named}, but this clone belongs to ${ownHost}/${name}.`),
      "Go to a clone of that repository, or choose it with `gh repo set-default`.",
    );
  }
  return { github, repo: name, defaultBranch, number: Number(digits) };
}
