import { configLine, verifyHint } from "../../evidence/detect/detect.ts";
import type { Evidence } from "../../evidence/results.ts";
import { CONFIG_FILE } from "../../platform/places.ts";
import type { OpenRun } from "../open.ts";
/** What the person should know about the files as the run leaves them. */
export function noticesOf({ journal, start }: OpenRun, evidence: Evidence | undefined): string[] {
  const isUnverified =
    evidence?.checks.length === 0 && evidence.concerns.some(({ code }) => code === "unverified");
  const needs = evidence?.needs?.map((path) => path.replace(/\/$/, "/**"));
  return [
    ...journal.state.notices,
    isUnverified && verifyHint(start.origin),
    needs &&
      `The checks pass on the old code only with ignored files of yours, which a clean checkout lacks. Add \`${configLine("copy", needs)}\` to ${CONFIG_FILE}, or have \`setup\` make them.`,
  ].filter((notice) => typeof notice === "string");
}
