import { posix } from "node:path";
import { flowYaml } from "../../platform/data-files.ts";
import { errorMessage, FileError, systemCode } from "../../platform/errors.ts";
import { CONFIG_FILE } from "../../platform/paths.ts";
import { quote } from "../../platform/shell.ts";
import { withCiChecks } from "./ci.ts";
import { detectJavaScript } from "./javascript.ts";
import { detectPython, PYTHON_MANIFESTS } from "./python.ts";
import { type Declared, inFolder, NOT_THE_PRODUCT, RepoFiles } from "./repo-files.ts";

export type DetectedChecks = Required<Declared>;

type Detector = (files: RepoFiles) => Declared;

const ECOSYSTEMS: [Detector, manifests: string[]][] = [
  [detectJavaScript, ["package.json"]],
  [detectPython, PYTHON_MANIFESTS],
  [detectCargo, ["Cargo.toml"]],
  [detectGo, ["go.mod"]],
  [detectJvm, ["pom.xml", "settings.gradle", "settings.gradle.kts"]],
  [detectDotnet, ["*.sln", "*.slnx"]],
  [detectCMake, []],
];

const [MAX_DEPTH, MAX_PACKAGES] = [3, 8];
const hasCheck = (declared?: Declared): boolean => Boolean(declared?.verify?.length);

/** The checks that the repo's files declare. It runs none, and a file that it cannot read is a note. */
export function detectChecks(root: string, origin = root): DetectedChecks {
  const files = new RepoFiles(root, origin);
  const found = ECOSYSTEMS.map(([detector]) => attempt(detector, files));
  // Beside another manifest, `make test` mostly runs the same tests again.
  const make = found.some(hasCheck) ? {} : attempt(detectMake, files);
  const nested = ECOSYSTEMS.flatMap(([detector, manifests], index) =>
    hasCheck(make) || hasCheck(found[index]) ? [] : inSubfolders(detector, manifests, files),
  );
  const all = (key: keyof Declared): string[] =>
    [...found, make, ...nested].flatMap((each) => each[key] ?? []);
  const { verify = all("verify") } = attempt(() => ({ verify: withCiChecks(all("verify"), files) }), files);
  return { verify, setup: all("setup"), notes: all("notes"), unreadable: all("unreadable") };
}

/** A back end or a package in a subfolder. One inside another is the outer one's to test. */
function inSubfolders(detector: Detector, manifests: string[], files: RepoFiles): Declared[] {
  const folders = [...new Set(manifests.flatMap((name) => files.nested(name)).map(posix.dirname))]
    .filter((folder) => folder.split("/").length <= MAX_DEPTH && !NOT_THE_PRODUCT.test(folder))
    .sort();
  const found = new Map<string, Declared>();
  for (const folder of folders) {
    if ([...found.keys()].some((outer) => folder.startsWith(`${outer}/`))) continue;
    const declared = attempt(detector, files.subfolder(folder));
    if (hasCheck(declared) || declared.unreadable) found.set(folder, declared);
    const tooMany = `More than ${MAX_PACKAGES} subfolders have tests of their own, so none was chosen.`;
    if (found.size > MAX_PACKAGES) return [{ notes: [tooMany] }];
  }
  return [...found].map(([folder, declared]) => inSubfolder(folder, declared));
}

export function inSubfolder(folder: string, declared: Declared): DetectedChecks {
  const { verify = [], setup = [], notes = [], unreadable = [] } = declared;
  const there = (command: string): string => inFolder(folder, command);
  const faults = unreadable.map((fault) => `${folder}/${fault}`);
  return { verify: verify.map(there), setup: setup.map(there), notes, unreadable: faults };
}

function attempt(detector: Detector, files: RepoFiles): Declared {
  try {
    return detector(files);
  } catch (error) {
    if (!(error instanceof FileError) && !systemCode(error)) throw error;
    const message = errorMessage(error);
    const notes = [`No check was taken from a file that cannot be read. ${message}`];
    return { notes, unreadable: [message] };
  }
}

export const VERIFY_HINT = `To have every pass checked, add \`verify: [<your test command>]\` to ${CONFIG_FILE}, or give a run --verify.`;

export function configLine(key: "verify" | "setup", commands: string[]): string {
  return `${key}: ${flowYaml(commands)}`;
}

