import { DEFAULT_MAX_TURNS, DEFAULT_TURN_TIMEOUT_MS } from "../engine/budget.ts";
import type { Settings } from "../journal/events.ts";
import { misuse } from "../platform/errors.ts";
import { listOf } from "../platform/shape.ts";
import { normalize } from "../platform/text.ts";
import type { Team } from "./team.ts";

/** What the person asks for. */
export interface RunRequest {
  team: Team;
  text: string;
  settings: Settings;
  /** From the command line. The config's come on top. */
  verify: string[];
  worktree: boolean;
  /** The repo's commands are trusted without a question. */
  trust: boolean;
}

export const DEFAULT_SETTINGS: Settings = {
  maxTurns: DEFAULT_MAX_TURNS,
  turnTimeoutMs: DEFAULT_TURN_TIMEOUT_MS,
  yolo: false,
  passed: [],
  pr: false,
};

const LONGEST_REQUEST = 200_000;

export function parseRequestText(given: string): string {
  const text = normalize(given);
  if (text.trim() === "")
    throw misuse(
      "The request is empty.",
      "Say what the team should do, or leave it out to work in Copilot's UI.",
    );
  if (text.length > LONGEST_REQUEST)
    throw misuse(
      "The request is over the limit of 200,000 characters.",
      "Put the material in a file, and name the file.",
    );
  return text.trimEnd();
}

export function verifyCommands({ team, verify }: RunRequest): string[] {
  return [...new Set([...listOf(team.project.config.verify), ...verify])];
}
