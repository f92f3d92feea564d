// Which files are tests. What tests read is part of them: snapshots, samples, helpers and a runner's set-up.

import { pathMatcher } from "../../git/trees.ts";
import { isManifest } from "../../workspace/ecosystems.ts";
import { CODE_FILE } from "./files.ts";

export const DEFAULT_TESTS = [
  "**/{test,tests,Tests,spec,specs,e2e,cypress,testdata,fixtures,__tests__,__mocks__,__snapshots__,__fixtures__}/**",
  "**/*.{test,spec,cy,test-d}.*",
  "**/*_{test,tests,spec}.*",
  "**/test_*.*",
  "**/test-*.{js,mjs,cjs,ts}",
  "**/{test,tests}.{js,mjs,cjs,jsx,ts,mts,tsx,py,rs}",
  "**/conftest.py",
  "**/*{Test,Tests}.{java,kt,scala,cs,fs,php,swift}",
  "**/*.{Test,Tests,UnitTests,IntegrationTests}/**",
];

export type PathTest = (path: string) => boolean;
type Lookup = (text: string) => string[];

export const RUNNER_SETUP =
  /(^|\/)(conftest\.py|(jest|vitest|tests?)[._-]?setup[\w.]*|setup-?(tests?|jest)\.\w+)$/i;
const READ_BY_TESTS =
  /\.(snap|ambr|golden|expected|approved)(\.\w+)?$|(^|\/)(golden|test[-_]?(utils?|helpers?|data|support))(\.\w+$|\/)/i;
const DOCUMENT = /(^|\/)\.|\.(md|rst|adoc)$/;
const DATA = /\w\.(txt|out|jsonl?|ya?ml|toml|ini|xml|[ct]sv|html|svg|png|bin|dat)$/;
// A file of an unknown kind may be the product, in a language that we don't know. That would lie with the sources.
const APART =
  /^(?!(.*\/)?(\.[^/]+|src|lib|bin|app|docs?|R|migrations?|db|prisma|proto|templates)\/).+\/.+\.\w+$/;
const [STAND_IN, HELPER] = [/^(mock|stub|fake)s?\//, /^(support|helpers?|testing)\//];
const CALLS_RUNNER = /^((jest|vi)\.\w+|expect\.extend)\(/m;
const INLINE_TESTS = /#\[cfg\(test\)\]\s*mod \w+ \{/;
const MAX_SEARCHES = 20;

/** `texts` gives a file as it was and as it is, and `grep` the files with a line that matches. */
export function findTestFiles(changed: string[], globs: string[], texts: Lookup, grep: Lookup): PathTest {
  const isNamed = pathMatcher(globs);
  const maySupport = (path: string): boolean => {
    if (!CODE_FILE.test(path)) return DATA.test(path) || APART.test(path);
    return STAND_IN.test(path) || (HELPER.test(path) && /\b(assert|expect)/.test(texts(path).join()));
  };
  const onlyTestsName = (path: string): boolean => {
    const users = grep(mentionOf(path)).filter((file) => file !== path && !DOCUMENT.test(file));
    const usesInTest = (file: string): boolean =>
      file.endsWith(".rs") && !texts(file)[1]?.split(INLINE_TESTS)[0]?.match(mentionOf(path));
    return users.length > 0 && users.every((file) => isNamed(file) || usesInTest(file));
  };
  const others = changed.filter((path) => !isManifest(path) && !isNamed(path));
  const samples = others.filter(maySupport).slice(0, MAX_SEARCHES).filter(onlyTestsName);
  const setups = others.filter((it) => /\.[cm]?[jt]sx?$/.test(it) && CALLS_RUNNER.test(texts(it).join("\n")));
  const found = new Set([...samples, ...setups]);
  return (path) => isNamed(path) || READ_BY_TESTS.test(path) || RUNNER_SETUP.test(path) || found.has(path);
}

/** Code that names a file's folder, as a path or to a function that takes one, may load the file. */
function mentionOf(path: string): string {
  const [name = "", folder] = path
    .replace(/[^\w/-]/g, ".")
    .split("/")
    .reverse();
  const asPath = `["'/]${folder}/|/${folder}["']|(from|import) ${folder}[. ]`;
  const asWord = `([Jj]oin|resolve|[Pp]ath|PATH|[Dd]ir|DIR|older|glob|[Ww]alk|/ ).*["']${folder}["']`;
  return folder ? `${name}|${asPath}|${asWord}` : name;
}
