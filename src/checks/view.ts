import { inline } from "../platform/markdown.ts";
import { shorten, someOf } from "../platform/text.ts";
import type { Evidence } from "./results.ts";

/** What templates/<language>/evidence.md shows. By default no text in it is markup. */
export function evidenceView(evidence: Evidence, asShown: (text: string) => string = inline): object {
  const { tree, checks, tests, notChecked, proven, untried = false, concerns } = evidence;
  const list = (names: string[]): string | false => names.length > 0 && asShown(someOf(names));
  return {
    tree: tree ?? false,
    concerns: concerns.map(({ code, message }) => ({ code, message: asShown(message) })),
    checks: checks.map(({ command, before, after }) => ({
      command: asShown(shorten(command, 200)),
      before,
      after,
      ok: after === 0,
      wasOk: before === 0,
      wasRed: Boolean(before),
    })),
    tests: tests.ran + tests.broken.length + tests.lost.length > 0 && {
      ran: tests.ran,
      broken: list(tests.broken),
      lost: list(tests.lost),
      changed: list(tests.changed),
    },
    fixed: list(tests.fixed),
    notChecked: notChecked.map(({ message }) => asShown(message)),
    proven: proven === true,
    unproven: proven === false,
    unknown: proven === null,
    untried,
  };
}
