import { inspect } from "node:util";

const FOREIGN_FRAME = /^\s+at .*(node_modules|\bnode:|<anonymous>\)$|test-preload).*\n?/gm;

/** What a JavaScript test threw, without the runner's own stack frames. */
export function describeThrown(thrown: unknown): string {
  if (typeof thrown !== "object" || thrown === null) return String(thrown);
  const { name = "Error", message = "", stack = "", diff, actual, expected } = Object(thrown);
  const text = String(stack).includes(message) && stack ? stack : `${name}: ${message}\n${stack}`;
  const [wanted, got] = [expected, actual].map((value) => inspect(value, { depth: 5 }));
  const values = actual === undefined && expected === undefined ? "" : `expected: ${wanted}\nactual: ${got}`;
  return `${withoutForeignFrames(String(text)).trim()}\n${diff ?? values}`.trim();
}

export function withoutForeignFrames(text: string): string {
  return text.replace(FOREIGN_FRAME, "");
}
