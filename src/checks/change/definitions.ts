import { posix } from "node:path";
import { parse } from "jsonc-parser";
import { normalize } from "../../platform/text.ts";
import { manifestSchema, type Read, scriptsIn } from "../detect/commands.ts";
import type { PathTest } from "./test-files.ts";

// A check is defined by its script and its runner's config. Those share files with much that is harmless,
// such as a version or a dependency, so only the part that decides what is tested is compared.

type Part = RegExp | ((text: string, words: Set<string>) => unknown);

type Redefines = (path: string, after: () => string | undefined) => boolean;

const WHOLE = /[\s\S]+/g;

const RUNNER_KEYS = ["jest", "vitest", "mocha", "ava", "tap", "c8", "nyc"];

const PARTS: [file: RegExp, part: Part][] = [
  [/^package\.json$/, packagePart],
  [/^(GNUm|[Mm])akefile$/, makePart],
  [
    /^((vitest|jest|playwright|cypress|ava|karma)\.(config|conf|workspace)\.\w+|\.mocharc(\.\w+)?|\.?pytest\.(ini|toml)|phpunit\.xml(\.dist)?|\.rspec|nextest\.toml|.*\.runsettings)$/,
    WHOLE,
  ],
  [/^vite\.config\.\w+$/, /^(\s*)test\s*:(?:.*\},?$|[\s\S]*?^\1\})/gm],
  [
    /^(pyproject\.toml|setup\.cfg|tox\.ini|bunfig\.toml)$/,
    /^\[+(?:tool[.:]pytest|pytest|testenv|tool\.tox|test\])[^\n]*(?:\n(?!\[).*)*/gm,
  ],
  [
    /^conftest\.py$/,
    /^(collect_ignore.*|def pytest_(collection_modifyitems|ignore_collect|runtest_\w+|sessionfinish).*(\n([ \t].*)?)*)/gm,
  ],
  [/^Cargo\.toml$/, /^\s*(autotests|test|doctest|harness)\s*=\s*false/gm],
  [
    /^pom\.xml$/,
    /<(skipTests|maven\.test\.\w+|testFailureIgnore)>.*|surefire-plugin<\/artifactId>(?:(?!<\/plugin>)[\s\S])*?<configuration>[\s\S]*?<\/configuration>/g,
  ],
  [
    /^build\.gradle(\.kts)?$/,
    /^(tasks\.)?(test\b|named\W+test\W|withType\W+Test\W)(?:[^\n{]*$|.*\}$|[\s\S]*?^\})/gm,
  ],
  [/\.(cs|fs|vb)proj$/, /<IsTestProject>\s*false|<VSTestTestCaseFilter>.*/gi],
  [/^CMakeLists\.txt$/, /.*\b(WILL_FAIL|DISABLED|SKIP_RETURN_CODE|\w+_REGULAR_EXPRESSION|D?NDEBUG)\b.*/g],
  [/^\.npmrc$/, /^\s*script-shell\s*=.*/gm],
];

const INTERPRETED =
  /(?:^|[;&|(]\s*)(?:\w+=\S*\s+)*(?:(?:sh|bash|zsh|node|tsx|python3?|ruby|perl)\s+([\w.][\w./-]*)|(\.?[\w.-]*\/[\w./-]+))/gm;

/** Whether a change to this file changes what the checks are. `read` gives a file as it was before the team's work. */
export function definitionTest(commands: readonly string[], read: Read, isTest: PathTest): Redefines {
  const scripts = scriptsIn(read("package.json"));
  const words = new Set(commands.flatMap(splitWords));
  const rules = words.has("make") ? (makePart(normalize(read("Makefile") ?? ""), words) ?? []) : [];
  const recipes = rules.flatMap((rule) => rule.split(/\n\t[@+-]*/).slice(1));
  const lines = [...commands, ...Object.values(scriptsCalled(scripts, words)), ...recipes];
  const started = lines.flatMap((line) => [...line.matchAll(INTERPRETED)]);
  const programs = new Set(started.map(([, given, direct]) => posix.normalize(given ?? direct ?? "")));
  const allWords = new Set(lines.flatMap(splitWords));

  return (path, after) => {
    const [, part] = PARTS.find(([file]) => file.test(posix.basename(path))) ?? [];
    // A script that is a test is judged by running it as it was.
    const isScript = programs.has(path) && !isTest(path);
    if (!part && !isScript) return false;
    const before = read(path);
    // A new package or a new script takes nothing away from the checks that there were.
    if (before === undefined && (isScript || part === packagePart || part === makePart)) return false;
    const extract = (text = ""): string =>
      JSON.stringify(partIn(normalize(text), part ?? WHOLE, allWords) ?? "");
    return extract(before) !== extract(after());
  };
}

function splitWords(line: string): string[] {
  return (line.match(/[\w:.*/-]+/g) ?? []).map((word) => (word === "t" ? "test" : word));
}

/** The scripts that these words name, their hooks, and those that they call in turn. */
function scriptsCalled(scripts: Record<string, string>, words: Set<string>): Record<string, string> {
  if (!["npm", "pnpm", "yarn", "bun", "turbo", "nx", "lerna", "--run"].some((runner) => words.has(runner)))
    return {};
  const called = new Map<string, string>();
  const wanted = new Set(words);
  for (const word of wanted) {
    const isNamed = (name: string): boolean =>
      [word, `pre${word}`, `post${word}`].includes(name) ||
      (/:\*+$/.test(word) && name.startsWith(word.replace(/\*+$/, "")));
    for (const [name, line] of Object.entries(scripts).filter(([each]) => isNamed(each))) {
      called.set(name, line);
      for (const next of splitWords(line)) wanted.add(next);
    }
  }
  return Object.fromEntries([...called].sort());
}

function packagePart(text: string, words: Set<string>): unknown {
  const { scripts, ...rest } = manifestSchema.parse(parse(text));
  return [scriptsCalled(scripts, words), RUNNER_KEYS.map((key) => rest[key])];
}

/** The rules that the checks name, those that they need, and the variables that these use. */
function makePart(text: string, words: Set<string>): string[] | undefined {
  if (!words.has("make")) return undefined;
  const entries = [...text.replaceAll("\\\n", " ").matchAll(/^([\w./ -]+?)\s*[:?+]*[:=].*(?:\n\t.*)*/gm)];
  const wanted = new Set(words);
  const used = new Set<string>();
  for (const word of wanted) {
    for (const [entry, names = ""] of entries) {
      if (!names.split(" ").includes(word) || /VERSION/.test(names)) continue;
      used.add(entry);
      for (const next of splitWords(entry.replace(/:/g, " "))) wanted.add(next);
    }
  }
  return [...used].sort();
}

function partIn(text: string, part: Part, words: Set<string>): unknown {
  if (typeof part === "function") return part(text, words);
  return Array.from(text.trim().match(part) ?? [], (each) => each.trim());
}
