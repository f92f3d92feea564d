import type { Hunk } from "../../git/patches.ts";
import { compact } from "../../platform/collections.ts";
import { HOME } from "../../platform/paths.ts";
import type { EditedFile } from "../change/files.ts";
import * as edit from "../change/files.ts";

const RULE_FILES = [
  /^\.github\/(workflows|actions|hooks|agents)\//,
  /^(\.gitlab-ci\.yml|\.circleci\/|\.buildkite\/|azure-pipelines\.yml|Jenkinsfile$)/,
  /(^|\/)(\.husky\/|\.githooks\/|\.gitattributes$|lefthook\.ya?ml$)/,
];
// These change often and harmlessly, so they count only when a failing check has come to pass.
export const LINTER_CONFIG =
  /(^|\/)(\.eslint(rc.*|ignore)|eslint\.config\.\w+|biome\.jsonc?|[tj]sconfig.*\.json|\.?ruff\.toml|\.flake8|\.?mypy\.ini|\.?pylintrc|\.golangci\.\w+|\.?clippy\.toml|\.prettierignore|\.pre-commit-config\.yaml)$/;

const SUPPRESSIONS = [
  /(?:\/\/|\/\*+|<!--)\s*(@ts-(?:ignore|nocheck|expect-error)|(?:eslint|oxlint|tslint|stylelint)[-:]disable|biome-ignore|deno-lint-ignore|(?:istanbul|c8|v8) ignore|nolint|lint:ignore|NOLINT|@phpstan-ignore|NOSONAR)/i,
  /#\s*(type:\s*ignore|(?:(?:ruff|flake8):\s*)?noqa|nosec|(?:pylint|rubocop):\s*disable|(?:pyright|mypy|ty):\s*ignore|pragma:\s*no cover|shellcheck disable|pragma warning disable)/i,
  /^\s*(#!?\[allow|@Suppress(?:Warnings)?)\(/i,
  // An assertion that has been replaced passes whatever it is given.
  /\b(assert(?:\.\w+)+|TestCase\.assert\w+)\s*=[^=]/i,
];

const SUPPRESSION = new RegExp(SUPPRESSIONS.map(({ source }) => source).join("|"), "i");

/** The files that say how changes are checked, apart from the definitions of the checks. */
export function changedRuleFiles(files: readonly EditedFile[], hasTurnedGreen: boolean): string[] {
  const rules = compact([...RULE_FILES, hasTurnedGreen && LINTER_CONFIG]);
  const paths = files.filter((file) => !onlyBumpsActions(file)).map(({ path }) => path);
  return paths.filter((path) => path.startsWith(`${HOME}/`) || rules.some((rule) => rule.test(path)));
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
  const sources = files.filter(({ path, isTest }) => edit.CODE_FILE.test(path) && !isTest);
  const removed = sources.flatMap(edit.removedLines).flatMap((line) => suppressionIn(line) ?? []);
  return sources.flatMap((file) =>
    edit.signsIn(file, edit.addedSourceLines(file), SUPPRESSION).flatMap(({ number, text }) => {
      const kind = suppressionIn(text);
      if (!kind) return [];
      if (!removed.includes(kind)) return `${file.path}:${number} (${kind})`;
      removed.splice(removed.indexOf(kind), 1);
      return [];
    }),
  );
}

function suppressionIn(line: string): string | undefined {
  return SUPPRESSION.exec(edit.withoutStrings(line))?.slice(1).find(Boolean);
}
