import { posix } from "node:path";
import picomatch from "picomatch";
import * as z from "zod";
import { toArray } from "../../platform/collections.ts";
import { parseJsonc, parseYaml } from "../../platform/data-files.ts";
import { oneOrMany } from "../../platform/schema.ts";
import { LOCKS } from "../../workspace/ecosystems.ts";
import type { Declared, RepoFiles } from "./repo-files.ts";

const MANIFEST = "package.json";
type Manager = keyof typeof LOCKS;
const MANAGERS = Object.keys(LOCKS) as Manager[];

// A key of the wrong shape is the package manager's to report.
const table = z.record(z.string(), z.unknown()).catch({});
const globs = z.array(z.string());
const named = z.object({ name: z.string() });
const manifestSchema = z.object({
  name: z.string().catch(""),
  main: z.unknown().optional(),
  exports: z.unknown().optional(),
  bin: z.unknown().optional(),
  scripts: table,
  dependencies: table,
  devDependencies: table,
  optionalDependencies: table,
  packageManager: z.string().catch(""),
  devEngines: z.object({ packageManager: oneOrMany(named).transform(toArray) }).catch({ packageManager: [] }),
  workspaces: z.union([globs, z.object({ packages: globs }).transform(({ packages }) => packages)]).catch([]),
});
type Manifest = z.infer<typeof manifestSchema>;

const BUILD_FOLDERS = ["dist", "build", "lib", "out"];
const TEST_FILES = ["*test*", "*spec*"];

const WATCHES = /(^|\s)--watch(All)?(=true)?(\s|$)(?!false)|\bvitest (watch|dev)\b/;
// These runners watch unless they are told not to.
const ONCE: [RegExp, string][] = [
  [/\b(react-scripts|craco|react-app-rewired) test\b(?!.*--watchAll=false)[^;&|]*$/, "--watchAll=false"],
  [/\bng test\b(?!.*--(no-watch|watch[= ]false))[^;&|]*$/, "--watch=false"],
];

export function detectJavaScript(files: RepoFiles): Declared {
  if (!files.has(MANIFEST)) return {};
  const manifest = readManifest(files, MANIFEST);
  const manager = detectManager(files, manifest);
  const members = workspaceMembers(files, manifest, manager);
  const { dependencies, devDependencies, optionalDependencies } = manifest;

  const isLocked = LOCKS[manager].some((lock) => files.sharesLock(lock, MANIFEST));
  const isBerry = manager === "yarn" && isYarnBerry(files, manifest);
  const installsPackages =
    [...Object.keys({ ...dependencies, ...devDependencies, ...optionalDependencies }), ...members].length > 0;

  const { verify = [], notes = [] } = rootTest(manifest, manager);
  if (verify.length === 0 && members.length > 0) {
    const scripts = members.flatMap((path) => findScript(readManifest(files, path), "test") ?? []);
    // One placeholder or watcher among them would fail or hang the whole command.
    if (scripts.length > 0 && scripts.every((script) => isCheck(script) && !onceFlag(script)))
      verify.push(...membersTest(manager, isBerry, scripts.length === members.length));
  }
  if (installsPackages && !isBerry && !files.isIgnored("node_modules/.bin"))
    notes.push("Add node_modules to .gitignore: the setup command creates it.");
  const needsSetup = installsPackages || isLocked || isBerry;
  // Recent releases of pnpm install before they run a script, and would write a lockfile then.
  const isBarePnpm = manager === "pnpm" && !isLocked;
  // One command, so that each tree is tested with its own build.
  const build = needsBuild(files, manifest, members) ? `${manager} run build && ` : "";
  const checks = verify.map((check) =>
    isBarePnpm ? (build + check).replaceAll("pnpm", "pnpm --config.lockfile=false") : build + check,
  );
  return { verify: checks, setup: needsSetup ? [installCommand(manager, isLocked, isBerry)] : [], notes };
}

