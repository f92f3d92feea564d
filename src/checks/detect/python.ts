import { parse, TomlError } from "smol-toml";
import * as z from "zod";
import { mapValues } from "../../platform/collections.ts";
import { fileError } from "../../platform/errors.ts";
import { quote } from "../../platform/shell.ts";
import { pythonCommand, venvProgram } from "../../platform/system.ts";
import { PYTHON_PROJECT } from "../../workspace/ecosystems.ts";
import type { Declared, RepoFiles } from "./repo-files.ts";

const PYPROJECT = "pyproject.toml";

// A key of the wrong shape is the package manager's to report.
const table = z.record(z.string(), z.unknown());
const requirements = z.array(z.unknown()).catch([]);
const groups = z.record(z.string(), requirements).catch({});
const poetryGroup = z.object({ optional: z.boolean().catch(false), dependencies: table.catch({}) });

const poetry = z.object({
  dependencies: table.catch({}),
  "dev-dependencies": table.catch({}),
  group: z.record(z.string(), poetryGroup).catch({}),
});
const uv = z.object({ "dev-dependencies": requirements, workspace: table.optional() });
const project = z.object({ dependencies: requirements, "optional-dependencies": groups });
const schema = z.object({
  "build-system": table.optional().catch(undefined),
  project: project.optional().catch(undefined),
  "dependency-groups": groups,
  tool: z.object({ pytest: table, tox: table, hatch: table, pdm: table, uv, poetry }).partial().catch({}),
});

type Pyproject = z.infer<typeof schema>;

function parsePyproject(text: string): Pyproject {
  try {
    return schema.parse(parse(text));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw fileError(PYPROJECT, error.line, "This is not valid TOML.", "Fix the TOML.");
  }
}

/** Whether one of these requirements is pytest, or a plugin that brings it. */
function needsPytest(list: readonly unknown[] = []): boolean {
  return list.some((each) => typeof each === "string" && /^\s*pytest(?![a-z0-9])/i.test(each));
}

/** The name of a group or an extra that has pytest. */
function groupWithPytest(byName: Record<string, unknown[]> = {}): string | undefined {
  const names = Object.keys(byName).filter((name) => needsPytest(byName[name]));
  return names.find((name) => name === "dev") ?? names.find((name) => /^test/.test(name)) ?? names[0];
}

const PYTEST_CONFIGS = ["pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"];
const PYTEST_FILES = [...PYTEST_CONFIGS, "conftest.py", "tests/conftest.py", "test/conftest.py"];

const SHARED_CONFIGS = ["setup.cfg", "tox.ini"];
const TASK_RUNNER_FILES = [...SHARED_CONFIGS, "tox.toml", "noxfile.py", "hatch.toml", "setup.py", "Pipfile"];

const DJANGO_SETTINGS = /(?:DJANGO_SETTINGS_MODULE *= *|--settings[= ])([\w.]+)/;
const NAMES_PYTEST = /(?<![\w-])py\.?test(?![a-z0-9_])/i;
export const PYTHON_MANIFESTS = [...PYTHON_PROJECT, "requirements.txt", "tox.ini", "pytest.ini"];

const REQUIREMENTS = /^((dev|tests?)[-_])?requirements([-_.](dev|tests?))?\.txt$/;

/** How the project runs its tests, and where it asks for pytest. */
interface Project {
  /** The arguments with which Python runs them. A launcher such as pytest.exe would start the person's Python. */
  tests?: string;
  isDeclared: boolean;
  /** Among the dependencies that are always installed. */
  isDefault: boolean;
  group?: string;
  extra?: string;
}

export function detectPython(files: RepoFiles): Declared {
  const pyproject = parsePyproject(files.text(PYPROJECT));
  const project = readProject(files, pyproject);
  // A project's own environment serves someone who lacks the tool that made it.
  const uses = (tool: string): boolean => files.has(PYPROJECT) && (!files.venv || files.finds(tool));
  const isPoetry = !files.has("uv.lock") && (files.has("poetry.lock") || pyproject.tool.poetry);
  if (isPoetry && uses("poetry")) return withPoetry(files, pyproject, project);
  if (!isPoetry && (files.has("uv.lock") || pyproject.tool.uv) && uses("uv"))
    return withUv(files, pyproject, project);

  if (!project.tests) return {};
  const { venv } = files;
  return venv ? withVenv(files, venv, pyproject, project) : withActivePython(files, project.tests);
}

/** The arguments with which Python runs the tests of Django or of plain unittest. */
function findOtherRunner(files: RepoFiles): string | undefined {
  const has = (paths: string[]): boolean => files.mentions("^(import|from) (unittest|django.test)", paths);
  if (files.has("manage.py")) return has(["*test*.py"]) ? "manage.py test" : undefined;
  if (files.text("runtests.py").includes("django")) return "runtests.py";
  const [, settings] = DJANGO_SETTINGS.exec(files.text("tox.ini")) ?? [];
  if (settings) return `-m django test --settings=${settings}`;
  const folder = ["tests", "test"].find((name) => files.names.includes(name) && has([`${name}/*test*.py`]));
  // Discovery enters only packages.
  if (folder) return files.has(`${folder}/__init__.py`) ? "-m unittest" : `-m unittest discover -s ${folder}`;
  const isPython = files.names.some((name) => name.endsWith(".py") || name === PYPROJECT);
  const usualPlaces = [":(glob)test*.py", ":(glob)*/test*.py", ":(glob)*/tests/test*.py"];
  return isPython && has(usualPlaces) ? "-m unittest" : undefined;
}

