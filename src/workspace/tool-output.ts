const ALWAYS =
  /(^|\/)(node_modules|\.venv|__pycache__|\.(tox|nox|pytest_cache|mypy_cache|ruff_cache)|[^/]+\.egg-info)(\/|$)/;
const USUALLY =
  /(^|\/)(venv|vendor|target|obj|coverage|\.(gradle|cache|yarn|pnpm-store|idea|vscode|DS_Store))(\/|$)|\.(pyc|log)$/;

/** Installed packages and caches. They are nobody's work, even where no rule ignores them, unless they are a test's input. */
export function isToolOutput(path: string): boolean {
  return ALWAYS.test(path) && !/(^|\/)(fixtures?|__fixtures__|testdata)\/(?!.*__pycache__)/.test(path);
}

/** For a path that git ignores: whether it is of a kind that nobody would miss. */
export function isDisposable(path: string): boolean {
  return ALWAYS.test(path) || USUALLY.test(path);
}

/** For a path that git ignores: whether a build or a test run would make it again. */
export function isBuildOutput(path: string): boolean {
  return /(^|\/)(dist|build|_build|htmlcov|test-results|playwright-report|\.(?!env)[^/]+)\/|(^|\/)\.(coverage|eslintcache|pnp\.[^/]+)$|\.(tsbuildinfo|o|so|a|class|lock|map)$/.test(
    path,
  );
}
