import { extname } from "node:path";
import * as z from "zod";

/** Lines inside functions. A line that runs when its file is loaded is in neither list. */
export interface LineCoverage {
  hit: number[];
  missed: number[];
}

/** For each watched file about which something is known. */
export const coverageSchema = z.record(
  z.string(),
  z.union([z.literal("not-loaded"), z.object({ hit: z.array(z.number()), missed: z.array(z.number()) })]),
);
export type Coverage = z.infer<typeof coverageSchema>;

export const coverageLineSchema = z.union([
  z.object({ begin: z.string() }),
  z.object({ end: z.literal(true) }),
  z.object({ file: z.string(), hit: z.array(z.number()).optional(), missed: z.array(z.number()).optional() }),
]);
export type CoverageLine = z.infer<typeof coverageLineSchema>;

/** Adds up the log of each process. Where one of them may have run more than it told, nothing is claimed. */
export function mergeCoverage(
  logs: readonly CoverageLine[][],
  watch: readonly string[],
  isTest: (path: string) => boolean,
): Coverage {
  const incomplete = logs.flatMap((log) => {
    const last = log.findLast((line) => !("file" in line));
    return last && "begin" in last ? last.begin : [];
  });
  const loads = logs.flat().filter((line) => "file" in line);
  const sources = new Set(loads.flatMap(({ file }) => (isTest(file) ? [] : kindOf(file))));
  const coverage: Coverage = {};
  for (const file of watch.filter((each) => !incomplete.includes(languageOf(each)))) {
    const own = loads.filter((load) => load.file === file);
    // If nothing like it was loaded either, the tests probably load a build.
    if (own.length === 0 && sources.has(kindOf(file))) coverage[file] = "not-loaded";
    if (own.length === 0 || own.some(({ hit }) => !hit)) continue;
    const hit = new Set(own.flatMap((load) => load.hit ?? []));
    const [first = [], ...others] = own.map((load) => load.missed ?? []);
    const missedBy = others.map((lines) => new Set(lines));
    const missed = first.filter((line) => !hit.has(line) && missedBy.every((lines) => lines.has(line)));
    coverage[file] = { hit: [...hit], missed };
  }
  return coverage;
}

function languageOf(file: string): string {
  return /\.[cm]?[jt]sx?$/.test(file) ? "js" : extname(file).slice(1);
}

/** Its top folder and its extension. */
function kindOf(file: string): string {
  return `${file.slice(0, file.indexOf("/") + 1)}*${extname(file)}`;
}
