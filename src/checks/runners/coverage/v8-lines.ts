import type { Profiler } from "node:inspector";
import { SourceMap, type SourceMapping } from "node:module";
import type { LineCoverage } from "./coverage.ts";

const [TOP_LEVEL, HIT, MISSED] = [0, 1, 2];

/** V8 counts offsets in the script that ran, which a compiler may have made from the file. */
export function coveredLines(
  script: string,
  original: string,
  functions: Profiler.FunctionCoverage[],
): LineCoverage | undefined {
  // Node.js strips types by writing spaces over them.
  const isOriginal = script === original || script.slice(original.length).trim().startsWith("//# sourceURL=");
  const map = script === original ? undefined : inlineSourceMap(script);
  if (!map && !isOriginal) return undefined;

  const states = new Uint8Array(script.length);
  const firstLineEnd = script.indexOf("\n");
  const codeEnd = map ? script.lastIndexOf("//# sourceMappingURL=") : script.length;
  const ranges = functions
    .flatMap(({ ranges }) => ranges)
    .sort((a, b) => a.startOffset - b.startOffset || b.endOffset - a.endOffset);
  for (const { startOffset, endOffset, count } of ranges) {
    // Jest and Vitest wrap a module in a function.
    const isModule = (map ? startOffset <= firstLineEnd : startOffset === 0) && endOffset >= codeEnd;
    states.fill(isModule ? TOP_LEVEL : count > 0 ? HIT : MISSED, startOffset, endOffset);
  }

  const [hit, missed] = [new Set<number>(), new Set<number>()];
  let offset = 0;
  for (const [index, text] of script.slice(0, codeEnd).split("\n").entries()) {
    for (const { index: column } of text.matchAll(/[\w$]+/g)) {
      const state = states[offset + column];
      if (state === TOP_LEVEL) continue;
      const entry = map?.findEntry(index, column) as Partial<SourceMapping> | undefined;
      if (entry && (entry.generatedLine !== index || entry.originalLine === undefined)) continue;
      (state === HIT ? hit : missed).add((entry?.originalLine ?? index) + 1);
    }
    offset += text.length + 1;
  }
  return { hit: [...hit], missed: [...missed].filter((line) => !hit.has(line)) };
}

function inlineSourceMap(script: string): SourceMap | undefined {
  const [, data] = [...script.matchAll(/\/\/# sourceMappingURL=data:[^,]*;base64,([\w+/=]+)/g)].at(-1) ?? [];
  return data ? new SourceMap(JSON.parse(Buffer.from(data, "base64").toString())) : undefined;
}
