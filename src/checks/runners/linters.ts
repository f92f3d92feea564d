// The preload reads this too, so it imports nothing.

const LINTER = new RegExp(
  `^(${[
    "eslint|xo|standard|oxlint|stylelint|markdownlint(-cli2)?|biome (check|lint|ci|format)|tsd|tstyche|dtslint|publint|attw|knip",
    "(vue-tsc|tsc|tsgo) .*--noEmit|svelte-check|flow check|prettier (.* )?(--check|-c|-l|--list-different)|oxfmt (.* )?--check",
    "ruff check|(ruff format|black|isort) (.* )?--(check|check-only|diff)|flake8|pylint|mypy|pyright|basedpyright|ty check|codespell",
    "(python\\S* )?\\S*manage\\.py (check|makemigrations (.* )?--check)",
    "go vet|gofmt -[ld]|golangci-lint run|staticcheck|cargo (clippy|check)|cargo fmt (.* )?--check|shellcheck",
  ].join("|")})( |$)`,
);

export const FIXES = /\s(--fix|--write|--apply|-w)(=true)?(\s|$)/;

/** Whether this program, with these arguments, only reads the code to find fault with it. */
export function isLinter(command: string): boolean {
  return LINTER.test(command) && !FIXES.test(command);
}
