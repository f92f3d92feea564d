import type { Concern, Evidence } from "../checks/results.ts";
import { oneLine, someOf } from "../platform/text.ts";
import { color } from "./output.ts";

type Shown = Pick<Evidence, "checks" | "tests" | "notChecked" | "proven" | "concerns">;

export function concernLine({ code, message }: Concern): string {
  return `${color.yellow(`Concern, ${code}:`)} ${oneLine(message)}`;
}

export function evidenceLines(
  { checks, tests, notChecked, proven, concerns }: Shown,
  showsProof: boolean,
): string[] {
  const lines = checks.map(({ command, before, after }) => {
    const was = before === null ? "" : before === 0 ? ", and passed before" : ", and failed before";

    return `Check: ${oneLine(command)} ${after === 0 ? color.green("passes") : color.red("fails")}${was}`;
  });
  const { ran, fixed, broken, stillFailing, lost, flaky, changed, skipped } = tests;
  const counts = Object.entries({
    fixed,
    broken,
    "still failing": stillFailing,
    lost,
    flaky,
    changed,
    skipped,
  }).flatMap(([word, { length }]) => (length > 0 ? `${length.toLocaleString("en")} ${word}` : []));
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
    ...(broken.length > 0 ? [`Broken: ${someOf(broken)}`] : []),
    ...(checks.length > 0 && showsProof ? [`Proven by a test: ${proof}`] : []),
    ...notChecked.map(({ message }) => `Not checked: ${oneLine(message)}`),
    ...concerns.map(concernLine),
  ];
}