function readProject(files: RepoFiles, { project, tool, "dependency-groups": groups }: Pyproject): Project {
  const { poetry } = tool;
  const poetryGroups = mapValues(poetry?.group ?? {}, ({ dependencies }) => Object.keys(dependencies));
  const isDefault = needsPytest([
    ...(project?.dependencies ?? []),
    ...(tool.uv?.["dev-dependencies"] ?? []),
    ...Object.keys({ ...poetry?.dependencies, ...poetry?.["dev-dependencies"] }),
  ]);
  const group = isDefault ? undefined : groupWithPytest({ ...groups, ...poetryGroups });
  const extra = isDefault || group ? undefined : groupWithPytest(project?.["optional-dependencies"]);
  const isDeclared =
    isDefault ||
    (group ?? extra ?? tool.pytest) !== undefined ||
    PYTEST_FILES.some((path) => files.has(path)) ||
    requirementFiles(files).some((path) => needsPytest(files.text(path).split("\n"))) ||
    TASK_RUNNER_FILES.some((path) => NAMES_PYTEST.test(files.text(path).replace(/#.*/g, ""))) ||
    NAMES_PYTEST.test(JSON.stringify([tool.tox, tool.hatch, tool.pdm])) ||
    (PYTHON_MANIFESTS.some((path) => files.has(path)) &&
      files.mentions("^(import|from) pytest", ["*test_*.py", "*_test.py"]));
  return { tests: isDeclared ? "-m pytest" : findOtherRunner(files), isDeclared, isDefault, group, extra };
}

function requirementFiles(files: RepoFiles): string[] {
  return files.names.filter((name) => REQUIREMENTS.test(name));
}

function option(name: string, value: string | undefined): string {
  return value === undefined ? "" : ` ${name} ${quote(value)}`;
}

function withUv(files: RepoFiles, pyproject: Pyproject, project: Project): Declared {
  const { isDeclared, isDefault, group, extra, tests } = project;
  // Without it, uv installs only the root of a workspace.
  const members = pyproject.tool.uv?.workspace ? " --all-packages" : "";
  const chosen = members + option("--group", group === "dev" ? undefined : group) + option("--extra", extra);
  const added = isDefault || group || extra || !isDeclared ? "" : " --with pytest";
  const isLocked = files.sharesLock("uv.lock", PYPROJECT);
  if (isLocked || files.isIgnored("uv.lock"))
    return {
      verify: tests ? [`uv run${chosen}${added} python ${tests}`] : [],
      setup: [`uv sync${isLocked ? " --locked" : ""}${chosen}`],
    };

  // A plain `uv run` would write a lockfile.
  return {
    verify: tests ? [`uv run --no-sync${added} python ${tests}`] : [],
    setup: pyproject.project || group ? [`uv sync${chosen}`, dropNew("uv.lock")] : [],
  };
}

function withPoetry(files: RepoFiles, { tool }: Pyproject, { tests, group, extra }: Project): Declared {
  const optional = group && tool.poetry?.group[group]?.optional ? group : undefined;
  const install = `poetry install${option("--with", optional)}${option("--extras", extra)}`;
  return {
    verify: tests ? [`poetry run python ${tests}`] : [],
    setup: files.sharesLock("poetry.lock", PYPROJECT) ? [install] : [install, dropNew("poetry.lock")],
  };
}

/** For a tool that cannot install without writing its lockfile. Git spares one that is tracked by then. */
function dropNew(lock: string): string {
  return `git clean --force --quiet ${lock}`;
}

function withVenv(files: RepoFiles, venv: string, pyproject: Pyproject, found: Project): Declared {
  const { group, extra, tests, isDeclared } = found;
  const python = venvProgram(venv);
  const isPackage = pyproject["build-system"] !== undefined || files.has("setup.py");
  const { project } = pyproject;
  const listed = [
    ...(isPackage ? [] : (project?.dependencies ?? [])),
    ...(isPackage ? [] : (project?.["optional-dependencies"][extra ?? ""] ?? [])),
    // pip has --group only since 25.1.
    ...(pyproject["dependency-groups"][group ?? ""] ?? []),
  ].filter((each) => typeof each === "string");
  const wanted = [
    ...requirementFiles(files).flatMap((path) => ["-r", path]),
    ...(isPackage ? ["-e", extra ? `.[${extra}]` : "."] : []),
    ...new Set([...listed, ...(isDeclared ? ["pytest"] : [])]),
  ];
  const install = `${python} -m pip install ${wanted.map(quote).join(" ")}`;
  return {
    verify: [`${python} ${tests}`],
    setup: [`${pythonCommand()} -m venv ${venv}`, ...(wanted.length > 0 ? [install] : [])],
    notes: files.isIgnored(venv) ? [] : [`Add ${venv} to .gitignore: the setup command creates it.`],
  };
}

/** No setup: installing into the person's own environment is not ours to do. */
function withActivePython(files: RepoFiles, tests: string): Declared {
  const configs = [PYPROJECT, ...PYTEST_FILES, ...SHARED_CONFIGS];
  const setsPath = configs.some((path) => /^\s*pythonpath\s*=/m.test(files.text(path)));
  // Otherwise a worktree's tests would import the code that is installed from the main checkout.
  const packages = files.names.includes("src") ? files.nested("__init__.py") : [];
  const hasSrcLayout = packages.some((path) => /^src\/[^/]+\/[^/]+$/.test(path));
  const command = `${pythonCommand()} ${tests}`;
  if (!hasSrcLayout || setsPath) return { verify: [command] };
  if (tests === "-m pytest") return { verify: [`${command} -o pythonpath=src`] };
  return { verify: [`PYTHONPATH="src:$PYTHONPATH" ${command}`] };
}
