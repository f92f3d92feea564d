import { posix } from "node:path";
import type { EditedFile } from "../edited-file.ts";
import { ownTitle, type TalliedTest, type TestTally } from "./tally.ts";

type Identity = (test: TalliedTest, side: "removed" | "added") => string | undefined;

/** For each test of the base that has another name now, that name. A test that was moved or renamed is not lost. */
export function findRenames(
  before: TestTally,
  after: TestTally,
  files: readonly EditedFile[],
): Map<string, string> {
  const changed = new Map(files.map((file) => [file.reportedAs, file]));
  const isChanged = ({ file }: TalliedTest): boolean =>
    changed.has(file) || (file === "" && files.some(({ isTest }) => isTest));
  const filesOf = ({ file }: TalliedTest): readonly EditedFile[] =>
    file ? [changed.get(file) ?? []].flat() : files;
  const identities: Identity[] = [
    (test) => (isChanged(test) ? test.title || posix.basename(test.file) : undefined),
    (test) => (isChanged(test) && test.title ? ownTitle(test) : undefined),
    (test, side) => retitledAt(test, side, filesOf(test), /(["'`]).*\1/),
    // A passing test may be renamed together with what it calls.
    (test, side) =>
      side === "added" || test.failed === 0
        ? retitledAt(test, side, filesOf(test), /(["'`]).*?\1|[a-z_]\w*/gi)
        : undefined,
    // A test that has been given parameters.
    ({ file, title }, side) => `${file}\n${side === "added" ? title.replace(/\[.*/, "") : title}`,
    // A time, a port or a random id.
    ({ file, title }) => `${file}\n${title.replace(/[\da-f:.-]*\d[\da-f:.-]{3,}/gi, "0")}`,
    // An untouched file takes its names from the code or the data that it tests.
    (test, side) =>
      test.file && !isChanged(test) && (side === "added" || test.failed === 0) ? test.file : undefined,
  ];
  const gone = new Set([...before.values()].filter(({ name, isSetup }) => !after.has(name) && !isSetup));
  const come = new Set([...after.values()].filter(({ name, isSetup }) => !before.has(name) && !isSetup));
  const renames = new Map<string, string>();
  for (const identify of identities) {
    const byIdentity = new Map<string | undefined, TalliedTest[]>();
    for (const test of gone.size > 0 ? come : []) {
      const identity = identify(test, "added");
      if (identity) (byIdentity.get(identity) ?? byIdentity.set(identity, []).get(identity))?.push(test);
    }
    for (const old of gone) {
      const now = byIdentity.get(identify(old, "removed"))?.shift();
      // A plain script is no new name for a test that it used to hold.
      if (!now || Boolean(now.title) !== Boolean(old.title)) continue;
      renames.set(old.name, now.name);
      gone.delete(old);
      come.delete(now);
    }
  }
  return renames;
}

/** The place of a hunk in which nothing but the test's title, and what `mayDiffer` matches, has changed. */
function retitledAt(
  test: TalliedTest,
  side: "removed" | "added",
  files: readonly EditedFile[],
  mayDiffer: RegExp,
): string | undefined {
  const shape = (line = ""): string => line.replace(mayDiffer, "").trim();
  const [, title = "", variant] =
    /^(.*?)((?:\[|(?<=^Test\w+)\/| - should panic).*)?$/.exec(ownTitle(test)) ?? [];
  for (const { path, hunks } of title ? files : [])
    for (const hunk of hunks.filter(({ added, removed }) => added.length === removed.length)) {
      const index = hunk[side].findIndex((line) => line.includes(title));
      // In a longer hunk the body may have been replaced too.
      const isAlone =
        hunk[side].length === 1 || hunk.removed.every((line, at) => shape(line) === shape(hunk.added[at]));
      if (index >= 0 && isAlone)
        return `${path}:${hunk.line + index}\n${shape(hunk[side][index]?.replace(title, ""))}\n${variant}`;
    }
  return undefined;
}
