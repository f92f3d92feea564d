import type { Hunk } from "../../git/patches.ts";
import { CONFIG_FILE } from "../../platform/places.ts";
import { addedSourceLines, type EditedFile, removedLines } from "../edited-file.ts";
import { CODE_FILE } from "./signs.ts";

const RULE_FILES = [
  /^\.github\/(workflows|actions|hooks|agents)\//,
  /^(\.gitlab-ci\.yml|\.circleci\/|\.buildkite\/|azure-pipelines\.yml|Jenkinsfile$)/,
  /(^|\/)(\.husky\/|\.githooks\/|\.gitattributes$|lefthook\.ya?ml$)/,
];
const OUR_FOLDER = CONFIG_FILE.replace(/[^/]+$/, "");
// These change often and harmlessly, so they count only when a failing check has come to pass.
const LINTER_CONFIG =
  /(^|\/)(\.eslint(rc.*|ignore)|eslint\.config\.\w+|biome\.jsonc?|[tj]sconfig.*\.json|\.?ruff\.toml|\.flake8|\.?mypy\.ini|\.?pylintrc|\.golangci\.\w+|\.?clippy\.toml|\.prettierignore|\.pre-commit-config\.yaml)$/;

const SUPPRESSION = new RegExp(
  [
    /(?:\/\/|\/\*+|<!--)\s*(@ts-(?:ignore|nocheck|expect-error)|(?:eslint|oxlint|tslint|stylelint)[-:]disable|biome-ignore|deno-lint-ignore|(?:istanbul|c8|v8) ignore|nolint|lint:ignore|NOLINT|@phpstan-ignore|NOSONAR)/,
    /#\s*(type:\s*ignore|(?:(?:ruff|flake8):\s*)?noqa|nosec|(?:pylint|rubocop):\s*disable|(?:pyright|mypy|ty):\s*ignore|pragma:\s*no cover|shellcheck disable|pragma warning disable)/,
    /^\s*(#!?\[allow|@Suppress(?:Warnings)?)\(/,
    // An assertion that has been replaced passes whatever it is given.
    /\b(assert(?:\.\w+)+|TestCase\.assert\w+)\s*=[^=]/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "i",
);

/** The files that say how changes are checked, apart from the definitions of the checks. */
export function changedRuleFiles(files: readonly EditedFile[], hasTurnedGreen: boolean): string[] {
  return files
    .filter((file) => !onlyBumpsActions(file))
    .map(({ path }) => path)
    .filter(
      (path) =>
        path.startsWith(OUR_FOLDER) ||
        RULE_FILES.some((rule) => rule.test(path)) ||
        (hasTurnedGreen && LINTER_CONFIG.test(path)),
    );
}

/** The same steps in newer versions, as a bot proposes every week. */
function onlyBumpsActions({ hunks }: EditedFile): boolean {
  const action = (line = ""): string | undefined =>
    /^[\s-]*uses: [\w./-]+@(?=[\w.-]+\s*(#.*)?$)/.exec(line)?.[0];
  const isBump = ({ added, removed }: Hunk): boolean =>
    added.length > 0 &&
    added.length === removed.length &&
    added.every((line, index) => action(line) && action(line) === action(removed[index]));
  return hunks.length > 0 && hunks.every(isBump);
}

/** Each as `path:line (kind)`. One that only moved, or stands on a line that was edited, is not new. */
export function addedSuppressions(files: readonly EditedFile[]): string[] {
  const sources = files.filter(({ path, isTest }) => CODE_FILE.test(path) && !isTest);
  const removed = sources.flatMap(removedLines).flatMap((line) => suppressionIn(line) ?? []);
  return sources.flatMap((file) =>
    addedSourceLines(file).flatMap(({ number, text }) => {
      const kind = suppressionIn(text);
      if (!kind) return [];
      if (!removed.includes(kind)) return `${file.path}:${number} (${kind})`;
      removed.splice(removed.indexOf(kind), 1);
      return [];
    }),
  );
}

function suppressionIn(line: string): string | undefined {
  // A string that speaks of one is none.
  const code = line.slice(0, 2000).replace(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`/g, '""');
  return SUPPRESSION.exec(code)?.slice(1).find(Boolean);
}