/** What to do about ignored `paths`, without which the old code fails. */
export function neededFilesHint(paths: string[]): string {
  const line = `copy: ${flowYaml(paths.map((path) => path.replace(/\/$/, "/**")))}`;
  const fix = paths.some((path) => /(^|\/)(dist|build|lib|out)\/$/.test(path))
    ? "A copy of a build would be stale, so put the build before the tests under `verify`"
    : `Have \`setup\` make them, or commit \`${line}\``;
  return `The old code passes only with ignored files of yours. ${fix} in ${CONFIG_FILE}.`;
}

// These tools fetch what they need when they test, so none has a setup command.

const GRADLE_FILES = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
// In the order in which make looks for them.
const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

function detectCargo(files: RepoFiles): Declared {
  if (!files.has("Cargo.toml")) return {};
  const isWorkspace = /^\s*\[\s*workspace\s*[\].]/m.test(files.text("Cargo.toml"));
  return { verify: [isWorkspace ? "cargo test --workspace" : "cargo test"] };
}

function detectGo(files: RepoFiles): Declared {
  // `./...` stops at the edge of a module.
  const work = files.text("go.work").replace(/\/\/.*/g, "");
  const modules = [...work.matchAll(/^\s*use\s*(?:\(([^)]*)\)|(.+))/gm)]
    .flatMap(([, many, one]) => (many ?? one ?? "").split("\n"))
    .map((line) => line.trim().replace(/^"(.*)"$/, "$1"))
    .filter((path) => path !== "" && !path.startsWith("..") && !posix.isAbsolute(path));
  if (modules.length === 0) return files.has("go.mod") ? { verify: ["go test ./..."] } : {};
  return { verify: [`go test ${modules.map((path) => quote(`./${posix.join(path, "...")}`)).join(" ")}`] };
}

function detectJvm(files: RepoFiles): Declared {
  // Beside Maven, Gradle builds the same code again.
  const tool = files.has("pom.xml") ? "mvn" : GRADLE_FILES.some((name) => files.has(name)) && "gradle";
  // A wrapper that was committed from Windows is often not executable.
  const wrapper = files.isExecutable(`${tool}w`) ? `./${tool}w` : `sh ${tool}w`;
  return tool ? { verify: [`${files.has(`${tool}w`) ? wrapper : tool} test`] } : {};
}

function detectDotnet(files: RepoFiles): Declared {
  const named = (pattern: RegExp): string[] =>
    files.names.filter((name) => pattern.test(name) && files.has(name));
  const [solutions, projects] = [named(/\.slnx?$/i), named(/\.(cs|fs|vb)proj$/i)];
  if (solutions.length + projects.length === 1) return { verify: ["dotnet test"] };
  // With several, dotnet refuses to choose.
  const targets = solutions.length > 0 ? solutions : projects;
  return { verify: targets.map((name) => `dotnet test ${quote(`./${name}`)}`) };
}

function detectCMake(files: RepoFiles): Declared {
  const hasTests = (): boolean =>
    files.mentions("^[^#]*(add_test|ADD_TEST|discover_tests) *\\(", ["*CMakeLists.txt", "*.cmake"]);
  if (!files.has("CMakeLists.txt") || !hasTests()) return {};
  const folder = files.isIgnored("build/CMakeCache.txt") || !files.hasFolder("build") ? "build" : "_build";
  const build = `cmake -S . -B ${folder} && cmake --build ${folder} --parallel 4`;
  return { verify: [`${build} && ctest --test-dir ${folder} --output-on-failure --no-tests=error`] };
}

function detectMake(files: RepoFiles): Declared {
  const makefile = MAKEFILES.find((name) => files.has(name));
  if (!makefile) return {};
  // A rule, unlike `test := …`, `test: FLAGS = …`, a recipe or a comment.
  const rules = files.text(makefile).matchAll(/^([^\s:=#][^:=#\n]*)::?(?![:=])(?![^;#\n]*=)/gm);
  const targets = [...rules].flatMap(([, names = ""]) => names.trim().split(/\s+/));
  const target = ["test", "tests", "check"].find((name) => targets.includes(name));
  return target ? { verify: [`make ${target}`] } : {};
}
