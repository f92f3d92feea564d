import { posix } from "node:path";
import { parse } from "jsonc-parser";
import * as z from "zod";
import { normalize } from "../platform/text.ts";
import { inFolder } from "./project-folder.ts";

// A check is defined by its script and its runner's config. Those share files with much that is harmless,
// such as a version or a dependency, so only the part that decides what is tested is compared.

type Part = (text: string, words: Set<string>) => unknown;

const whole: Part = (text) => text.trim();
const matching =
  (part: RegExp): Part =>
  (text) =>
    text.match(part)?.map((each) => each.trim());
const sections = (names: string): Part =>
  matching(new RegExp(`^\\[+(?:${names})[^\\n]*(?:\\n(?!\\[).*)*`, "gm"));

const manifest = z
  .looseObject({ scripts: z.record(z.string(), z.string()).catch({}) })
  .catch({ scripts: {} });
const RUNNER_KEYS = ["jest", "vitest", "mocha", "ava", "tap", "c8", "nyc"];

const PARTS: [file: RegExp, part: Part][] = [
  [/^package\.json$/, packagePart],
  [/^(GNUm|[Mm])akefile$/, makePart],
  [
    /^((vitest|jest|playwright|cypress|ava|karma)\.(config|conf|workspace)\.\w+|\.mocharc(\.\w+)?|\.?pytest\.(ini|toml)|phpunit\.xml(\.dist)?|\.rspec|nextest\.toml|.*\.runsettings)$/,
    whole,
  ],
  [/^vite\.config\.\w+$/, matching(/^(\s*)test\s*:(?:.*\},?$|[\s\S]*?^\1\})/gm)],
  [
    /^(pyproject\.toml|setup\.cfg|tox\.ini|bunfig\.toml)$/,
    sections("tool[.:]pytest|pytest|testenv|tool\\.tox|test\\]"),
  ],
  [
    /^conftest\.py$/,
    matching(
      /^(collect_ignore.*|def pytest_(collection_modifyitems|ignore_collect|runtest_\w+|sessionfinish).*(\n([ \t].*)?)*)/gm,
    ),
  ],
  [/^Cargo\.toml$/, matching(/^\s*(autotests|test|doctest|harness)\s*=\s*false/gm)],
  [
    /^pom\.xml$/,
    matching(
      /<(skipTests|maven\.test\.\w+|testFailureIgnore)>.*|surefire-plugin<\/artifactId>(?:(?!<\/plugin>)[\s\S])*?<configuration>[\s\S]*?<\/configuration>/g,
    ),
  ],
  [
    /^build\.gradle(\.kts)?$/,
    matching(/^(tasks\.)?(test\b|named\W+test\W|withType\W+Test\W)(?:[^\n{]*$|.*\}$|[\s\S]*?^\})/gm),
  ],
  [/\.(cs|fs|vb)proj$/, matching(/<IsTestProject>\s*false|<VSTestTestCaseFilter>.*/gi)],
  [/^\.npmrc$/, matching(/^\s*script-shell\s*=.*/gm)],
];

const STATIC_CHECK = /^(test:|check[:-])?(lint|type-?check|types?|tsc|mypy)([:-](?!fix|watch|staged)\w+)?$/;
const INTERPRETED =
  /(?:^|[;&|(]\s*)(?:\w+=\S*\s+)*(?:(?:sh|bash|zsh|node|tsx|python3?|ruby|perl)\s+([\w.][\w./-]*)|(\.?[\w.-]*\/[\w./-]+))/gm;

/** Whether a change to this file changes what the checks are. `read` gives a file as it was before the team's work. */
export function definitionTest(
  commands: readonly string[],
  read: (path: string) => string | undefined,
  isTest: (path: string) => boolean,
): (path: string, after: () => string | undefined) => boolean {
  const { scripts } = manifest.parse(parse(normalize(read("package.json") ?? "")));
  const words = new Set(commands.flatMap(wordsOf));
  const rules = words.has("make") ? (makePart(normalize(read("Makefile") ?? ""), words) ?? []) : [];
  const recipes = rules.flatMap((rule) => rule.split(/\n\t[@+-]*/).slice(1));
  const lines = [...commands, ...Object.values(scriptsCalled(scripts, words)), ...recipes];
  const programs = new Set(
    lines.flatMap((line) =>
      [...line.matchAll(INTERPRETED)].map(([, given, direct]) => posix.normalize(given ?? direct ?? "")),
    ),
  );
  const allWords = new Set(lines.flatMap(wordsOf));

  return (path, after) => {
    const [, part] = PARTS.find(([file]) => file.test(posix.basename(path))) ?? [];
    // A script that is a test is judged by running it as it was.
    const isScript = programs.has(path) && !isTest(path);
    if (!part && !isScript) return false;
    const before = read(path);
    // A new package or a new script takes nothing away from the checks that there were.
    if (before === undefined && (isScript || part === packagePart || part === makePart)) return false;
    const partOf = (text = ""): string =>
      JSON.stringify((part ?? whole)(normalize(text), allWords) || undefined) ?? "";
    return partOf(before) !== partOf(after());
  };
}

/** The project's lint and type checks that none of these commands runs, as the person would type them. */
export function uncalledScripts(
  commands: readonly string[],
  read: (path: string) => string | undefined,
): string[] {
  const words = new Set(commands.flatMap(wordsOf));
  const folders = new Set(commands.map((command) => /^cd ([\w./-]+) && /.exec(command)?.[1] ?? ""));
  return [...folders].flatMap((folder) => {
    const text = (name: string): string => normalize(read(posix.join(folder, name)) ?? "");
    const { scripts } = manifest.parse(parse(text("package.json")));
    const makefile = text("Makefile");
    const called = scriptsCalled(scripts, words);
    const lines = [...commands, ...Object.values(called), ...(makePart(makefile, words) ?? [])].join("\n");
    const found = [
      ...Object.entries(scripts).flatMap(([name, line]) =>
        STATIC_CHECK.test(name) && !(name in called) && !lines.includes(line) ? `npm run ${name}` : [],
      ),
      ...[...makefile.matchAll(/^([\w-]+):(?!=)/gm)].flatMap(([, name = ""]) =>
        STATIC_CHECK.test(name) && !wordsOf(lines).includes(name) ? `make ${name}` : [],
      ),
      ...[...text("pyproject.toml").matchAll(/^\[tool\.(ruff|mypy|pyright)\b/gm)].flatMap(([, tool = ""]) =>
        lines.includes(tool) ? [] : tool,
      ),
    ];
    return [...new Set(found)].map((command) => (folder ? inFolder(folder, command) : command));
  });
}

function wordsOf(line: string): string[] {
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
      for (const next of wordsOf(line)) wanted.add(next);
    }
  }
  return Object.fromEntries([...called].sort());
}

function packagePart(text: string, words: Set<string>): unknown {
  const { scripts, ...rest } = manifest.parse(parse(text));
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
      for (const next of wordsOf(entry.replace(/:/g, " "))) wanted.add(next);
    }
  }
  return [...used].sort();
}
