import { jsonrepair } from "jsonrepair";

// jsonrepair also completes a text that was cut off, fills gaps with null and drops an ellipsis. Those are guesses.
const MARKS_OF_A_GUESS = ["}", "]", "null", "..."];

export function parseStrictly(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Forgives slips of syntax, such as a trailing comma or single quotes. Undefined if that would take a guess. */
export function parseLeniently(text: string): unknown {
  const strict = parseStrictly(text);
  if (strict !== undefined) return strict;
  try {
    const repaired = jsonrepair(text.replace(/(:\s*)(\d+(?:\.\d+)?\s*\/\s*\d+)(?=\s*[,}\n])/g, '$1"$2"'));
    const isGuess = MARKS_OF_A_GUESS.some((mark) => repaired.split(mark).length !== text.split(mark).length);
    return isGuess ? undefined : JSON.parse(repaired);
  } catch {
    return undefined;
  }
}
