import ignore from "ignore";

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

/** Reads patterns as .gitignore does. It also takes `./` for the root, and `{a,b}` as a shell does. */
export function pathMatcher(patterns: readonly string[]): (path: string) => boolean {
  const expand = (pattern: string): string[] => {
    const [, before, choices, after] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/.exec(pattern) ?? [];
    return choices?.split(",").flatMap((choice) => expand(`${before}${choice}${after}`)) ?? [pattern];
  };
  const rules = patterns.flatMap(expand).map((pattern) => pattern.replace(/^(!?)\.\//, "$1/"));
  // Whoever names `app/[id]/` means that folder, which to git is a choice of two letters.
  const literal = rules
    .filter((rule) => /(?<!\\)\[/.test(rule))
    .map((rule) => rule.replace(/(?<!\\)[[\]]/g, "\\$&"));
  const matcher = ignore({ ignoreCase: false, allowRelativePaths: true }).add([...literal, ...rules]);
  return (path) => matcher.ignores(path);
}
