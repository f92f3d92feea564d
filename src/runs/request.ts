import { DEFAULT_MAX_TURNS, DEFAULT_TURN_TIMEOUT_MS } from "../engine/budget.ts";
import type { Settings } from "../journal/events.ts";
import { misuse, type UserError } from "../platform/errors.ts";
import { normalize } from "../platform/text.ts";
import type { RunSource } from "./source.ts";
import type { Team } from "./team.ts";

/** What the person asks for. */
export interface RunRequest {
  team: Team;
  text: string;
  /** The issue, the pull request or the base that the work starts from. */
  source: RunSource;
  settings: Settings;
  /** From the command line. The config's come on top. */
  verify: string[];
  protect: string[];
  prove: boolean;
  plan: boolean;
  /** How many independent attempts to make. One unless given. */
  attempts?: number;
  worktree: boolean;
  /** The repo's commands are trusted without a question. */
  trust: boolean;
  /** Where the person is, if not at the repository's root. */
  dir?: string;
}

export const DEFAULT_SETTINGS: Settings = {
  maxTurns: DEFAULT_MAX_TURNS,
  turnTimeoutMs: DEFAULT_TURN_TIMEOUT_MS,
  yolo: false,
  passed: [],
  pr: false,
};

const LONGEST_REQUEST = 200_000;

/** The text that was given, or standard input for `-`. */
export async function readRequestText(given: string, stdin: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of given === "-" ? stdin : [Buffer.from(given)]) {
    chunks.push(chunk);
    size += chunk.length;
    // No character takes more than four bytes, so the rest need not be read.
    if (size > 4 * LONGEST_REQUEST) throw tooLong();
  }
  const text = normalize(Buffer.concat(chunks).toString());
  if (text.trim() === "") throw misuse("The request is empty.", "Say what the team should do.");
  if (text.length > LONGEST_REQUEST) throw tooLong();
  return text.trimEnd();
}

function tooLong(): UserError {
  return misuse(
    "The request is over the limit of 200,000 characters.",
    "Put the material in a file, and name the file.",
  );
}