/** Whether the tests load a build that is not committed, and that the test script does not make. */
function needsBuild(files: RepoFiles, manifest: Manifest, members: string[]): boolean {
  const build = findScript(manifest, "build");
  const test = `${findScript(manifest, "pretest")} ${findScript(manifest, "test")}`;
  if (!build || test.includes(build) || /(?<![\w/])(build|compile)(?![\w/])/.test(test)) return false;
  const shipsBuild = (path: string): boolean => {
    const { main, exports, bin } = readManifest(files, path);
    const entries = JSON.stringify([main, exports, bin]).match(/[\w./-]+\.[cm]?js(?=")/g) ?? [];
    return entries.some((entry) => files.isIgnored(posix.join(posix.dirname(path), entry)));
  };
  const isImported = (target: string, paths = TEST_FILES): boolean =>
    files.mentions(`(from|import|require)[ (]*['"]${target}['"]`, paths);
  // Tests also load it through the source of their own package.
  const tested = members.filter((path) => findScript(readManifest(files, path), "test"));
  const users = [...TEST_FILES, ...tested.map((path) => `${posix.dirname(path)}/src`)];
  const outputs = BUILD_FOLDERS.filter((folder) => files.isIgnored(`${folder}/index.js`)).join("|");
  // Without `exports`, a package's own name leads to an alias or a mock, and not to its build.
  return (
    (outputs !== "" &&
      (new RegExp(`(^|\\s)(\\./)?(${outputs})/`).test(test) ||
        files.mentions(`['"](\\.\\.?/)+(${outputs})[/'"]`, TEST_FILES))) ||
    (shipsBuild(MANIFEST) && isImported(`(\\.\\./?|${literal(manifest.exports ? manifest.name : "")})`)) ||
    members.some((path) => shipsBuild(path) && isImported(literal(readManifest(files, path).name), users))
  );
}

/** A package's name, as a pattern that matches only that. */
function literal(name: string): string {
  return name.replace(/[^\w@/-]/g, ".") || "$^";
}

function readManifest(files: RepoFiles, path: string): Manifest {
  return parseJsonc(path, files.text(path), manifestSchema);
}

function detectManager(files: RepoFiles, { packageManager, devEngines }: Manifest): Manager {
  const declared = packageManager.split("@")[0] || devEngines.packageManager[0]?.name;
  return (
    MANAGERS.find((name) => name === declared) ??
    MANAGERS.find((name) => LOCKS[name].some((lock) => files.sharesLock(lock, MANIFEST))) ??
    MANAGERS.find((name) => LOCKS[name].some((lock) => files.has(lock))) ??
    (files.has("pnpm-workspace.yaml") ? "pnpm" : "npm")
  );
}

function isYarnBerry(files: RepoFiles, { packageManager }: Manifest): boolean {
  if (packageManager.startsWith("yarn@")) return !packageManager.startsWith("yarn@1.");
  return files.has(".yarnrc.yml") || /^__metadata:/m.test(files.text("yarn.lock"));
}

/** The manifests of the workspace's packages. */
function workspaceMembers(files: RepoFiles, manifest: Manifest, manager: Manager): string[] {
  const file = "pnpm-workspace.yaml";
  const schema = z.object({ packages: globs }).catch({ packages: [] });
  const ofPnpm = manager === "pnpm" && files.has(file) && parseYaml(file, files.text(file), schema).value;
  const patterns = ofPnpm ? ofPnpm.packages : manifest.workspaces;
  const asManifest = (pattern: string): string => posix.join(pattern.replace(/^!/, ""), MANIFEST);
  const included = patterns.filter((pattern) => !pattern.startsWith("!")).map(asManifest);
  const ignore = patterns.filter((pattern) => pattern.startsWith("!")).map(asManifest);
  if (included.length === 0) return [];
  const isMember = picomatch(included, { ignore: [...ignore, "**/node_modules/**"] });
  return files.nested(MANIFEST).filter((path) => isMember(path) && files.has(path));
}

function findScript({ scripts }: Manifest, name: string): string | undefined {
  return z.string().safeParse(scripts[name]).data;
}

/** False for a script that only prints and exits, as npm's placeholder does, and for one that never ends. */
function isCheck(script: string): boolean {
  const commands = script.replace(/"[^"]*"|'[^']*'/g, "").split(/&&|\|\||;/);
  const isIdle = commands.every((command) => /^\s*((echo|exit|true|false)\b[^|]*|:)?\s*$/.test(command));
  return !isIdle && !WATCHES.test(script);
}

function onceFlag(script: string): string | undefined {
  return ONCE.find(([runner]) => runner.test(script))?.[1];
}

function rootTest(manifest: Manifest, manager: Manager): Declared {
  const script = findScript(manifest, "test") ?? "";
  if (isCheck(script)) {
    // `bun test` is Bun's own runner, not the script.
    const command = manager === "bun" ? "bun run test" : `${manager} test`;
    const flag = onceFlag(script);
    return { verify: [flag ? `${command}${manager === "npm" ? " --" : ""} ${flag}` : command] };
  }
  const other = ["test:ci", "test:unit"].find((name) => isCheck(findScript(manifest, name) ?? ""));
  if (other) return { verify: [`${manager} run ${other}`] };
  const note = "The test script in package.json runs in watch mode, so it would never end.";
  return { notes: WATCHES.test(script) ? [note] : [] };
}

function membersTest(manager: Manager, isBerry: boolean, allHaveOne: boolean): string[] {
  if (manager === "npm") return ["npm test --workspaces --if-present"];
  if (manager === "pnpm") return ["pnpm --recursive test"];
  if (manager === "bun") return ["bun run --filter '*' test"];
  if (isBerry) return ["yarn workspaces foreach --all run test"];
  // Yarn 1 fails on a package without the script.
  return allHaveOne ? ["yarn workspaces run test"] : [];
}

/** Never writes a lockfile, except that Yarn 2 and later cannot run without one. */
function installCommand(manager: Manager, isLocked: boolean, isBerry: boolean): string {
  if (isBerry) return `yarn install ${isLocked ? "--immutable" : "--no-immutable"}`;
  if (manager === "npm") return isLocked ? "npm ci" : "npm install --no-package-lock";
  if (isLocked) return `${manager} install --frozen-lockfile`;
  return `${manager} install ${manager === "bun" ? "--no-save" : "--no-lockfile"}`;
}
