import { inspect } from "node:util";

interface Thrown {
  name?: string;
  message?: string;
  stack?: string;
  diff?: string;
  actual?: unknown;
  expected?: unknown;
}

const FOREIGN_FRAME = /^\s+at .*(node_modules|\bnode:|<anonymous>\)$|test-preload).*\n?/gm;

/** What a JavaScript test threw, without the runner's own stack frames. */
export function describeThrown(thrown: unknown): string {
  if (typeof thrown !== "object" || thrown === null) return String(thrown);
  const { name = "Error", message = "", stack = "", diff, actual, expected } = thrown as Thrown;
  const text = String(stack).includes(message) && stack ? stack : `${name}: ${message}\n${stack}`;
  const values =
    actual === undefined && expected === undefined
      ? ""
      : `expected: ${inspect(expected, { depth: 5 })}\nactual: ${inspect(actual, { depth: 5 })}`;
  return `${withoutForeignFrames(String(text)).trim()}\n${diff ?? values}`.trim();
}

export function withoutForeignFrames(text: string): string {
  return text.replace(FOREIGN_FRAME, "");
}
