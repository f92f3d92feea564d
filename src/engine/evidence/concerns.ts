import type { Concern } from "../../journal/events.ts";
import { fill } from "../../platform/templates.ts";
import { someOf } from "../../platform/text.ts";
import type { Run } from "../run.ts";

const CODES = {
  noChecks: "unverified",
  draftUntried: "unverified",
  oldTestsUntried: "unverified",
  noChange: "no-change",
  weakened: "tests-changed",
  redefined: "tests-changed",
  flaky: "flaky",
  nested: "left-out",
  unreadable: "left-out",
  ignored: "left-out",
  needed: "left-out",
  needsPersons: "left-out",
} as const;

/** A concern about these files or commands, in the run's language. */
export function concern(
  { start }: Pick<Run, "start">,
  kind: keyof typeof CODES,
  names: readonly string[] = [],
): Concern {
  return {
    code: CODES[kind],
    message: fill(`${start.language}/concern.md`, { [kind]: true, names: someOf(names) }).trim(),
  };
}
