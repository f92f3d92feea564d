// These tools fetch what they need when they test, so none has a setup command.
import { posix } from "node:path";
import { quote } from "../../platform/shell.ts";
import type { Declared, RepoFiles } from "./repo-files.ts";

const GRADLE_FILES = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
// In the order in which make looks for them.
const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

export function detectCargo(files: RepoFiles): Declared {
  if (!files.has("Cargo.toml")) return {};
  const isWorkspace = /^\s*\[\s*workspace\s*[\].]/m.test(files.text("Cargo.toml"));
  return { verify: [isWorkspace ? "cargo test --workspace" : "cargo test"] };
}

export function detectGo(files: RepoFiles): Declared {
  // `./...` stops at the edge of a module.
  const uses = files
    .text("go.work")
    .replace(/\/\/.*/g, "")
    .matchAll(/^\s*use\s*(?:\(([^)]*)\)|(.+))/gm);
  const modules = [...uses]
    .flatMap(([, many, one]) => (many ?? one ?? "").split("\n"))
    .map((line) => line.trim().replace(/^"(.*)"$/, "$1"))
    .filter((path) => path !== "" && !path.startsWith("..") && !posix.isAbsolute(path));
  if (modules.length === 0) return files.has("go.mod") ? { verify: ["go test ./..."] } : {};
  return { verify: [`go test ${modules.map((path) => quote(`./${posix.join(path, "...")}`)).join(" ")}`] };
}

export function detectMaven(files: RepoFiles): Declared {
  return files.has("pom.xml") ? { verify: [`${wrapper(files, "mvnw") ?? "mvn"} test`] } : {};
}

export function detectGradle(files: RepoFiles): Declared {
  if (!GRADLE_FILES.some((name) => files.has(name))) return {};
  return { verify: [`${wrapper(files, "gradlew") ?? "gradle"} test`] };
}

/** A wrapper that was committed from Windows is often not executable. */
function wrapper(files: RepoFiles, name: string): string | undefined {
  if (!files.has(name)) return undefined;
  return files.isExecutable(name) ? `./${name}` : `sh ${name}`;
}

export function detectDotnet(files: RepoFiles): Declared {
  const named = (pattern: RegExp): string[] =>
    files.names.filter((name) => pattern.test(name) && files.has(name));
  const [solutions, projects] = [named(/\.slnx?$/i), named(/\.(cs|fs|vb)proj$/i)];
  if (solutions.length + projects.length === 1) return { verify: ["dotnet test"] };
  // With several, dotnet refuses to choose.
  return {
    verify: (solutions.length > 0 ? solutions : projects).map((name) => `dotnet test ${quote(`./${name}`)}`),
  };
}

export function detectMake(files: RepoFiles): Declared {
  const makefile = MAKEFILES.find((name) => files.has(name));
  if (!makefile) return {};
  // A rule, unlike `test := …`, `test: FLAGS = …`, a recipe or a comment.
  const rules = files.text(makefile).matchAll(/^([^\s:=#][^:=#\n]*)::?(?![:=])(?![^;#\n]*=)/gm);
  const targets = [...rules].flatMap(([, names = ""]) => names.trim().split(/\s+/));
  const target = ["test", "tests", "check"].find((name) => targets.includes(name));
  return target ? { verify: [`make ${target}`] } : {};
}
