import type { Concern, Evidence } from "../evidence/results.ts";
import { oneLine, someOf } from "../platform/text.ts";
import { color } from "./output.ts";

type Shown = Pick<Evidence, "checks" | "tests" | "exitCodeOnly" | "proven" | "concerns">;

export function concernLine({ code, message }: Concern): string {
  return `${color.yellow(`Concern, ${code}:`)} ${oneLine(message)}`;
}

export function evidenceLines(
  { checks, tests, exitCodeOnly, proven, concerns }: Shown,
  showsProof: boolean,
): string[] {
  const lines = checks.map(({ command, before, after }) => {
    const was = before === null ? "" : before === 0 ? ", and passed before" : ", and failed before";
    const basis = exitCodeOnly.includes(command) ? color.dim(" (exit code only: it names no tests)") : "";
    return `Check: ${oneLine(command)} ${after === 0 ? color.green("passes") : color.red("fails")}${was}${basis}`;
  });
  const { ran, fixed, broken, stillFailing, lost, flaky } = tests;
  const counts = Object.entries({ fixed, broken, "still failing": stillFailing, lost, flaky }).flatMap(
    ([word, { length }]) => (length > 0 ? `${length.toLocaleString("en")} ${word}` : []),
  );
  const yes =
    fixed.length > 0
      ? `yes, by ${someOf(fixed, 3)}`
      : "yes, the tests fail on the old code and pass on the new";
  const proof = proven ? color.green(yes) : proven === null ? "unknown" : "no";
  return [
    ...lines,
    ...(ran > 0 || counts.length > 0
      ? [`Tests: ${[`${ran.toLocaleString("en")} ran`, ...counts].join(", ")}`]
      : []),
    ...(checks.length > 0 && showsProof ? [`Proven by a test: ${proof}`] : []),
    ...concerns.map(concernLine),
  ];
}
