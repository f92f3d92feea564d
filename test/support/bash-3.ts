import { spawnSync } from "node:child_process";

// What later releases added, and 3.2 rejects or misreads.
const NEWER =
  /\b(mapfile|readarray|coproc)\b|\b(declare|local|typeset) -\w*[Agn]|\$\{\w+(,|\^|@[QEPAa])|&>>|\s\|&\s|;;?&|\[\[ -v |\$\{\w+\[-\d/g;

/**
 * What bash 3.2 would trip on. It finds the end of `$(` by counting brackets, where later releases parse, so
 * the bracket after a pattern of `case` ends it early. This counts likewise, and has bash parse what it finds.
 */
export function bash3Faults(script) {
  const code = script.replace(/^\s*#.*$/gm, "");
  const broken = [...code.matchAll(/\$\((?!\()/g)]
    .map(({ index }) => code.slice(index + 2, closingBracket(code, index + 2)))
    .filter((body) => spawnSync("bash", ["-n"], { input: body }).status !== 0);
  return [...broken, ...(code.match(NEWER) ?? [])];
}

function closingBracket(code, start) {
  for (let at = start; at < code.length; at++) {
    if (code[at] === "\\") at++;
    else if (code[at] === "'") at = Math.max(at, code.indexOf("'", at + 1));
    else if (code[at] === '"') at = closingQuote(code, at + 1);
    else if (code[at] === "(") at = closingBracket(code, at + 1);
    else if (code[at] === ")") return at;
  }
  return code.length;
}

function closingQuote(code, start) {
  for (let at = start; at < code.length; at++) {
    if (code[at] === "\\") at++;
    else if (code.startsWith("$(", at)) at = closingBracket(code, at + 2);
    else if (code[at] === '"') return at;
  }
  return code.length;
}
