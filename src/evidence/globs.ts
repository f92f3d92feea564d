import picomatch from "picomatch";

export const DEFAULT_TESTS = [
  "**/{test,tests,Tests,spec,specs,e2e,cypress,testdata,__tests__,__mocks__,__snapshots__,__fixtures__}/**",
  "**/*.{test,spec,cy,test-d}.*",
  "**/*_{test,tests,spec}.*",
  "**/test_*.*",
  "**/test-*.{js,mjs,cjs,ts}",
  "**/{test,tests}.{js,mjs,cjs,jsx,ts,mts,tsx,py,rs}",
  "**/conftest.py",
  "**/*{Test,Tests}.{java,kt,scala,cs,fs,php,swift}",
  "**/*.{Test,Tests,UnitTests,IntegrationTests}/**",
];

/** Reads globs as .gitignore does: a folder stands for all in it, and a name with no slash matches at any depth. */
export function pathMatcher(globs: readonly string[]): (path: string) => boolean {
  const expand = (glob: string): string[] => {
    const trimmed = glob.replace(/\/+$/, "");
    const rooted = trimmed.includes("/") ? trimmed.replace(/^\.?\//, "") : `**/${trimmed}`;
    return [rooted, `${rooted}/**`];
  };
  const wanted = globs.filter((glob) => !glob.startsWith("!")).flatMap(expand);
  const ignore = globs.filter((glob) => glob.startsWith("!")).flatMap((glob) => expand(glob.slice(1)));
  const matches = picomatch(wanted, { dot: true, ignore });
  return (path) => matches(path);
}
