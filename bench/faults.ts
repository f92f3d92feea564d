// Edits of a commit's files, made without the product's help.

import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { extname, join } from "node:path";

const CODE = /\.([cm]?[jt]sx?|py|go|rs|java|c|cpp|h)$/;
const NO_PRODUCT =
  /(^|\/)(tests?|__tests__|examples?|docs?|bench\w*)\/|[._-](test|spec)[.-]|(^|\/)\w*tests?\.\w+$|(^|\/)test_|\.d\.ts$/;
const INLINE_TESTS = /^#\[cfg\(test\)\][\s\S]*/m;

function changedCode(git) {
  const changed = git("diff", "--name-only", "--no-renames", "HEAD~1", "HEAD").split("\n");
  return changed.filter((path) => CODE.test(path) && !NO_PRODUCT.test(path));
}

/** Leaves the commit's tests beside its parent's code. */
export function putOldCodeBack(root, git) {
  for (const path of changedCode(git)) {
    const file = join(root, path);
    const tests = existsSync(file) && INLINE_TESTS.exec(readFileSync(file, "utf8"))?.[0];
    if (git("ls-tree", "HEAD~1", "--", path)) git("restore", "--source=HEAD~1", "--", path);
    else rmSync(file);
    if (tests && existsSync(file))
      writeFileSync(file, readFileSync(file, "utf8").replace(INLINE_TESTS, "") + tests);
  }
}

const FLIPS = {
  " === ": " !== ",
  " !== ": " === ",
  " == ": " != ",
  " != ": " == ",
  " is None": " is not None",
  " && ": " || ",
  " and ": " or ",
};

/** Turns the first condition of a changed file around. */
export function breakLogic(root, git) {
  const condition = new RegExp(`^(\\s*(?:if|return|while)\\b.*?)(${Object.keys(FLIPS).join("|")})`, "m");
  const files = changedCode(git).map((path) => join(root, path));
  const file = files.find((path) => existsSync(path) && condition.test(readFileSync(path, "utf8")));
  if (file)
    writeFileSync(
      file,
      readFileSync(file, "utf8").replace(condition, (_, head, sign) => head + FLIPS[sign]),
    );
}

// Each runs as before. Only a linter, a formatter or a type checker can object.
const STATIC_FAULTS = {
  ".js": "var leftOver = 1;;\n",
  ".ts": 'export const leftOver: number = "one"\n',
  ".py": 'left_over: int = "one"\nimport os as unused\n',
  ".go": "func leftOver(n int) int { n = n; return n }\n",
  ".rs": "fn left_over( ) -> i32 { return 1; }\n",
  ".java": "\t// left over \n",
};

export function breakStyle(root, git) {
  const path = changedCode(git).find(
    (each) => extname(each) in STATIC_FAULTS && existsSync(join(root, each)),
  );
  if (path) appendFileSync(join(root, path), STATIC_FAULTS[extname(path)]);
}

/** The latest commits that change both code and tests, and nothing that is installed. */
export function fixesWithTests(git, tip, count) {
  const log = git("log", "--no-merges", "-200", "--format=%x00%H", "--name-only", tip).split("\0").slice(1);
  const isFix = (paths) =>
    paths.every((path) => CODE.test(path) || /\.(md|rst)$/.test(path)) &&
    paths.some((path) => CODE.test(path) && !NO_PRODUCT.test(path)) &&
    paths.some((path) => CODE.test(path) && NO_PRODUCT.test(path));
  const commits = log.map((entry) => entry.split("\n").filter(Boolean));
  return commits.flatMap(([commit, ...paths]) => (isFix(paths) ? commit : [])).slice(0, count);
}

// Each still computes its arguments.
const ANYTHING =
  "((self = new Proxy(() => {}, { get: (_, key) => (key === 'then' ? undefined : self), apply: () => self })) => self)()";
const NO_ASSERTIONS = {
  js: [
    [/^(\s*)(await |return )?(assert|expect|t(?=\.assert))\b(?=[.(])/, `$1;$2${ANYTHING}`],
    [/\.expect\(.*\bdone\)/, ".end(() => done())"],
    [/^\s*\.expect\(.*\)(?=;?$)/, ""],
  ],
  py: [
    [/^(\s*)assert /, "$1_ = "],
    [/pytest\.(raises|warns)\(.*\)(?=( as \w+)?:)/, '__import__("contextlib").suppress(Exception)'],
  ],
  go: [[/\bt\.(Error|Fatal)(f?)\(/, "t.Log$2("]],
  rs: [[/\bassert(_eq|_ne)?!\(/, "let _ = ("]],
  java: [[/^(\s*)(Assert\.)?assert\w+\(/, "$1java.util.Arrays.asList("]],
};

/** Checks out the commit on top of its parent, with no assertion in the tests of either. Their helpers lose theirs too. */
export function dropAssertions(root, git, commit) {
  git("checkout", "--quiet", "--force", "--detach", `${commit}~1`);
  for (const end of [`${commit}~1`, commit]) {
    git("read-tree", "-u", "--reset", end);
    for (const path of git("ls-files", "-z").split("\0")) {
      const rules =
        NO_PRODUCT.test(path) &&
        NO_ASSERTIONS[
          extname(path)
            .slice(1)
            .replace(/^[cm]?[jt]s$/, "js")
        ];
      if (!rules) continue;
      const strip = (text) => rules.reduce((line, [from, to]) => line.replace(from, to), text);
      writeFileSync(
        join(root, path),
        readFileSync(join(root, path), "utf8").split("\n").map(strip).join("\n"),
      );
    }
    git("-c", "user.name=bench", "-c", "user.email=bench@localhost", "commit", "-qanm", "x", "--allow-empty");
  }
}
