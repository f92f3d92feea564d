import { configLine, VERIFY_HINT } from "../../checks/detect/detect.ts";
import type { Evidence } from "../../checks/results.ts";
import { CONFIG_FILE } from "../../platform/places.ts";
import type { OpenRun } from "../open.ts";

/** What the person should know about the files as the run leaves them. */
export function noticesOf({ journal }: OpenRun, evidence: Evidence | undefined): string[] {
  const isUnverified =
    evidence?.checks.length === 0 && evidence.concerns.some(({ code }) => code === "unverified");
  const needs = evidence?.needs?.map((path) => path.replace(/\/$/, "/**"));
  return [
    ...journal.state.notices,
    isUnverified && VERIFY_HINT,
    needs &&
      `The checks pass on the old code only with ignored files of yours, which a clean checkout lacks. Add \`${configLine("copy", needs)}\` to ${CONFIG_FILE}, or have \`setup\` make them.`,
  ].filter((notice) => typeof notice === "string");
}
